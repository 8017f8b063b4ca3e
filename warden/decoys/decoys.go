// Package decoys plants files that look like secrets and that nothing honest in Aromba ever opens.
//
// A decoy is known by its name, size and time. So it is the same decoy through a bind mount, in a
// folder that has moved and in a backup, and no longer one when someone has edited or renamed it. Each
// name is also a secret's name, so a decoy that is not recognised is still neither read nor in a cage.
package decoys

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/warden/disk"
)

// A Decoy is one planted file.
type Decoy struct {
	// What names it for the owner, without its path.
	What string `json:"what"`
	Path string `json:"path"`
	// Tag is the part of its name that cannot be guessed.
	Tag      string `json:"tag"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	// Made has the folders that were made for it, outermost first.
	Made []string `json:"made,omitempty"`
}

// A Set is the decoys of one home.
type Set []Decoy

// Is reports whether a file is the decoy.
func (d Decoy) Is(name string, size, modified int64) bool {
	return path.Base(name) == path.Base(d.Path) && size == d.Size && modified == d.Modified
}

func (d Decoy) isAt(folder int, name string) bool {
	var stat unix.Stat_t
	return unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG &&
		d.Is(name, stat.Size, stat.Mtim.Sec)
}

// Open returns a handle on the decoy, through which nothing can be read, or nil if it no longer stands.
func (d Decoy) Open() *os.File {
	folder, err := disk.OpenPlain(unix.AT_FDCWD, path.Dir(d.Path), unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return nil
	}
	defer unix.Close(folder)
	if !d.isAt(folder, path.Base(d.Path)) {
		return nil
	}
	handle, err := disk.OpenPlain(folder, path.Base(d.Path), unix.O_PATH)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(handle), d.Path)
}

// Tags returns what nothing may show.
func (s Set) Tags() (tags []string) {
	for _, decoy := range s {
		tags = append(tags, decoy.Tag)
	}
	return tags
}

// NamedIn returns a decoy that still stands, and whose tag is in a text.
func (s Set) NamedIn(text []byte) (Decoy, bool) {
	for _, decoy := range s {
		if bytes.Contains(text, []byte(decoy.Tag)) && decoy.isAt(unix.AT_FDCWD, decoy.Path) {
			return decoy, true
		}
	}
	return Decoy{}, false
}

// HidesPath is Hides for a full path.
func (s Set) HidesPath(name string) bool { return s.Hides(unix.AT_FDCWD, name) }

// Hides reports whether a name in a folder is a decoy, or a folder that was made for one and holds
// nothing else. For any other name it makes no system call.
func (s Set) Hides(folder int, name string) bool {
	base := name[strings.LastIndexByte(name, '/')+1:]
	isCalled := func(full string) bool {
		rest, ends := strings.CutSuffix(full, base)
		return ends && strings.HasSuffix(rest, "/")
	}
	for i := range s {
		if isCalled(s[i].Path) {
			return s[i].isAt(folder, name)
		}
		if at := slices.IndexFunc(s[i].Made, isCalled); at >= 0 && s[i].isAlone(folder, name, at) {
			return true
		}
	}
	return false
}

// isAlone reports whether a folder, named like the one made at some level, leads only to the decoy.
func (d Decoy) isAlone(parent int, name string, level int) bool {
	// Another filesystem is never entered: it may hang, and was not made for the decoy.
	var stat unix.Statx_t
	if unix.Statx(parent, name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT|unix.AT_STATX_DONT_SYNC, 0, &stat) != nil ||
		stat.Attributes&(unix.STATX_ATTR_MOUNT_ROOT|unix.STATX_ATTR_AUTOMOUNT) != 0 {
		return false
	}
	fd, err := disk.OpenFolder(parent, name)
	if err != nil {
		return false
	}
	folder := os.NewFile(uintptr(fd), name)
	defer folder.Close()
	names, _ := folder.Readdirnames(2)
	switch {
	case len(names) != 1:
		return false
	case level == len(d.Made)-1:
		return d.isAt(fd, names[0])
	}
	return names[0] == path.Base(d.Made[level+1]) && d.isAlone(fd, names[0], level+1)
}
