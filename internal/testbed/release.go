// Package testbed runs real instances of Aromba, and stand-ins for what they talk to, for tests
// and benchmarks.
package testbed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"aromba/internal/layout"
)

// Repository returns the top folder of the checkout.
var Repository = sync.OnceValue(func() string {
	folder, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "aromba").Output()
	if err != nil {
		panic(fmt.Errorf("finding the checkout: %w", err))
	}
	return strings.TrimSpace(string(folder))
})

// Built returns the release that the Makefile built, or else builds it.
var Built = sync.OnceValues(func() (layout.Release, error) {
	if folder := os.Getenv("AROMBA_BIN"); folder != "" {
		return layout.Release(folder), nil
	}
	return layout.Release(filepath.Join(Repository(), "bin")), quietly(exec.Command("make", "-C", Repository(), "build"))
})

// CopyRelease copies the built release to a new folder, where skills can be added to it.
func CopyRelease(folder string) (layout.Release, error) {
	built, err := Built()
	if err != nil {
		return "", err
	}
	return layout.Release(folder), os.CopyFS(folder, os.DirFS(string(built)))
}

// AddSkill puts a skill into a release. If source is not empty, it names the folder, from the top
// of the checkout, that the skill's module is built from.
func AddSkill(release layout.Release, name, manifest, source string) error {
	folder := filepath.Join(release.Skills(), name)
	files := map[string][]byte{layout.SkillManifest: fmt.Appendf(nil, "name = %q\nversion = \"1.0.0\"\nsummary = \"For tests\"\n%s", name, manifest)}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	if source != "" {
		source = filepath.Join(Repository(), source)
		module := filepath.Join(folder, layout.SkillModule)
		build := exec.Command("go", "build", "-C", source, "-trimpath", "-buildmode=c-shared", "-o", module)
		build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
		var built, read, listed error
		built = quietly(build)
		files[layout.SkillModule], read = os.ReadFile(module)
		files[layout.SkillOffer], listed = exec.Command("go", "run", "-C", source, "-trimpath", ".").Output()
		if err := errors.Join(built, read, listed); err != nil {
			return err
		}
	}
	var sums []byte
	for name, content := range files {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(folder, layout.SkillSums), sums, 0o644)
}

func quietly(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}

// AddChore gives a chore to a skill of a release.
func AddChore(release layout.Release, skill, name, script string) error {
	return addShell(release, skill, layout.SkillChores, name, script)
}

// AddScript gives a script tool to a skill of a release.
func AddScript(release layout.Release, skill, name, script string) error {
	return addShell(release, skill, layout.SkillScripts, name, script)
}

func addShell(release layout.Release, skill, kind, name, script string) error {
	folder, file := filepath.Join(release.Skills(), skill), filepath.Join(kind, name+".sh")
	sums, err := os.ReadFile(filepath.Join(folder, layout.SkillSums))
	return errors.Join(err, os.MkdirAll(filepath.Join(folder, kind), 0o755),
		os.WriteFile(filepath.Join(folder, file), []byte(script), 0o644),
		os.WriteFile(filepath.Join(folder, layout.SkillSums), fmt.Appendf(sums, "%x  %s\n", sha256.Sum256([]byte(script)), file), 0o644))
}
