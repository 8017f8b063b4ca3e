package undo

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"aromba/warden/disk"
)

func statAt(folder int, name string) (stat unix.Stat_t, err error) {
	return stat, unix.Fstatat(folder, name, &stat, unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW)
}

func isFolder(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }
func isFile(stat *unix.Stat_t) bool   { return stat.Mode&unix.S_IFMT == unix.S_IFREG }

// A handle is an open file, folder or link, which need not be readable.
type handle struct {
	fd   int
	stat unix.Stat_t
}

// open returns a handle on the very thing at path. A link on the way is an error, and one at the end is not followed.
func open(path string) (*handle, error) {
	fd, err := disk.OpenPlain(unix.AT_FDCWD, path, unix.O_PATH|unix.O_NOFOLLOW)
	if err != nil {
		return nil, err
	}
	h := &handle{fd: fd}
	if h.stat, err = statAt(fd, ""); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

// inodeAt returns the number of what is at path, or zero.
func inodeAt(path string) uint64 {
	h, err := open(path)
	if err != nil {
		return 0
	}
	h.close()
	return h.stat.Ino
}

func (h *handle) close() {
	if h != nil {
		unix.Close(h.fd)
	}
}

// path names the handle itself, for calls that take no descriptor of this kind.
func (h *handle) path() string { return disk.HandlePath(h.fd) }

func (h *handle) reopen(flags int) (*os.File, error) {
	return os.OpenFile(h.path(), flags|unix.O_NONBLOCK, 0)
}

// born tells a file from an earlier one that had its number, on filesystems that keep this time.
func (h *handle) born() int64 {
	var stat unix.Statx_t
	unix.Statx(h.fd, "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &stat)
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}

// digest stands for a file's first bytes. It is empty for what cannot be read.
func (h *handle) digest(length int64) string {
	if !isFile(&h.stat) {
		return ""
	}
	file, err := h.reopen(os.O_RDONLY | unix.O_NOATIME)
	if err != nil {
		return ""
	}
	defer file.Close()
	return digestOf(io.LimitReader(file, length))
}

func digestOf(content io.Reader) string {
	sum := sha256.New()
	io.Copy(sum, content)
	return fmt.Sprintf("%.16x", sum.Sum(nil))
}

// openForWriting reports whether any program has the file so, for then a read lease is refused.
func (h *handle) openForWriting() bool {
	file, err := h.reopen(os.O_RDONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	// A child of ours that is just starting still holds what we had open a moment ago.
	for range 50 {
		if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK); err != unix.EAGAIN {
			return false
		}
		time.Sleep(20 * time.Millisecond)
	}
	return true
}

// openParent returns a handle on the folder that holds path, and path's name in it.
func openParent(path string) (*handle, string, error) {
	folder, err := open(filepath.Dir(path))
	if err == nil && !isFolder(&folder.stat) {
		folder.close()
		return nil, "", unix.ENOTDIR
	}
	return folder, filepath.Base(path), err
}

// attributes are all of a file's metadata but its times.
type attributes struct {
	Mode, UID, GID uint32
	// Extended holds names and values, by name.
	Extended [][2][]byte `json:",omitempty"`
}

func (h *handle) attributes() (*attributes, error) {
	found := &attributes{Mode: h.stat.Mode, UID: h.stat.Uid, GID: h.stat.Gid}
	if size, _ := unix.Listxattr(h.path(), nil); size <= 0 {
		return found, nil
	}
	buffer := make([]byte, 64<<10) // the kernel's limit, for the list and for each value
	size, err := unix.Listxattr(h.path(), buffer)
	if err != nil {
		return nil, err
	}
	names := bytes.FieldsFunc(bytes.Clone(buffer[:size]), func(r rune) bool { return r == 0 })
	slices.SortFunc(names, bytes.Compare)
	for _, name := range names {
		if size, err = unix.Getxattr(h.path(), string(name), buffer); err != nil {
			return nil, err
		}
		found.Extended = append(found.Extended, [2][]byte{name, bytes.Clone(buffer[:size])})
	}
	return found, nil
}

func (a *attributes) digest() string { return digestOf(strings.NewReader(fmt.Sprint(a))) }

const (
	setID        = unix.S_ISUID | unix.S_ISGID
	capabilities = "security.capability"
)

func isCapability(extended [2][]byte) bool { return string(extended[0]) == capabilities }

// powerful reports whether a program with these attributes runs with more than its caller's rights.
func (a *attributes) powerful() bool {
	return a.Mode&unix.S_IFMT == unix.S_IFREG && (a.Mode&setID != 0 || slices.ContainsFunc(a.Extended, isCapability))
}

// setAttributes goes in an order in which no step undoes another: a change of owner clears setuid
// and capabilities, and an ACL changes the mode.
func (h *handle) setAttributes(want *attributes) error {
	var errs []error
	if h.stat.Uid != want.UID || h.stat.Gid != want.GID {
		errs = append(errs, unix.Chown(h.path(), int(want.UID), int(want.GID)))
	}
	have, err := h.attributes()
	if err != nil {
		return err
	}
	for _, extended := range have.Extended {
		if !slices.ContainsFunc(want.Extended, func(other [2][]byte) bool { return bytes.Equal(other[0], extended[0]) }) {
			errs = append(errs, unix.Removexattr(h.path(), string(extended[0])))
		}
	}
	for _, extended := range want.Extended {
		if !slices.ContainsFunc(have.Extended, func(other [2][]byte) bool { return slices.EqualFunc(other[:], extended[:], bytes.Equal) }) {
			errs = append(errs, unix.Setxattr(h.path(), string(extended[0]), extended[1], 0))
		}
	}
	if h.stat.Mode&unix.S_IFMT != unix.S_IFLNK {
		errs = append(errs, unix.Chmod(h.path(), want.Mode&0o7777))
	}
	return errors.Join(errs...)
}
