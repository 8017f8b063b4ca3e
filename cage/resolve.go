package cage

import (
	"cmp"
	"os"
	"path/filepath"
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

func (f *file) entry() Entry {
	return Entry{Path: f.path, Inode: f.stat.Ino, Folder: f.isFolder(), Mount: f.stat.Mnt_id}
}

func (s *slot) entry() Entry {
	return Entry{s.path, s.stat.Ino, s.folder.stat.Ino, s.isFolder(), s.folder.stat.Mnt_id}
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
func (c *call) callers(fd int) (f file, err error) {
	path := "/proc/" + strconv.Itoa(int(c.thread)) + "/cwd"
	if fd != unix.AT_FDCWD {
		path = path[:len(path)-len("cwd")] + "fd/" + strconv.Itoa(fd)
	}
	if f = c.recent; f.exists() && unix.Statx(unix.AT_FDCWD, path, 0, wanted, &f.stat) == nil &&
		sameFile(&f.stat, &c.recent.stat) && f.stat.Mnt_id == c.recent.stat.Mnt_id {
		return f, nil
	}
	if f, err = c.identify(unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)); err == unix.ENOENT {
		err = unix.EBADF
	} else if err == nil && f.isFolder() {
		// The handle before it may still be in use, so the two change owners.
		c.held = c.held[:len(c.held)-1]
		if c.recent.exists() {
			c.hold(c.recent.fd)
		}
		c.recent = f
	}
	return f, err
}

func (r *recorder) dropRecent() {
	if r.recent.exists() {
		r.recent.close()
	}
	r.recent = file{}
}

// A gap is the error for a path that the cage does not show.
type gap struct {
	path string
	// nearest is the last folder on the way that is there.
	nearest file
}

func (g gap) Error() string { return g.path + " is not in the cage" }

// slot finds the folder that a name is in, without following its last part. creating says that
// the caller means to make it.
func (c *call) slot(n name, creating bool) (slot, error) {
	s, err := c.locate(n)
	if err == nil && !s.exists() && !creating {
		err = gap{s.path, s.folder}
	}
	return s, c.settle(err, creating)
}

// file finds what a name leads to. If the caller is creating, and that is an empty slot, as for a
// dangling link, it returns the slot instead.
func (c *call) file(n name, follow, creating bool) (file, *slot, error) {
	f, empty, err := c.reach(n, follow)
	if err = c.settle(err, creating); err != unix.ENOENT || !creating {
		empty = nil
	}
	return f, empty, err
}

// settle judges a gap. A script that tries to make a file outside its touches, or to change one
// that the machine has there, meant to write outside.
func (c *call) settle(err error, creating bool) error {
	g, isGap := err.(gap)
	if c.fault != nil {
		return c.fault
	} else if !isGap {
		return cmp.Or(err, c.stillWaiting())
	}
	onMachine := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil && !within(path, "/dev") && !within(path, "/proc")
	}
	switch area := c.mounts[g.nearest.stat.Mnt_id]; {
	case area == touched, area == scratch && filepath.Dir(g.path) == g.nearest.path, !creating && c.hidden[g.nearest.path]:
	case creating && (area == outside || onMachine(filepath.Dir(g.path))), onMachine(g.path):
		return stopped{Violation, g.path}
	}
	return cmp.Or(c.stillWaiting(), error(unix.ENOENT))
}

func (c *call) locate(n name) (s slot, err error) {
	if n.path == "" {
		return s, unix.ENOENT
	}
	trimmed := strings.TrimRight(n.path, "/")
	folder, last := filepath.Split(trimmed)
	s.name, s.slash = last, trimmed != n.path
	if last == "" {
		folder, s.name = "/", "."
	}
	s.folder, err = c.folder(n.from, folder)
	if g, isGap := err.(gap); isGap {
		return s, gap{filepath.Join(g.path, last), g.nearest}
	} else if err == nil && last == ".." {
		s.folder, err = c.folder(n.from, filepath.Dir(s.folder.path))
		s.name = "."
	}
	if err != nil {
		return s, err
	}
	if s.path = filepath.Join(s.folder.path, s.name); len(s.path) >= unix.PathMax {
		return s, unix.ENAMETOOLONG
	}
	if s.stat, err = describe(s.folder.fd, s.name); err == unix.ENOENT {
		err = nil
	}
	return s, err
}

// folder finds a folder by its path from another, which is empty for that one itself.
func (c *call) folder(from int, path string) (f file, err error) {
	if !filepath.IsAbs(path) {
		if f, err = usable(c.callers(from)); err != nil || path == "" {
			return f, err
		}
		path = f.path + "/" + path
	}
	if f, err = c.identify(c.openInCage(path, unix.O_DIRECTORY, 0)); err == unix.ENOENT || err == unix.ELOOP {
		// The kernel cannot follow the caller's links in /proc, nor say where a path breaks off.
		f, _, err = c.reach(name{path: path, byPath: true}, true)
	}
	return usable(f, err)
}

func usable(folder file, err error) (file, error) {
	if err == nil && !folder.isFolder() {
		err = unix.ENOTDIR
	} else if err == nil && folder.stat.Nlink == 0 {
		err = unix.ENOENT
	}
	return folder, err
}

// reach is file, with its gap not yet judged.
func (c *call) reach(n name, follow bool) (f file, empty *slot, err error) {
	if !n.byPath {
		f, err = c.named(c.callers(n.from))
		return f, nil, err
	}
	s, err := c.locate(n)
	if err != nil {
		return f, nil, err
	} else if !s.exists() {
		return f, &s, gap{s.path, s.folder}
	}
	const maxLinks = 40
	target := ""
	if s.kind() != unix.S_IFLNK || !follow && !s.slash {
		f, err = c.identify(unix.Openat(s.folder.fd, s.name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0))
	} else if c.links++; c.links > maxLinks {
		err = unix.ELOOP
	} else if s.folder.path == "/proc" {
		ids := field(c.status(), "NSpid")
		target = ids[strings.LastIndexByte(ids, '\t')+1:] // for the recorder, "self" would be no process
	} else if within(s.path, "/proc") {
		f, err = c.named(c.identify(unix.Openat(s.folder.fd, s.name, unix.O_PATH|unix.O_CLOEXEC, 0)))
	} else {
		target, err = readLink(s.folder.fd, s.name)
	}
	if target != "" && err == nil {
		if !filepath.IsAbs(target) {
			target = s.folder.path + "/" + target
		}
		if s.slash {
			target += "/"
		}
		return c.reach(name{path: target, byPath: true}, true)
	} else if err == nil && !f.exists() {
		err = unix.ENOENT
	} else if err == nil && s.slash && !f.isFolder() {
		err = unix.ENOTDIR
	}
	return f, nil, err
}

// named passes on a file that a process has open. One that has since been removed is refused,
// since that is now the saved original.
func (c *call) named(f file, err error) (file, error) {
	if err != nil || c.mounts[f.stat.Mnt_id] != touched {
		return f, err
	}
	named, err := c.inCage(f.path)
	if err != nil {
		return f, unix.ENOENT
	}
	named.close()
	if !sameFile(&named.stat, &f.stat) {
		return f, unix.ENOENT
	}
	return f, nil
}
