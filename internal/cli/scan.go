package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func scanCommand() *cli.Command {
	return &cli.Command{
		Name:        "scan",
		Usage:       "look for data to fence and for signs of production now, as is done each week",
		Description: example("aromba scan"),
		Flags:       []cli.Flag{jsonFlag()},
		Action:      withInstance(scan),
	}
}

func scan(ctx context.Context, command *cli.Command, instance *instance) error {
	screen := screenFor(command)
	var last wire.SurveyStep
	err := wire.ScanServer.Stream(ctx, instance.warden, wire.None{}, func(step wire.SurveyStep, _ []byte) bool {
		screen.progress(oneLine(step.Progress))
		last = step
		return !step.Done
	})
	screen.working("")
	if err != nil {
		return err
	} else if command.Bool("json") {
		return show(command, last.Survey, "")
	}
	screen.fromWarden(last.Card.Text)
	return nil
}
