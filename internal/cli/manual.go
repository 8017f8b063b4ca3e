package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/manual"
)

func manualCommand() *cli.Command {
	return &cli.Command{
		Name:        "manual",
		Usage:       `write the man page and the shells' completions into a release, as "make build" does`,
		ArgsUsage:   "RELEASE",
		Description: example("aromba manual bin"),
		Hidden:      true,
		Action: func(_ context.Context, command *cli.Command) error {
			if err := needArguments(command, 1, 1); err != nil {
				return err
			}
			return manual.Write(command.Root(), layout.Release(command.Args().First()))
		},
	}
}
