package author

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/packages"
)

// readText reads a small file as any editor may have saved it.
func readText(path string, most int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, int64(most)+1))
	if len(text) > most {
		return nil, fmt.Errorf("%s is over the limit of %d KiB for such a file; check that it is the right one", path, most>>10)
	}
	return manifests.Tidy(text), err
}

func exists(folder, name string) bool {
	_, err := os.Lstat(filepath.Join(folder, name))
	return err == nil
}

// create writes a file that must not be there yet.
func create(path string, content []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

// save replaces each of the files in a folder whole, unless it is the same already.
func save(folder string, files packages.Files) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	// A call in one terminal may build while "skill dev" does in another.
	lock, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer lock.Close()
	unix.Flock(int(lock.Fd()), unix.LOCK_EX)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(folder, name)
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, files[name]) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), layout.Save(path, files[name], 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// mirror makes a folder hold the files, and no others.
func mirror(folder string, files packages.Files) error {
	if err := save(folder, files); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if _, wanted := files[name]; err != nil || entry.IsDir() || wanted {
			return err
		}
		return os.Remove(filepath.Join(folder, name))
	})
}
