package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/author"
	"aromba/internal/layout"
	"aromba/internal/packaging"
	"aromba/internal/release"
	"aromba/internal/release/publish"
)

func distFlag() cli.Flag {
	return &cli.StringFlag{Name: "dist", Value: "dist", Usage: "the `FOLDER` of the tarballs"}
}

func buildCommand() *cli.Command {
	return &cli.Command{Name: "build", ArgsUsage: "VERSION", Usage: "build the tarballs of the checkout that you are in, the same every time",
		Description: "It needs no secret key. Without --keys, the build contacts nobody and has updates off.\n\nExample: aromba-release build 1.4.2 --keys ~/aromba-keys",
		Flags:       []cli.Flag{keysFlag(false), distFlag(), &cli.StringSliceFlag{Name: "arch", Value: release.Architectures, Usage: "build only for `ARCH`"}},
		Action:      build}
}

// pinned overrides whatever in the builder's environment would change the programs.
var pinned = map[string]string{"CGO_ENABLED": "0", "GOFLAGS": "-mod=readonly", "GOWORK": "off", "GOOS": "linux", "GOAMD64": "v1", "GOARM64": "v8.0",
	"GOEXPERIMENT": "", "GOFIPS140": "off", "GOWASM": ""}

func build(ctx context.Context, command *cli.Command) (err error) {
	version, dist := command.Args().First(), publish.Site(command.String("dist"))
	for _, architecture := range command.StringSlice("arch") {
		if !slices.Contains(release.Architectures, architecture) {
			return misusef(command, "--arch is %s", strings.Join(release.Architectures, " or "))
		}
	}
	var settings release.Settings
	if keys := command.String("keys"); keys != "" {
		if settings, err = publish.ReadSettings(filepath.Join(keys, publish.SettingsFile)); err != nil {
			return err
		}
	}
	programs, err := shippedPrograms()
	if err != nil {
		return err
	}
	for name, value := range pinned {
		os.Setenv(name, value)
	}
	ctx, stop := untilStopped(ctx)
	defer stop()
	scratch, err := os.MkdirTemp("", "aromba-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	common := filepath.Join(scratch, "common")
	if err := buildCommon(ctx, layout.Release(common)); err != nil {
		return err
	}
	var built []release.Tarball
	for _, architecture := range slices.Compact(slices.Sorted(slices.Values(command.StringSlice("arch")))) {
		tarball, folder := release.Tarball{Version: version, Architecture: architecture}, filepath.Join(scratch, architecture)
		compile := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-trimpath", "-buildvcs=false", "-ldflags", settings.LinkFlags(version), "-o", folder + "/"}, programs)...)
		compile.Env, compile.Stderr = append(os.Environ(), "GOARCH="+architecture), os.Stderr
		if err := compile.Run(); err != nil {
			return fmt.Errorf("compiling for %s: %w", architecture, err)
		}
		var packed bytes.Buffer
		if err := errors.Join(os.CopyFS(folder, os.DirFS(common)), author.AddVoice(layout.Release(folder), settings.Voice, architecture), tarball.Pack(&packed, folder, true)); err != nil {
			return err
		}
		if err := dist.Write(tarball.Name(), packed.Bytes()); err != nil {
			return err
		}
		tarball.Size, tarball.SHA256 = int64(packed.Len()), fmt.Sprintf("%x", sha256.Sum256(packed.Bytes()))
		built = append(built, tarball)
		fmt.Println(dist.Path(tarball.Name()))
	}
	if err := dist.Write(packaging.ScriptFile, packaging.Script(settings, built...)); err != nil {
		return err
	}
	return dist.Write(recipeFile(version), fmt.Appendf(nil, "# Aromba %s was built by %s with these settings.\n%s", version, runtime.Version(), publish.SettingsText(settings)))
}

// recipeFile names what anyone needs, beside the source, to build a version again.
func recipeFile(version string) string { return "aromba-" + version + ".toml" }

// shippedPrograms returns the packages of the programs that a server gets.
func shippedPrograms() (programs []string, err error) {
	mains, _ := filepath.Glob("cmd/aromba*/main.go")
	for _, main := range mains {
		if folder := filepath.Dir(main); folder != "cmd/aromba-release" {
			programs = append(programs, "./"+folder)
		}
	}
	if programs == nil {
		err = errors.New("there is no cmd/aromba here; run this at the top of Aromba's source")
	}
	return programs, err
}

// buildCommon makes what is the same for every architecture.
func buildCommon(ctx context.Context, into layout.Release) error {
	manual := exec.CommandContext(ctx, "go", "run", "-trimpath", "-buildvcs=false", "./cmd/aromba", "manual", string(into))
	manual.Env, manual.Stderr = append(os.Environ(), "GOARCH="+runtime.GOARCH), os.Stderr
	if err := manual.Run(); err != nil {
		return fmt.Errorf("writing the man page: %w", err)
	}
	return author.Bundle(ctx, "skills", into)
}
