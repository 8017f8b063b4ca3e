package cli

import (
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func fenceCommand() *cli.Command {
	return &cli.Command{
		Name:        "fence",
		Usage:       "put a path out of Aromba's reach; with none, list the fences",
		ArgsUsage:   "[PATH...]",
		Description: example("aromba fence /srv/shop/uploads"),
		Flags:       []cli.Flag{jsonFlag(), &cli.BoolFlag{Name: "long", Usage: "with --json, list more of each fence than its paths"}},
		Action: withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
			if command.Args().Present() {
				return changeFences(ctx, command, instance, wire.AddFence)
			}
			return listFences(ctx, command, instance)
		}),
		Commands: []*cli.Command{{
			Name:        "list",
			Usage:       "list the fences",
			Description: example("aromba fence list --json"),
			Action:      withInstance(listFences),
		}, {
			Name:        "remove",
			Usage:       "lift a fence, which only the terminal can",
			ArgsUsage:   "PATH...",
			Description: example("aromba fence remove /srv/shop/uploads"),
			Action: withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
				return changeFences(ctx, command, instance, wire.RemoveFence)
			}),
		}},
	}
}

func listFences(ctx context.Context, command *cli.Command, instance *instance) error {
	if command.Bool("json") && !command.Bool("long") {
		paths, err := wire.Fences.Send(ctx, instance.warden, wire.None{})
		if err != nil {
			return err
		}
		return show(command, paths, "")
	}
	fences, err := wire.DescribeFences.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	}
	var lines []string
	for _, fence := range fences {
		lines = append(lines, fence.Lines()...)
	}
	return show(command, fences, cmp.Or(strings.Join(lines, "\n"), `Nothing is fenced. "aromba fence PATH" puts a path out of Aromba's reach.`))
}

func changeFences(ctx context.Context, command *cli.Command, instance *instance, change wire.Request[wire.Path, wire.Fence]) error {
	if err := needArguments(command, 1, math.MaxInt); err != nil {
		return err
	}
	paths := command.Args().Slice()
	for i, path := range paths {
		if filepath.IsAbs(path) {
			continue
		}
		// A word that names nothing here is more likely a mistyped command than a path.
		_, err := os.Lstat(path)
		if err == nil {
			paths[i], err = filepath.Abs(path)
		}
		if err != nil {
			return misusef(command, "%q is neither a full path nor in this folder", path)
		}
	}
	for _, path := range paths {
		fence, err := change.Send(ctx, instance.warden, wire.Path{Path: path})
		if err == nil {
			err = show(command, fence, fence.Message)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
