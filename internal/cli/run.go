package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:        "run",
		Usage:       "rehearse one line of shell, ask, and run it in a cage, with Undo",
		ArgsUsage:   "'COMMAND', in quotes",
		Description: example("aromba run --touches /srv/shop/cache 'rm -r /srv/shop/cache/*'"),
		Flags: append(runFlags(),
			&cli.StringSliceFlag{Name: "touches", Usage: "a `PATH` that it may change"},
			&cli.StringSliceFlag{Name: "reads", Usage: "a `PATH` that it may read, beside the system folders"},
			&cli.BoolFlag{Name: "network", Usage: "let it use the network, with the PIN"}),
		DisableSliceFlagSeparator: true,
		Action: withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
			if err := needArguments(command, 1, 1); err != nil {
				return err
			}
			return settle(ctx, command, instance, wire.ProposeCommand, wire.OneOff{Command: command.Args().First(), Touches: command.StringSlice("touches"),
				Reads: command.StringSlice("reads"), Network: command.Bool("network"), DryRun: command.Bool("dry-run")}, runAnswer(command))
		}),
	}
}
