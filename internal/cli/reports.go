package cli

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func reportsCommand() *cli.Command {
	return &cli.Command{
		Name:        "reports",
		Usage:       "tell the publisher of each safety step, so that a bad release is halted; off unless you turn it on",
		ArgsUsage:   "[on|off]",
		Description: example("aromba reports on"),
		Flags:       []cli.Flag{jsonFlag()},
		Action:      withInstance(reports),
	}
}

func reports(ctx context.Context, command *cli.Command, instance *instance) error {
	if word := command.Args().First(); command.NArg() > 1 || word != "" && word != "on" && word != "off" {
		return misusef(command, "give on, off, or nothing")
	} else if word != "" {
		if _, err := wire.SetReports.Send(ctx, instance.warden, wire.Reports{On: word == "on"}); err != nil {
			return err
		}
	}
	status, err := wire.Updates.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	}
	const holds = "A report holds the step, the kind of trigger, Aromba's version and a random id of this install, and nothing else."
	text := `Reports are off, so none is sent. "aromba reports on" tells the publisher of each safety step and rollback. ` + holds
	if status.Off != "" {
		text = "No report is sent: " + status.Off + "."
	} else if status.Reports {
		text = fmt.Sprintf("Reports are on: each safety step and rollback is told to %s. %s", status.Host, holds)
	}
	return show(command, status, text)
}
