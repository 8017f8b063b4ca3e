package apps

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path"
	"slices"
	"strings"

	"aromba/internal/layout"
	"aromba/manifests"
)

func (j *judging) user() error {
	if j.before.Name != "" && !j.before.HasOwnUser() && !j.AtTerminal {
		return errForTerminal("%s runs as %s, so only root changes it", j.Name, j.before.User)
	} else if err := CheckNotRoots(j.Name); err != nil && !j.AtTerminal {
		return err
	} else if j.HasOwnUser() {
		return nil
	}
	return j.FaultAt(j.checkOtherUser(), "user")
}

// isOurUser reports whether a user is an app's or Aromba's, or would be once it is made.
func isOurUser(name string) bool {
	return strings.HasPrefix(name, manifests.AppUser("")) || slices.Contains([]string{layout.WorkerUser, layout.RelayUser, layout.DashboardUser}, name)
}

func (j *judging) checkOtherUser() error {
	if isOurUser(j.User) {
		return fmt.Errorf("%s belongs to another app or to Aromba; leave this out, and the app gets a user of its own", j.User)
	} else if err := j.checkAllowed(); err != nil {
		return err
	} else if !j.AtTerminal {
		return errForTerminal("an app that runs as %s is changed only by root", j.User)
	}
	if found, err := user.Lookup(j.User); err != nil {
		return fmt.Errorf("there is no user %s on this machine; leave this out, and the app gets a user of its own", j.User)
	} else if found.Uid == "0" && j.User != "root" {
		return fmt.Errorf(`%s is root by another name; write "root"`, j.User)
	}
	return nil
}

// checkAllowed looks in root.allow for a line of the app and its user.
func (j *judging) checkAllowed() error {
	file := home.RootAllow()
	if isListed, err := Lists(file, j.Name, j.User); errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("running as %s needs a line in %s, which only root can read; run this with sudo", j.User, file)
	} else if err != nil || isListed || j.IsAllowing {
		return err
	}
	return fmt.Errorf(`an app runs as a user of its own; leave this out, or if it must be %s, add the line "%s %[1]s" to %[3]s`, j.User, j.Name, file)
}

// Lists reports whether one of root's lists has a line of just these words.
func Lists(file string, words ...string) (bool, error) {
	lines, err := linesOf(file)
	if err == nil && lines != nil {
		err = checkRootsAlone(file)
	}
	return err == nil && slices.ContainsFunc(lines, func(line []string) bool { return slices.Equal(line, words) }), err
}

// CheckNotRoots refuses an app that root.allow names. Whoever applied it first would get the secrets that root saves for it.
func CheckNotRoots(app string) error {
	lines, err := linesOf(home.RootAllow())
	if slices.ContainsFunc(lines, func(line []string) bool { return len(line) > 0 && strings.EqualFold(line[0], app) }) {
		return errForTerminal("%s is named in %s, so only root changes it", app, home.RootAllow())
	}
	return err
}

// linesOf returns the words of each line of a list. One that is absent has none.
func linesOf(file string) (lines [][]string, _ error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	text, err := manifests.Text(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		lines = append(lines, strings.Fields(line))
	}
	return lines, nil
}

// rootsOwn makes sure that nobody else chooses what a root app runs.
func (j *judging) rootsOwn() error {
	if j.User != "root" {
		return nil
	} else if j.Source != "" {
		return j.FaultAt(errors.New("whoever can push there would be root; install the program yourself, and name its workdir"), "source")
	}
	for _, name := range slices.Sorted(maps.Keys(j.Processes)) {
		if err := j.checkRootCommand(j.Processes[name].Command); err != nil {
			return j.FaultAt(err, j.ProcessPlace(name, "command")...)
		}
	}
	if j.Workdir == "" {
		return nil
	}
	return j.FaultAt(checkAllRoots(j.Workdir), "workdir")
}

func (j *judging) checkRootCommand(command string) error {
	if !matches(`/[\w./@+-]+( ([\w./@+:=,% -]|\$PORT\b|\$\{PORT\})*)?`, command) {
		return errors.New("as root a command runs with no shell; write the program's whole path and plain words, with no variable but $PORT")
	}
	words := strings.Fields(command)
	err := checkRootsAlone(words[0])
	// An interpreter's program is its first argument that is a file.
	for _, word := range words[1:] {
		if !path.IsAbs(word) {
			word = cmp.Or(j.Workdir, "/") + "/" + word
		}
		if about, absent := os.Stat(word); absent == nil && about.Mode().IsRegular() {
			return cmp.Or(err, checkRootsAlone(word))
		}
	}
	return err
}
