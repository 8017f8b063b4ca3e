package testbed

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// AlteredWarden builds a Warden to a path, with one more Go file in each of some packages. That is
// how a test sets what no build of a publisher's can, such as the pace of its clock.
func AlteredWarden(path string, added map[string]string) error {
	folder, err := os.MkdirTemp("", "aromba-overlay")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	files, overlay := map[string]string{}, filepath.Join(folder, "overlay.json")
	for name, source := range added {
		file := filepath.Join(folder, strconv.Itoa(len(files)))
		files[filepath.Join(Repository(), name, "altered.go")], err = file, errors.Join(err, os.WriteFile(file, []byte(source), 0o600))
	}
	listed, _ := json.Marshal(map[string]any{"Replace": files})
	if err := errors.Join(err, os.WriteFile(overlay, listed, 0o600), os.RemoveAll(path)); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-C", Repository(), "-trimpath", "-ldflags=-s", "-overlay", overlay, "-o", path, "./cmd/aromba-warden")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return quietly(build)
}
