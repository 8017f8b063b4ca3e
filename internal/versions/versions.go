// Package versions keeps the releases that a machine has, and decides which of them runs.
//
// Each change is one rename, so a crash at any point leaves "current" leading to a whole release.
// Counting a failure and rolling back only rename what is there, so they work on a full disk.
//
// A new release is on trial. The Warden's unit runs the previous release's Warden after each stop,
// since only then does systemd say whether the run failed, and that one calls [CountFailure].
package versions

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/manifests"
)

// draft begins the name of what is not yet in its place. No version begins so.
const draft = ".new-"

var namePattern = manifests.LazyPattern(`^\w[\w.+~-]{0,63}$`)

// Restart is the exit status of a Warden that makes way for another version.
const Restart = 75

// Put makes a version's folder, in the place of any that it had. fill writes the release
// into the empty folder that it is given. Nothing runs from a new one until [Switch].
func Put(home layout.Home, version string, fill func(folder string) error) error {
	if !namePattern().MatchString(version) {
		return fmt.Errorf("%.80q cannot name a release; give a version such as 1.4.2", version)
	}
	unfinished, folder := string(home.Release(draft+version)), string(home.Release(version))
	defer os.RemoveAll(unfinished)
	if err := errors.Join(os.RemoveAll(unfinished), os.MkdirAll(unfinished, 0o755)); err != nil {
		return err
	}
	if err := fill(unfinished); err != nil {
		return err
	}
	if err := filepath.WalkDir(unfinished, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, layout.SyncFolder(path)) // which syncs a file just as well
	}); err != nil {
		return err
	}
	if unix.Renameat2(unix.AT_FDCWD, unfinished, unix.AT_FDCWD, folder, unix.RENAME_EXCHANGE) != nil {
		if err := os.Rename(unfinished, folder); err != nil {
			return err
		}
	}
	return layout.SyncFolder(home.Releases())
}

// Switch makes a version that has been [Put] the current one, on trial, and keeps the one before it.
func Switch(home layout.Home, version string) error {
	if _, err := os.Stat(string(home.Release(version))); err != nil {
		return err
	}
	if before := Current(home); before != "" && before != version {
		if err := mark(home, version, OnTrial); err != nil {
			return err
		}
		if err := link(home, home.Previous(), before); err != nil {
			return err
		}
	}
	if err := link(home, home.Current(), version); err != nil {
		return err
	}
	Tidy(home)
	return nil
}

func link(home layout.Home, name layout.Release, version string) error {
	unfinished := filepath.Join(home.Programs(), draft+"link")
	os.Remove(unfinished)
	if err := os.Symlink(filepath.Join(filepath.Base(home.Releases()), version), unfinished); err != nil {
		return err
	}
	return rename(unfinished, string(name))
}

func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return layout.SyncFolder(filepath.Dir(to))
}

// Current returns the version that starts next, or "" where nothing is installed.
func Current(home layout.Home) string { return linked(home.Current()) }

// Previous returns the version that a rollback leads to, or "" if there is none.
func Previous(home layout.Home) string {
	if version := linked(home.Previous()); version != Current(home) {
		return version
	}
	return ""
}

func linked(name layout.Release) string {
	target, err := os.Readlink(string(name))
	if _, missing := os.Stat(string(name)); err != nil || missing != nil {
		return ""
	}
	return filepath.Base(target)
}

// Tidy removes each release that is neither current nor previous, and what a crash has left.
func Tidy(home layout.Home) {
	current, previous := Current(home), Previous(home)
	folders, _ := os.ReadDir(home.Releases())
	for _, folder := range folders {
		if name := folder.Name(); current != "" && name != current && name != previous {
			os.RemoveAll(string(home.Release(name)))
		}
	}
	for version, verdict := range Verdicts(home) {
		if version != current && !verdict.rolledBack() {
			os.Remove(markOf(home, version, verdict))
		}
	}
}
