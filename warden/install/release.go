package install

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"aromba/internal/layout"
	"aromba/internal/versions"
	"aromba/internal/wire"
)

func checkWhole(source layout.Release) error {
	for _, part := range []string{commandOf(source), source.Worker(), source.Relay(), source.Dashboard(), source.Shim(), source.Lookout(), source.Skills()} {
		if !exists(part) {
			return fmt.Errorf("%s is missing, so nothing was changed; run \"aromba install\" from a whole release, or after \"make build\"", part)
		}
	}
	return nil
}

// checkPrograms fails if the programs' folder is in other use, as when the repository was cloned there.
func checkPrograms() error {
	if entries, _ := os.ReadDir(home.Programs()); len(entries) > 0 && !exists(home.Releases()) && !exists(string(home.Current())) && !exists(madeList) {
		return fmt.Errorf("%s holds files of your own, where the programs belong, so nothing was changed; move it away", home.Programs())
	}
	return nil
}

func commandOf(release layout.Release) string { return filepath.Join(string(release), "aromba") }

// placeRelease copies the source unless it is the installed release itself.
func placeRelease(source layout.Release) error {
	if !home.Holds(source) {
		if err := versions.Put(home, wire.Version, func(folder string) error { return copyRelease(source, folder) }); err != nil {
			return err
		}
	}
	if err := versions.Switch(home, wire.Version); err != nil {
		return err
	}
	return filepath.WalkDir(home.Programs(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		mode := fs.FileMode(0o644)
		if entry.IsDir() || home.Holds(layout.Release(filepath.Dir(path))) && isProgram(entry.Name()) {
			mode = 0o755
		}
		return errors.Join(os.Chown(path, 0, 0), os.Chmod(path, mode))
	})
}

func isProgram(name string) bool { return strings.HasPrefix(name, "aromba") }

// copyRelease leaves out whatever else shares the release's folder, and the publisher's tool.
func copyRelease(source layout.Release, folder string) error {
	files := os.DirFS(string(source))
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		top, _, _ := strings.Cut(name, "/")
		wanted := top == "skills" || top == "share" || isProgram(name) && entry.Type().IsRegular() && name != "aromba-release" && filepath.Ext(name) == ""
		switch {
		case !wanted && entry.IsDir():
			return fs.SkipDir
		case !wanted:
			return nil
		case entry.IsDir():
			return os.Mkdir(filepath.Join(folder, name), 0o755)
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is a link or a device, which no release has", filepath.Join(string(source), name))
		}
		return copyFile(files, name, filepath.Join(folder, name))
	})
}

func copyFile(files fs.FS, name, path string) error {
	from, err := files.Open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	// In small pieces. The kernel would copy in large ones, and cache a program in pages so large
	// that it idles some 9 MiB higher.
	_, err = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
	return errors.Join(err, to.Close())
}
