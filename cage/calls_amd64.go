package cage

import "golang.org/x/sys/unix"

// carryOutOlder takes the forms of calls that only this architecture still has.
func (c *call) carryOutOlder(number func(int) int) error {
	switch c.call {
	case unix.SYS_FORK, unix.SYS_VFORK:
		return c.fork()
	case unix.SYS_OPEN:
		return c.open(c.path(0), number(1), number(2))
	case unix.SYS_CREAT:
		return c.open(c.path(0), unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, number(1))
	case unix.SYS_UNLINK:
		return c.remove(c.path(0), 0)
	case unix.SYS_RMDIR:
		return c.remove(c.path(0), unix.AT_REMOVEDIR)
	case unix.SYS_RENAME:
		return c.rename(c.path(0), c.path(1), 0)
	case unix.SYS_MKDIR:
		return c.makeFolder(c.path(0), number(1))
	case unix.SYS_MKNOD:
		return c.makeNode(c.path(0), number(1))
	case unix.SYS_SYMLINK:
		return c.symlink(c.text(0), c.path(1))
	case unix.SYS_LINK:
		return c.link(c.path(0), c.path(1), false)
	case unix.SYS_CHMOD:
		return c.chmod(c.path(0), 0, number(1))
	case unix.SYS_CHOWN:
		return c.chown(c.path(0), 0, number(1), number(2))
	case unix.SYS_LCHOWN:
		return c.chown(c.path(0), unix.AT_SYMLINK_NOFOLLOW, number(1), number(2))
	case unix.SYS_UTIME:
		return c.setTimes(c.path(0), 0, c.times(1, 0))
	case unix.SYS_UTIMES:
		return c.setTimes(c.path(0), 0, c.times(1, 1000))
	case unix.SYS_FUTIMESAT:
		return c.setTimes(c.atOrDescriptor(0), 0, c.times(2, 1000))
	}
	return unix.ENOSYS
}
