package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/release"
	"aromba/internal/release/build"
	"aromba/internal/release/publish"
)

func distFlag() cli.Flag {
	return &cli.StringFlag{Name: "dist", Value: "dist", Usage: "the `FOLDER` of the tarballs"}
}

func buildCommand() *cli.Command {
	return &cli.Command{Name: "build", ArgsUsage: "VERSION", Usage: "build the tarballs of the checkout that you are in, the same every time",
		Description: "It needs no secret key. Without --keys, the build contacts nobody and has updates off.\n\n" +
			"Example: aromba-release build 1.4.2 --keys ~/aromba-keys",
		Flags: []cli.Flag{keysFlag(false), distFlag(),
			&cli.StringSliceFlag{Name: "arch", Value: release.Architectures, Usage: "build only for `ARCH`"}},
		Action: buildRelease}
}

func buildRelease(ctx context.Context, command *cli.Command) (err error) {
	order := build.Order{Version: command.Args().First(), Architectures: command.StringSlice("arch"), Dist: publish.Site(command.String("dist"))}
	for _, architecture := range order.Architectures {
		if !slices.Contains(release.Architectures, architecture) {
			return misusef(command, "--arch is %s", strings.Join(release.Architectures, " or "))
		}
	}
	if keys := command.String("keys"); keys != "" {
		if order.Settings, err = publish.ReadSettings(filepath.Join(keys, publish.SettingsFile)); err != nil {
			return err
		}
	}
	ctx, stop := untilStopped(ctx)
	defer stop()
	return order.Run(ctx, func(path string) { fmt.Println(path) })
}
