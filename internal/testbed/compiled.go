package testbed

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"aromba/internal/layout"
)

// compiled has the files that a Worker makes of the bundled modules, by their path in its cache. Making
// them takes longer than most tests do, so it is done once for all beds.
var compiled = sync.OnceValues(func() (map[string][]byte, error) {
	release, unbuilt := Built()
	home, err := os.MkdirTemp("", "aromba-")
	if err = errors.Join(unbuilt, err, os.Chmod(home, 0o755)); err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	instance := &Instance{Release: release, Home: layout.Home(home)}
	if err := instance.Up(); err != nil {
		return nil, err
	}
	// Only the compiling matters, not the answers.
	instance.Command("skill", "call", "system", "disk").Run()
	instance.Command("skill", "call", "logs", "top", `{"path": "/var/log/absent"}`).Run()
	if err := instance.Stop(syscall.SIGTERM); err != nil {
		return nil, err
	}
	files, cache := map[string][]byte{}, os.DirFS(instance.Home.ModuleCache())
	return files, fs.WalkDir(cache, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = fs.ReadFile(cache, path)
		}
		return err
	})
})

// warm gives a home the compiled modules. The Worker's user is not chosen yet, so they are anyone's,
// inside a folder that will be the Worker's alone.
func warm(home layout.Home, files map[string][]byte) (err error) {
	for name, content := range files {
		path := filepath.Join(home.ModuleCache(), name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
		for ; path != home.WorkerData(); path = filepath.Dir(path) {
			err = errors.Join(err, os.Chmod(path, 0o777))
		}
	}
	return err
}
