// Package build makes a release's tarballs from the checkout in the current folder, the same every time.
package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"aromba/internal/author"
	"aromba/internal/layout"
	"aromba/internal/packaging"
	"aromba/internal/release"
	"aromba/internal/release/publish"
)

// pinned overrides whatever in the builder's environment would change the programs.
var pinned = map[string]string{
	"CGO_ENABLED": "0", "GOFLAGS": "-mod=readonly", "GOWORK": "off", "GOOS": "linux",
	"GOAMD64": "v1", "GOARM64": "v8.0", "GOEXPERIMENT": "", "GOFIPS140": "off", "GOWASM": "",
}

// An Order says what to build. With the zero Settings, the release has updates off.
type Order struct {
	Version       string
	Architectures []string
	Settings      release.Settings
	// Dist gets the tarballs, the install script and the [RecipeFile].
	Dist publish.Site
}

// RecipeFile names what anyone needs, beside the source, to build a version again.
func RecipeFile(version string) string { return "aromba-" + version + ".toml" }

// Run tells written of each tarball. It changes this process's environment, which the skills' builds inherit.
func (o Order) Run(ctx context.Context, written func(path string)) error {
	programs, err := shippedPrograms()
	if err != nil {
		return err
	}
	for name, value := range pinned {
		os.Setenv(name, value)
	}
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
	for _, architecture := range slices.Compact(slices.Sorted(slices.Values(o.Architectures))) {
		folder := filepath.Join(scratch, architecture)
		arguments := append([]string{"-ldflags", o.Settings.LinkFlags(o.Version), "-o", folder + "/"}, programs...)
		if err := runGo(ctx, architecture, "build", arguments...); err != nil {
			return fmt.Errorf("compiling for %s: %w", architecture, err)
		}
		tarball, err := o.pack(folder, common, architecture)
		if err != nil {
			return err
		}
		built = append(built, tarball)
		written(o.Dist.Path(tarball.Name()))
	}
	if err := o.Dist.Write(packaging.ScriptFile, packaging.Script(o.Settings, built...)); err != nil {
		return err
	}
	recipe := fmt.Appendf(nil, "# Aromba %s was built by %s with these settings.\n", o.Version, runtime.Version())
	return o.Dist.Write(RecipeFile(o.Version), append(recipe, publish.SettingsText(o.Settings)...))
}

// pack adds what is common to a folder of programs, and writes its tarball.
func (o Order) pack(folder, common, architecture string) (release.Tarball, error) {
	tarball := release.Tarball{Version: o.Version, Architecture: architecture}
	var packed bytes.Buffer
	err := errors.Join(
		os.CopyFS(folder, os.DirFS(common)),
		author.AddVoice(layout.Release(folder), o.Settings.Voice, architecture),
		tarball.Pack(&packed, folder, true))
	if err != nil {
		return tarball, err
	}
	return tarball.Measured(packed.Bytes()), o.Dist.Write(tarball.Name(), packed.Bytes())
}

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
	if err := runGo(ctx, runtime.GOARCH, "run", "./cmd/aromba", "manual", string(into)); err != nil {
		return fmt.Errorf("writing the man page: %w", err)
	}
	return author.Bundle(ctx, "skills", into)
}

func runGo(ctx context.Context, architecture, verb string, arguments ...string) error {
	command := exec.CommandContext(ctx, "go", append([]string{verb, "-trimpath", "-buildvcs=false"}, arguments...)...)
	command.Env = append(os.Environ(), "GOARCH="+architecture)
	command.Stderr = os.Stderr
	return command.Run()
}
