// Package disk has the ways to open a file, and to measure free space, that the Warden's parts share.
// It judges nothing: what may be read is for package files to say.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Exists is true of a dangling link too.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// HandlePath names an open file itself, for calls that take only a path.
func HandlePath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// OpenPlain refuses a link anywhere on the way, whenever it was planted.
func OpenPlain(folder int, path string, flags int) (fd int, err error) {
	return unix.Openat2(folder, path, &unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// OpenFolder opens a folder for listing, unless it is a link.
func OpenFolder(parent int, name string) (fd int, err error) {
	return unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

// ErrIrregular is in the error for a folder, a pipe or a device, where a file was wanted.
var ErrIrregular = errors.New("it is no plain file")

// OpenRegular opens a file for reading, and waits for no pipe that someone has put in its place.
func OpenRegular(path string, flags int) (file *os.File, stat unix.Stat_t, err error) {
	if file, err = os.OpenFile(path, flags|unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0); err != nil {
		return nil, stat, err
	}
	if unix.Fstat(int(file.Fd()), &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		file.Close()
		return nil, stat, &fs.PathError{Op: "open", Path: path, Err: ErrIrregular}
	}
	return file, stat, nil
}
