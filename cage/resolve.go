package cage

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A file is a handle on something in the cage.
type file struct {
	fd   int
	stat unix.Statx_t
	// path is as the cage sees it, with no links.
	path string
}

// A slot is a name in a folder, and what is there now.
type slot struct {
	folder file
	name   string
	// slash is set when the path ended in one, and so must name a folder.
	slash bool
	// file has no handle. Its stat is zero if nothing is there.
	file
}

func (f *file) close()         { unix.Close(f.fd) }
func (f *file) exists() bool   { return f.stat.Mode != 0 }
func (f *file) kind() uint16   { return f.stat.Mode & unix.S_IFMT }
func (f *file) isFolder() bool { return f.kind() == unix.S_IFDIR }
func (f *file) isMount() bool  { return f.stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 }

func (f *file) entry() Entry { return Entry{Path: f.path, Inode: f.stat.Ino, Mount: f.stat.Mnt_id} }

func (s *slot) entry() Entry {
	return Entry{s.path, s.stat.Ino, s.folder.stat.Ino, s.folder.stat.Mnt_id}
}

const wanted = unix.STATX_BASIC_STATS | unix.STATX_MNT_ID

func describe(folder int, name string) (stat unix.Statx_t, err error) {
	return stat, unix.Statx(folder, name, unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, wanted, &stat)
}

func sameFile(a, b *unix.Statx_t) bool {
	return a.Ino == b.Ino && a.Dev_major == b.Dev_major && a.Dev_minor == b.Dev_minor
}

func handlePath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func readLink(folder int, name string) (string, error) {
	var buffer [unix.PathMax]byte
	length, err := unix.Readlinkat(folder, name, buffer[:])
	if err == nil && length == len(buffer) {
		err = unix.ENAMETOOLONG
	}
	return string(buffer[:max(length, 0)]), err
}

// openInCage resolves an absolute path as the chore would, but for the magic links in /proc.
func (r *recorder) openInCage(path string, flags, resolve uint64) (int, error) {
	for {
		fd, err := unix.Openat2(int(r.root.Fd()), path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC | flags,
			Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS | resolve})
		// The kernel gives up on ".." while anything on the machine is being renamed.
		if err != unix.EAGAIN || r.stopped.Load() != nil {
			return fd, err
		}
	}
}

// inCage opens a path that has no links, except perhaps its last part.
func (r *recorder) inCage(path string) (f file, err error) {
	if f.fd, err = r.openInCage(path, unix.O_NOFOLLOW, unix.RESOLVE_NO_SYMLINKS); err != nil {
		return f, err
	}
	f.path = path
	if f.stat, err = describe(f.fd, ""); err != nil {
		f.close()
	}
	return f, err
}

// identify completes a handle, which the call then holds.
func (c *call) identify(fd int, err error) (file, error) {
	if err != nil {
		return file{}, err
	}
	f := file{fd: c.hold(fd)}
	if f.stat, err = describe(fd, ""); err == nil {
		f.path, err = readLink(unix.AT_FDCWD, handlePath(fd))
	}
	return f, err
}

// callers opens one of the caller's descriptors, or its working folder.
func (c *call) callers(fd int) (file, error) {
	path := "/proc/" + strconv.Itoa(int(c.thread)) + "/cwd"
	if fd != unix.AT_FDCWD {
		path = path[:len(path)-len("cwd")] + "fd/" + strconv.Itoa(fd)
	}
	f, err := c.identify(unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0))
	if err == unix.ENOENT {
		err = unix.EBADF
	}
	return f, err
}

// ownDescriptor matches the paths by which a process names its own open files. For the recorder
// they would mean other files, or none.
var ownDescriptor = regexp.MustCompile(`^/(?:dev|proc/(?:self|thread-self))/fd/([0-9]{1,9})(?:/+(.*))?$`)

func (n name) withoutMagic() name {
	if !strings.HasPrefix(n.path, "/dev/") && !strings.HasPrefix(n.path, "/proc/") {
		return n
	}
	if match := ownDescriptor.FindStringSubmatch(n.path); match != nil {
		fd, _ := strconv.Atoi(match[1])
		return name{fd, match[2], match[2] != ""}
	}
	return n
}

// slot finds the folder that a name is in, without following its last part. creating says that
// the caller means to make it.
func (c *call) slot(n name, creating bool) (s slot, err error) {
	if c.fault != nil {
		return s, c.fault
	}
	if n = n.withoutMagic(); n.path == "" {
		return s, unix.ENOENT
	}
	trimmed := strings.TrimRight(n.path, "/")
	folder, last := filepath.Split(trimmed)
	if s.name, s.slash = last, trimmed != n.path; last == "" || last == "." || last == ".." {
		folder, s.name = n.path, "."
	}
	if !filepath.IsAbs(folder) {
		if s.folder, err = c.callers(n.from); err != nil {
			return s, err
		}
		if !s.folder.isFolder() {
			return s, unix.ENOTDIR
		} else if s.folder.stat.Nlink == 0 {
			return s, unix.ENOENT
		} else if folder != "" {
			folder = s.folder.path + "/" + folder
		}
	}
	if folder != "" {
		if s.folder, err = c.identify(c.openInCage(folder, unix.O_DIRECTORY, 0)); err == unix.ENOENT {
			return s, c.absent(filepath.Join(folder, s.name), creating)
		} else if err != nil {
			return s, err
		}
	}
	if s.path = filepath.Join(s.folder.path, s.name); len(s.path) >= unix.PathMax {
		return s, unix.ENAMETOOLONG
	}
	if s.stat, err = describe(s.folder.fd, s.name); err == unix.ENOENT {
		if !creating && c.mounts[s.folder.stat.Mnt_id] == outside {
			return s, c.absent(s.path, false)
		}
	} else if err != nil {
		return s, err
	}
	return s, c.stillWaiting()
}

// absent judges a change to a path that the cage does not show. A script that tries to make a file
// outside its touches, or to change one that the machine has there, meant to write outside.
func (c *call) absent(path string, creating bool) error {
	nearest, area := filepath.Dir(path), outside
	for ; nearest != "/"; nearest = filepath.Dir(nearest) {
		if folder, err := c.identify(c.openInCage(nearest, 0, 0)); err == nil {
			area = c.mounts[folder.stat.Mnt_id]
			break
		}
	}
	onMachine := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil && !within(path, "/dev") && !within(path, "/proc")
	}
	switch {
	case area == touched, !creating && c.hidden[nearest]:
		return unix.ENOENT
	case creating && (area == outside || onMachine(filepath.Dir(path))), onMachine(path):
		return stopped{Violation, path}
	}
	return unix.ENOENT
}

// file finds what a name leads to. If that is an empty slot, as for a dangling link, it returns
// the slot instead.
func (c *call) file(n name, follow, creating bool) (f file, empty *slot, err error) {
	const maxLinks = 40
	for range maxLinks {
		if n = n.withoutMagic(); !n.byPath && c.fault == nil {
			f, err := c.opened(n.from)
			return f, nil, err
		}
		s, err := c.slot(n, creating)
		if err != nil {
			return f, nil, err
		} else if !s.exists() {
			return f, &s, unix.ENOENT
		}
		if s.kind() != unix.S_IFLNK || !follow && !s.slash {
			f, err = c.identify(unix.Openat(s.folder.fd, s.name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0))
			if err == nil && s.slash && !f.isFolder() {
				err = unix.ENOTDIR
			}
			return f, nil, err
		}
		if n.path, err = readLink(s.folder.fd, s.name); err != nil {
			return f, nil, err
		}
		if !filepath.IsAbs(n.path) {
			n.path = s.folder.path + "/" + n.path
		}
		if s.slash {
			n.path += "/"
		}
	}
	return f, nil, unix.ELOOP
}

// opened returns a file that the caller has open. One that it has since removed is refused, since
// that is now the saved original.
func (c *call) opened(fd int) (file, error) {
	f, err := c.callers(fd)
	if err != nil {
		return f, err
	}
	if c.mounts[f.stat.Mnt_id] == touched {
		named, err := c.inCage(f.path)
		if err != nil {
			return f, unix.ENOENT
		}
		if named.close(); !sameFile(&named.stat, &f.stat) {
			return f, unix.ENOENT
		}
	}
	return f, c.stillWaiting()
}
