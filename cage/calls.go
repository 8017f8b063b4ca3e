package cage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"
)

// A call is one system call that a thread in the cage is waiting in. Its arguments are read once,
// and only that copy is used.
type call struct {
	*recorder
	notification
	// fault is the first failure to read an argument.
	fault error
	held  []int
	// links counts those followed, so that a loop of them ends.
	links int
}

// A name is a file as a call gives it: a path from a folder, or with no path the descriptor itself.
type name struct {
	from   int
	path   string
	byPath bool
}

// carryOut brings every form of a call to the one function that does it.
func (c *call) carryOut() error {
	number := func(i int) int { return int(int32(c.arguments[i])) }
	switch c.call {
	case unix.SYS_CLONE:
		return c.fork()
	case unix.SYS_RT_SIGACTION:
		return c.restartAfterHandler()
	case unix.SYS_BIND:
		return c.bind(number(0), number(2))
	case unix.SYS_OPENAT:
		return c.open(c.at(0, 0), number(2), number(3))
	case unix.SYS_TRUNCATE:
		return c.truncate(c.path(0), int64(c.arguments[1]))
	case unix.SYS_UNLINKAT:
		return c.remove(c.at(0, 0), number(2))
	case unix.SYS_RENAMEAT:
		return c.rename(c.at(0, 0), c.at(2, 0), 0)
	case unix.SYS_RENAMEAT2:
		return c.rename(c.at(0, 0), c.at(2, 0), number(4))
	case unix.SYS_MKDIRAT:
		return c.makeFolder(c.at(0, 0), number(2))
	case unix.SYS_MKNODAT:
		return c.makeNode(c.at(0, 0), number(2))
	case unix.SYS_SYMLINKAT:
		return c.symlink(c.text(0), c.at(1, 0))
	case unix.SYS_LINKAT:
		return c.link(c.at(0, number(4)), c.at(2, 0), number(4)&unix.AT_SYMLINK_FOLLOW != 0)
	case unix.SYS_FCHMOD:
		return c.chmod(c.descriptor(), 0, number(1))
	case unix.SYS_FCHMODAT:
		return c.chmod(c.at(0, 0), 0, number(2))
	case unix.SYS_FCHMODAT2:
		return c.chmod(c.at(0, number(3)), number(3), number(2))
	case unix.SYS_FCHOWN:
		return c.chown(c.descriptor(), 0, number(1), number(2))
	case unix.SYS_FCHOWNAT:
		return c.chown(c.at(0, number(4)), number(4), number(2), number(3))
	case unix.SYS_UTIMENSAT:
		return c.setTimes(c.atOrDescriptor(number(3)), number(3), c.times(2, 1))
	case unix.SYS_SETXATTR:
		return c.setAttribute(c.path(0), 0, number(4))
	case unix.SYS_LSETXATTR:
		return c.setAttribute(c.path(0), unix.AT_SYMLINK_NOFOLLOW, number(4))
	case unix.SYS_FSETXATTR:
		return c.setAttribute(c.descriptor(), 0, number(4))
	case unix.SYS_REMOVEXATTR:
		return c.removeAttribute(c.path(0), 0)
	case unix.SYS_LREMOVEXATTR:
		return c.removeAttribute(c.path(0), unix.AT_SYMLINK_NOFOLLOW)
	case unix.SYS_FREMOVEXATTR:
		return c.removeAttribute(c.descriptor(), 0)
	}
	return c.carryOutOlder(number)
}

func (c *call) path(i int) name { return name{unix.AT_FDCWD, c.text(i), true} }

func (c *call) descriptor() name { return name{from: int(int32(c.arguments[0]))} }

// at reads a folder and the path after it.
func (c *call) at(i, flags int) name {
	path := c.text(i + 1)
	return name{int(int32(c.arguments[i])), path, path != "" || flags&unix.AT_EMPTY_PATH == 0}
}

func (c *call) atOrDescriptor(flags int) name {
	if c.arguments[1] == 0 {
		return c.descriptor()
	}
	return c.at(0, flags)
}

// read copies the caller's memory, and returns how much of it was there.
func (c *call) read(address uint64, into []byte) int {
	local := []unix.Iovec{{Base: &into[0], Len: uint64(len(into))}}
	length, _ := unix.ProcessVMReadv(int(c.thread), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
	return max(length, 0)
}

func (c *call) bytes(i int, length uint64) []byte {
	content := make([]byte, length)
	if length > 0 && c.read(c.arguments[i], content) < len(content) {
		c.fault = cmp.Or(c.fault, error(unix.EFAULT))
	}
	return content
}

func (c *call) text(i int) string {
	fault := unix.EFAULT
	for _, size := range []int{256, unix.PathMax} { // most are short
		buffer := make([]byte, size)
		length := c.read(c.arguments[i], buffer)
		if end := bytes.IndexByte(buffer[:length], 0); end >= 0 {
			return string(buffer[:end])
		}
		if length == unix.PathMax {
			fault = unix.ENAMETOOLONG
		}
	}
	c.fault = cmp.Or(c.fault, error(fault))
	return ""
}

// times reads two times, of seconds and a fraction in the given number of nanoseconds, or of
// seconds alone if that is zero. None means now.
func (c *call) times(i int, fraction int64) []unix.Timespec {
	if c.arguments[i] == 0 {
		return []unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
	}
	size := uint64(8 + 8*min(fraction, 1))
	content, times := c.bytes(i, 2*size), make([]unix.Timespec, 2)
	for i := range times {
		one := content[uint64(i)*size:][:size]
		times[i] = unix.Timespec{Sec: int64(binary.NativeEndian.Uint64(one)), Nsec: fraction * int64(binary.NativeEndian.Uint64(one[size-8:]))}
	}
	return times
}

func (c *call) status() string { return readStatus(fmt.Sprintf("/proc/%d", c.thread)) }

// takeUmask makes what this thread creates get the mode that the caller's own would.
func (c *call) takeUmask() {
	mask, err := strconv.ParseInt(field(c.status(), "Umask"), 8, 0)
	if err != nil {
		mask = 0o077
	}
	unix.Umask(int(mask))
}

// hold closes fd when the call is over.
func (c *call) hold(fd int) int {
	c.held = append(c.held, fd)
	return fd
}

func (c *call) release() {
	for _, fd := range c.held {
		unix.Close(fd)
	}
}
