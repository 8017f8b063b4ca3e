package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/layout"
)

const (
	local   = "/usr/local"
	command = local + "/bin/aromba"

	fishFolder = "/etc/fish/completions"
)

// madeList names each link and folder that was made, the oldest first.
var madeList = filepath.Join(home.Programs(), "made")

func checkCommand() error {
	if found, err := os.Lstat(command); err == nil && found.Mode().Type() != fs.ModeSymlink {
		return fmt.Errorf("%s is a file of your own, where a link belongs, so nothing was changed; move it away", command)
	}
	return nil
}

// addLinks puts the command on the PATH, and the man page and completions where they are looked for.
// They lead through "current", so an update needs no new ones.
func addLinks() error {
	made := readMade()
	var makeFolder func(path string) error
	makeFolder = func(path string) error {
		if exists(path) {
			return nil
		}
		err := makeFolder(filepath.Dir(path))
		made = append(made, path)
		return errors.Join(err, os.Mkdir(path, 0o755))
	}
	link := func(target, path string) error {
		if found, err := os.Lstat(path); err == nil && found.Mode().Type() != fs.ModeSymlink {
			return nil
		}
		os.Remove(path)
		if err := makeFolder(filepath.Dir(path)); err != nil {
			return err
		} else if !slices.Contains(made, path) {
			made = append(made, path)
		}
		return os.Symlink(target, path)
	}
	err := link(commandOf(home.Current()), command)
	fs.WalkDir(os.DirFS(string(home.Current())), "share", func(name string, entry fs.DirEntry, absent error) error {
		if absent == nil && !entry.IsDir() {
			err = errors.Join(err, link(filepath.Join(string(home.Current()), name), filepath.Join(local, name)))
		}
		return nil
	})
	// Debian's fish does not look under /usr/local.
	if exists(fishFolder) {
		err = errors.Join(err, link(filepath.Join(home.Current().Share(), layout.FishCompletion), fishFolder+"/aromba.fish"))
	}
	return errors.Join(err, layout.Save(madeList, []byte(strings.Join(made, "\n")+"\n"), 0o644))
}

func readMade() []string {
	list, _ := os.ReadFile(madeList)
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == '\n' })
}

// removeLinks leaves a link that leads elsewhere by now, and a folder that holds another's file.
func removeLinks() error {
	for _, path := range slices.Backward(append(readMade(), command)) {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, home.Programs()+"/") {
			if err := os.Remove(path); err != nil {
				return err
			}
		} else if found, err := os.Lstat(path); err == nil && found.IsDir() {
			os.Remove(path)
		}
	}
	return nil
}
