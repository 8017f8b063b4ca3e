package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func trustCommand() *cli.Command {
	return &cli.Command{
		Name:        "trust",
		Usage:       "give a skill's chore more of what its skill's manifest has; with no flag, all of it",
		ArgsUsage:   "CHORE",
		Description: example("aromba trust clear-cache --touches /var/cache/nginx/proxy"),
		Flags: []cli.Flag{yesToCardFlag(),
			&cli.StringSliceFlag{Name: "touches", Usage: "let it change this `PATH` too"},
			&cli.StringSliceFlag{Name: "reads", Usage: "let it read this `PATH` too"},
			&cli.BoolFlag{Name: "network", Usage: "let it use its skill's network"},
			&cli.BoolFlag{Name: "off", Usage: "take all of that back"}},
		Action: withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
			if err := needArguments(command, 1, 1); err != nil {
				return err
			}
			return settle(ctx, command, instance, wire.TrustChore, wire.Trust{Chore: command.Args().First(), Touches: command.StringSlice("touches"),
				Reads: command.StringSlice("reads"), Network: command.Bool("network"), Off: command.Bool("off")}, "")
		}),
	}
}
