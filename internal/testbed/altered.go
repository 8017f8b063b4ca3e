package testbed

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A Swap puts one text in the place of another in a source file.
type Swap struct{ File, Old, New string }

// Noon is a zone in which the tests began at about noon: hours from the night's chores, the morning's
// receipt and the day's end, whenever they are run. "aromba timezone" takes its name.
var Noon = func() *time.Location {
	behind := time.Now().UTC().Hour() - 12
	return time.FixedZone(fmt.Sprintf("Etc/GMT%+d", behind), -behind*60*60)
}()

// AlteredWarden builds a Warden to a path, with one more Go file in each of some packages. That is
// how a test sets what no build of a publisher's can, such as the pace of its clock. Since it may
// then do at once what is due, its owner lives in [Noon] until a zone is set.
func AlteredWarden(path string, added map[string]string, swaps ...Swap) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	_, offset := time.Now().In(Noon).Zone()
	atNoon := Swap{"warden/schedule/zone.go", "return time.Local", fmt.Sprintf("return time.FixedZone(%q, %d)", Noon, offset)}
	return buildAltered(added, append(swaps, atNoon), "-ldflags=-s", "-o", path, "./cmd/aromba-warden")
}

// buildAltered takes paths from the top of the checkout, unless they are absolute.
func buildAltered(added map[string]string, swaps []Swap, arguments ...string) error {
	folder, err := os.MkdirTemp("", "aromba-overlay")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	whole := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(Repository(), name)
	}
	sources := map[string]string{}
	for name, source := range added {
		sources[filepath.Join(name, "altered.go")] = source
	}
	for _, swap := range swaps {
		source, err := os.ReadFile(whole(swap.File))
		if !strings.Contains(string(source), swap.Old) {
			return errors.Join(err, fmt.Errorf("%s no longer has %q", swap.File, swap.Old))
		}
		sources[swap.File] = strings.Replace(string(source), swap.Old, swap.New, 1)
	}
	files, overlay := map[string]string{}, filepath.Join(folder, "overlay.json")
	for name, source := range sources {
		file := filepath.Join(folder, strconv.Itoa(len(files)))
		files[whole(name)], err = file, errors.Join(err, os.WriteFile(file, []byte(source), 0o600))
	}
	listed, _ := json.Marshal(map[string]any{"Replace": files})
	if err := errors.Join(err, os.WriteFile(overlay, listed, 0o600)); err != nil {
		return err
	}
	build := exec.Command("go", append([]string{"build", "-C", Repository(), "-trimpath", "-overlay", overlay}, arguments...)...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return quietly(build)
}
