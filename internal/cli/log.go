package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func logCommand() *cli.Command {
	return &cli.Command{
		Name:        "log",
		Usage:       "show the journal of all that Aromba was asked and did",
		Description: example("aromba log -n 200"),
		Flags: []cli.Flag{jsonFlag(),
			&cli.IntFlag{Name: "lines", Aliases: []string{"n"}, Value: 50, Local: true, Usage: "show the last `N` lines"},
			&cli.BoolFlag{Name: "all", Local: true, Usage: "show the watchers' routine reads too"}},
		Action: withInstance(showLog),
		Commands: []*cli.Command{logAICommand(), {
			Name:        "verify",
			Usage:       "check that no line of the journal was edited or removed",
			Description: example("aromba log verify"),
			Action:      withInstance(verifyLog),
		}},
	}
}

func showLog(ctx context.Context, command *cli.Command, instance *instance) error {
	lines, err := wire.Journal.Send(ctx, instance.warden, wire.Last{Lines: command.Int("lines"), All: command.Bool("all")})
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, line := range lines {
		outcome := line.Result
		if line.Reason != "" {
			outcome += ": " + line.Reason
		}
		if line.Changes > 0 {
			outcome += fmt.Sprintf(", %d changed", line.Changes)
		}
		if line.Violations > 0 {
			outcome += ", a violation"
		}
		if line.Redactions > 0 {
			outcome += fmt.Sprintf(", %d redacted", line.Redactions)
		}
		fmt.Fprintf(&text, "%s  %-12s  %s  (%s)\n", dateAndSecond(line.Time), oneLine(line.Actor),
			oneLine(strings.TrimSpace(line.Action+" "+line.Subject)), oneLine(outcome))
	}
	return show(command, lines, text.String())
}

func verifyLog(ctx context.Context, command *cli.Command, instance *instance) error {
	verdict, err := wire.Verify.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	}
	if len(verdict.Faults) == 0 {
		return show(command, verdict, fmt.Sprintf("The journal is whole: %d lines, none edited or missing.", verdict.Lines))
	}
	if err := show(command, verdict, strings.Join(verdict.Faults, "\n")); err != nil {
		return err
	}
	return fmt.Errorf("the journal in %s has been changed, which takes root; find out who else has that", instance.home.Journal())
}
