package cage

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Each function here is one kind of change, in the same steps: find the file, judge it, count it,
// have it saved, and make it. In the scratch folder only the first and last apply.

const setID = unix.S_ISUID | unix.S_ISGID

// judge says whether a change is to be recorded. It refuses one outside the touches. Writing to a
// protected or hidden path is a violation too, but a sweep such as "rm -r" or "chmod -R" that
// only runs into one is just turned away.
func (c *call) judge(f *file, mount uint64, folder, writing bool) (recorded bool, err error) {
	closed := c.hidden[f.path]
	switch area := c.mounts[mount]; {
	case area == scratch && !closed:
		return false, nil
	case area == touched && !closed && !c.Protected(f.path, folder):
		return true, nil
	case !filepath.IsAbs(f.path), !writing && (closed || area == touched) && c.inTouches(f.path):
		return false, unix.EPERM
	}
	return false, stopped{Violation, f.path}
}

// touchOver returns the innermost of the touches that holds a path.
func (c *call) touchOver(path string) (top Place, found bool) {
	for _, touch := range c.Touches {
		if within(path, touch.Path) && len(touch.Path) > len(top.Path) {
			top, found = touch, true
		}
	}
	return top, found
}

func (c *call) inTouches(path string) bool {
	_, found := c.touchOver(path)
	return found
}

func (c *call) keeper() Keeper { return cmp.Or[Keeper](c.Keeper, keepNothing{}) }

type keepNothing struct{}

func (keepNothing) Create(_ Entry, change func() error) error          { return change() }
func (keepNothing) Remove(_ Entry, change func() error) error          { return change() }
func (keepNothing) Move(_, _ Entry, _ bool, change func() error) error { return change() }
func (keepNothing) Edit(Entry) error                                   { return nil }
func (keepNothing) Adjust(Entry) error                                 { return nil }

func (c *call) create(s *slot, folder bool, change func() error) error {
	if s.exists() {
		return unix.EEXIST
	}
	recorded, err := c.judge(&s.file, s.folder.stat.Mnt_id, folder, true)
	if err != nil {
		return err
	} else if s.slash && !folder {
		return unix.ENOENT
	}
	masked := func() error {
		c.takeUmask()
		defer unix.Umask(0o077)
		return change()
	}
	if !recorded {
		return masked()
	}
	return c.tally.create(s.path, func() error { return c.keeper().Create(s.entry(), masked) })
}

func (c *call) createNamed(n name, folder bool, change func(folder int, name string) error) error {
	s, err := c.slot(n, true)
	if err != nil {
		return err
	}
	return c.create(&s, folder, func() error { return change(s.folder.fd, s.name) })
}

func (c *call) makeFolder(n name, mode int) error {
	return c.createNamed(n, true, func(folder int, name string) error { return unix.Mkdirat(folder, name, uint32(mode)) })
}

func (c *call) symlink(target string, n name) error {
	return c.createNamed(n, false, func(folder int, name string) error { return unix.Symlinkat(target, folder, name) })
}

func (c *call) makeNode(n name, mode int) error {
	if kind := mode & unix.S_IFMT; kind != unix.S_IFIFO && kind != unix.S_IFREG && kind != 0 || mode&setID != 0 {
		return unix.EPERM
	}
	return c.createNamed(n, false, func(folder int, name string) error { return unix.Mknodat(folder, name, uint32(mode), 0) })
}

func (c *call) link(from, to name, follow bool) error {
	source, _, err := c.file(from, follow, false)
	if _, outside := err.(stopped); outside {
		err = unix.ENOENT // only the new name is a write
	}
	if err != nil {
		return err
	}
	special := source.kind() != unix.S_IFREG && source.kind() != unix.S_IFLNK && source.kind() != unix.S_IFIFO
	if special || source.stat.Mode&setID != 0 || c.mounts[source.stat.Mnt_id] == touched && c.Protected(source.path, false) {
		return unix.EPERM
	}
	err = c.createNamed(to, false, func(folder int, name string) error {
		return unix.Linkat(unix.AT_FDCWD, handlePath(source.fd), folder, name, unix.AT_SYMLINK_FOLLOW)
	})
	if err == nil && c.mounts[source.stat.Mnt_id] == touched {
		c.tally.linked(&source)
	}
	return err
}

// openFlags are those that still mean something once the file has been found.
const openFlags = unix.O_ACCMODE | unix.O_TRUNC | unix.O_APPEND | unix.O_NONBLOCK | unix.O_SYNC | unix.O_DIRECT | unix.O_NOATIME | unix.O_DIRECTORY

func (c *call) open(n name, flags, mode int) error {
	if flags&unix.O_TMPFILE == unix.O_TMPFILE {
		return unix.EOPNOTSUPP // a file with no name could not be counted; callers fall back to one with
	}
	creating := flags&unix.O_CREAT != 0
	exclusive := creating && flags&unix.O_EXCL != 0
	f, empty, err := c.file(n, !exclusive && flags&unix.O_NOFOLLOW == 0, creating)
	fd := -1
	switch {
	case empty != nil && creating && mode&setID != 0:
		return unix.EPERM
	case empty != nil && creating:
		err = c.create(empty, false, func() (err error) {
			fd, err = unix.Openat(empty.folder.fd, empty.name, flags&openFlags|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(mode&0o1777))
			return err
		})
		if err == nil {
			c.tally.writing(empty.path, fd, 0)
		} else if fd >= 0 {
			unix.Close(fd)
		}
	case err != nil:
	case exclusive:
		return unix.EEXIST
	case f.kind() == unix.S_IFIFO:
		return c.openPipe(&f, flags)
	default:
		fd, err = c.reopen(&f, flags)
	}
	if err != nil {
		return err
	}
	return c.give(fd, flags)
}

// reopen opens an existing file that is no pipe, and has it saved first if that could change it.
func (c *call) reopen(f *file, flags int) (fd int, err error) {
	open := func() (err error) {
		// It never waits for another's lease, which would hold up the whole cage.
		if fd, err = unix.Open(handlePath(f.fd), flags&openFlags|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0); err == nil {
			unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0)
		}
		return err
	}
	switch reading := flags&(unix.O_ACCMODE|unix.O_TRUNC) == unix.O_RDONLY; {
	case f.isFolder():
		return -1, unix.EISDIR
	case f.kind() == unix.S_IFLNK:
		return -1, unix.ELOOP
	case slices.Contains(devices, f.path), reading && f.kind() == unix.S_IFREG && !within(f.path, "/proc"):
		err = open()
		return fd, err
	case reading:
		return -1, unix.EACCES
	}
	recorded, err := c.judge(f, f.stat.Mnt_id, false, true)
	if err == nil && f.kind() != unix.S_IFREG {
		err = unix.EACCES
	}
	if err != nil {
		return -1, err
	} else if !recorded {
		err = open()
		return fd, err
	}
	err = c.tally.alter(f, Edited, func() error {
		if err := c.keeper().Edit(f.entry()); err != nil {
			return err
		}
		if err := open(); err != nil {
			return err
		}
		// A write through a mapping would leave the file with its powers and the chore's code.
		unix.Fremovexattr(fd, "security.capability")
		if f.stat.Mode&setID != 0 {
			if err := unix.Fchmod(fd, uint32(f.stat.Mode&0o1777)); err != nil {
				unix.Close(fd)
				return err
			}
		}
		return nil
	})
	if err == nil {
		c.tally.writing(f.path, fd, space(&f.stat))
	}
	return fd, err
}

// openPipe opens one of the chore's own pipes. One on the machine could lead to any program, even
// on a read-only mount. Waiting for a reader must not hold up the other calls.
func (c *call) openPipe(f *file, flags int) error {
	if filepath.IsAbs(f.path) && c.mounts[f.stat.Mnt_id] != scratch {
		if _, err := c.judge(f, f.stat.Mnt_id, false, true); err != nil {
			return err
		}
		return unix.EACCES
	}
	later := &call{recorder: c.recorder, notification: c.notification, held: c.held}
	c.held = nil
	c.waiting.Go(func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer later.release()
		for pause := time.Millisecond; later.stillWaiting() == nil; pause = min(2*pause, censusEvery) {
			fd, err := unix.Open(handlePath(f.fd), flags&unix.O_ACCMODE|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
			if err == nil {
				unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0)
				err = later.give(fd, flags)
			}
			if err != unix.ENXIO || flags&unix.O_NONBLOCK != 0 {
				later.reply(err)
				return
			}
			time.Sleep(pause)
		}
	})
	return errAnswered
}

func (c *call) truncate(n name, length int64) error {
	f, _, err := c.file(n, true, false)
	if err != nil {
		return err
	}
	fd, err := c.reopen(&f, unix.O_WRONLY)
	if err != nil {
		return err
	}
	return unix.Ftruncate(c.hold(fd), length)
}
