package cage

import (
	"strings"

	"golang.org/x/sys/unix"
)

func (c *call) adjust(n name, flags int, allowed func(*file) error, change func(path string) error) error {
	f, _, err := c.file(n, flags&unix.AT_SYMLINK_NOFOLLOW == 0, false)
	if err != nil {
		return err
	}
	recorded, err := c.judge(&f, f.stat.Mnt_id, f.isFolder(), false)
	if err == nil && (f.kind() == unix.S_IFCHR || f.kind() == unix.S_IFBLK) {
		err = unix.EPERM // a device must not become another user's to open
	} else if err == nil && allowed != nil {
		err = allowed(&f)
	}
	if err != nil {
		return err
	} else if !recorded {
		return change(handlePath(f.fd))
	}
	return c.tally.alter(&f, Adjusted, func() error {
		if err := c.keeper().Adjust(f.entry()); err != nil {
			return err
		}
		return change(handlePath(f.fd))
	})
}

func (c *call) chmod(n name, flags, mode int) error {
	return c.adjust(n, flags, func(f *file) error {
		if f.kind() == unix.S_IFLNK {
			return unix.EOPNOTSUPP
		} else if mode&setID != 0 && !f.isFolder() {
			return unix.EPERM
		}
		return nil
	}, func(path string) error { return unix.Chmod(path, uint32(mode)) })
}

func (c *call) chown(n name, flags, uid, gid int) error {
	return c.adjust(n, flags, nil, func(path string) error { return unix.Chown(path, uid, gid) })
}

func (c *call) setTimes(n name, flags int, times []unix.Timespec) error {
	return c.adjust(n, flags, nil, func(path string) error { return unix.UtimesNanoAt(unix.AT_FDCWD, path, times, 0) })
}

// plainAttribute refuses those that give a program powers, or steer the kernel.
func plainAttribute(attribute string) func(*file) error {
	return func(f *file) error {
		if isACL := strings.HasPrefix(attribute, "system.posix_acl_"); isACL && f.stat.Mode&setID != 0 && !f.isFolder() {
			return unix.EPERM
		} else if isACL || strings.HasPrefix(attribute, "user.") && !strings.HasPrefix(attribute, "user.overlay.") {
			return nil
		}
		return unix.EOPNOTSUPP
	}
}

func (c *call) setAttribute(n name, flags, how int) error {
	const maxValue = 64 << 10
	if c.arguments[3] > maxValue {
		return unix.E2BIG
	}
	attribute, value := c.text(1), c.bytes(2, c.arguments[3])
	return c.adjust(n, flags, plainAttribute(attribute), func(path string) error {
		// A rehearsal writes to a tmpfs, which before Linux 6.6 has no such attributes. The real run's disk has.
		if err := unix.Setxattr(path, attribute, value, how); err != unix.EOPNOTSUPP || !c.Rehearsal {
			return err
		}
		return nil
	})
}

func (c *call) removeAttribute(n name, flags int) error {
	attribute := c.text(1)
	return c.adjust(n, flags, plainAttribute(attribute), func(path string) error { return unix.Removexattr(path, attribute) })
}
