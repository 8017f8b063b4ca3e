package cage

import (
	"cmp"
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The kernel's struct seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	notification struct {
		id        uint64
		thread, _ uint32
		call, _   uint32
		_         uint64
		arguments [6]uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
	newDescriptor struct {
		id                        uint64
		flags, source, _, fdFlags uint32
	}
)

func (r *recorder) control(request uintptr, argument unsafe.Pointer) error {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, r.listener.Fd(), request, uintptr(argument)); errno == 0 {
			return nil
		} else if errno != unix.EINTR {
			return errno
		}
	}
}

func (r *recorder) answerNext() {
	c := &call{recorder: r}
	if r.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)) != nil {
		return // its caller was killed
	}
	defer c.release()
	if r.stopped.Load() == nil {
		c.reply(c.carryOut())
	}
}

// Two outcomes of a call that are not errors.
var (
	errAnswered = errors.New("the call has had its answer, or will")
	errGoAhead  = errors.New("the kernel is to carry the call out")
)

// reply gives no answer to a call that stops the chore, so that its caller takes no further step.
func (c *call) reply(outcome error) {
	answer := response{id: c.id}
	if errno, failed := outcome.(unix.Errno); failed {
		answer.errno = -int32(errno)
	} else if outcome == errGoAhead {
		answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	} else if outcome != nil {
		if why, ok := outcome.(stopped); ok {
			c.stop(why)
		} else if outcome != errAnswered {
			c.stop(stopped{Unsaved, outcome.Error()})
		}
		return
	}
	c.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
}

// give answers the call with a copy of fd, which it closes.
func (c *call) give(fd, flags int) error {
	defer unix.Close(fd)
	given := newDescriptor{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd), fdFlags: uint32(flags & unix.O_CLOEXEC)}
	return cmp.Or(withoutSignals(func() error { return c.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&given)) }), errAnswered)
}

// withoutSignals shields a locked thread from Go's own signals. The kernel counts an interrupted
// hand-over of a descriptor as answered, though none arrived.
func withoutSignals(act func() error) error {
	var every, before unix.Sigset_t
	every.Val[0] = ^uint64(0)
	unix.PthreadSigmask(unix.SIG_SETMASK, &every, &before)
	defer unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	return act()
}

// stillWaiting makes sure that what was read of the caller was not another's with its number.
func (c *call) stillWaiting() error {
	if c.control(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id)) != nil {
		return unix.ESRCH // the kernel's own answer would pass for a missing file
	}
	return nil
}
