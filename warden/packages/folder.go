package packages

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

// maxFolderEntries is how many names one of an author's folders may hold.
const maxFolderEntries = 4096

// ReadFolder takes a skill's files from its author's folder, and leaves all else. It follows no
// link inside the folder. If there is no manifest, the error wraps [fs.ErrNotExist].
// The files named in building are the caller's to make, and are neither needed nor taken.
func ReadFolder(folder string, building ...string) (Files, error) {
	top, err := os.OpenFile(folder, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, fmt.Errorf("%w; name a skill's folder", err)
	}
	defer top.Close()
	names, err := namesIn(top)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, layout.SkillManifest) {
		return nil, fmt.Errorf(`%s: %w; name a skill's folder, or start one with "aromba skill new DIR"`, filepath.Join(folder, layout.SkillManifest), fs.ErrNotExist)
	}
	if slices.ContainsFunc(names, isSource) && !slices.Contains(slices.Concat(names, building), layout.SkillModule) {
		return nil, wire.Errorf(wire.Invalid, `%s has source code but no %s; run "aromba skill build %[1]s" first`, folder, layout.SkillModule)
	}
	files := Files{}
	for _, name := range names {
		if shellFolders[name] != nil {
			err = files.takeFolder(top, name)
		} else if fixedFiles[name] > 0 && name != layout.SkillSigner && !slices.Contains(building, name) {
			err = files.take(top, name)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// ReadFile takes up to most bytes of one more file from an author's folder, with the same care.
func ReadFile(folder, name string, most int64) ([]byte, error) {
	top, err := os.OpenFile(folder, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	file, _, err := openIn(top, name, unix.S_IFREG)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, most))
}

func isSource(name string) bool {
	return name == "go.mod" || name == "Cargo.toml" || strings.HasSuffix(name, ".go") || strings.HasSuffix(name, ".c")
}

func namesIn(folder *os.File) (names []string, err error) {
	for len(names) <= maxFolderEntries {
		more, err := folder.Readdirnames(maxFolderEntries)
		names = append(names, more...)
		if err == io.EOF {
			slices.Sort(names)
			return names, nil
		} else if err != nil {
			return nil, unreadable(folder.Name(), err)
		}
	}
	return nil, wire.Errorf(wire.Limit, "%s holds more than %d entries; keep the skill in a folder of its own", folder.Name(), maxFolderEntries)
}

func (f Files) takeFolder(top *os.File, name string) error {
	folder, _, err := openIn(top, name, unix.S_IFDIR)
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := namesIn(folder)
	for _, file := range names {
		// Editors keep their locks and backups under names with a dot first.
		if strings.HasSuffix(file, ".sh") && !strings.HasPrefix(file, ".") {
			if err := f.take(folder, name+"/"+file); err != nil {
				return err
			}
		}
	}
	return err
}

func (f Files) take(folder *os.File, path string) error {
	if err := checkFile(path, 0); err != nil {
		return err
	}
	file, size, err := openIn(folder, filepath.Base(path), unix.S_IFREG)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := checkFile(path, size); err != nil {
		return err
	}
	f[path] = make([]byte, size)
	if _, err := io.ReadFull(file, f[path]); err != nil {
		return unreadable(file.Name(), err)
	}
	return f.checkCount()
}

// openIn opens an entry of a folder only if it is of the wanted kind. It looks before it opens,
// since opening a device can set it going, and again after, in case the entry was swapped.
func openIn(folder *os.File, name string, kind uint32) (file *os.File, size int64, err error) {
	place, at := filepath.Join(folder.Name(), name), int(folder.Fd())
	var parent, seen, opened unix.Stat_t
	if err := errors.Join(unix.Fstat(at, &parent), unix.Fstatat(at, name, &seen, unix.AT_SYMLINK_NOFOLLOW)); err != nil {
		return nil, 0, unreadable(place, err)
	}
	if found := seen.Mode & unix.S_IFMT; found != kind {
		return nil, 0, wire.Errorf(wire.Invalid, "%s is %s; put %s in its place", place, kindNames[found], kindNames[kind])
	}
	// Root would read it on behalf of someone who may not.
	if kind == unix.S_IFREG && seen.Nlink > 1 && seen.Uid != parent.Uid {
		return nil, 0, wire.Errorf(wire.Invalid, "%s is a hard link to another user's file; put a copy in its place", place)
	}
	handle, err := unix.Openat(at, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, 0, unreadable(place, err)
	}
	if unix.Fstat(handle, &opened) != nil || opened.Dev != seen.Dev || opened.Ino != seen.Ino || opened.Mode != seen.Mode {
		unix.Close(handle)
		return nil, 0, wire.Errorf(wire.Failed, "%s changed while it was being read; try again", place)
	}
	return os.NewFile(uintptr(handle), place), opened.Size, nil
}

var kindNames = map[uint32]string{
	unix.S_IFREG: "a plain file", unix.S_IFDIR: "a folder", unix.S_IFLNK: "a link",
	unix.S_IFCHR: "a device", unix.S_IFBLK: "a device", unix.S_IFIFO: "a pipe", unix.S_IFSOCK: "a socket",
}

// unreadable does not wrap its cause: a file that vanished must not pass for a missing manifest.
func unreadable(place string, cause error) error {
	return wire.Errorf(wire.Failed, "cannot read %s: %v; check that it is there and readable", place, cause)
}
