package cage

import (
	"encoding/binary"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These calls reach into the calling process, and change no file.

// restartAfterHandler lets a handler for SIGCHLD be set, but as one after which calls go on.
// Until the recorder has taken a call up, a signal can fail it, and dash does not expect that of
// fork: a script with a background job would end in "Cannot fork".
func (c *call) restartAfterHandler() error {
	const flagsOffset, restart = 8, 0x10000000 // in the kernel's struct sigaction
	memory, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", c.thread), os.O_RDWR, 0)
	if err != nil {
		return errGoAhead
	}
	defer memory.Close()
	flags, address := make([]byte, 8), int64(c.arguments[1]+flagsOffset)
	if _, err := memory.ReadAt(flags, address); err == nil && c.stillWaiting() == nil {
		binary.NativeEndian.PutUint64(flags, binary.NativeEndian.Uint64(flags)|restart)
		memory.WriteAt(flags, address)
	}
	return errGoAhead
}

// bind gives an address to any socket but one of a Unix pair, for which that would make a file.
// It binds its own copy, since another thread could swap what the descriptor stands for.
func (c *call) bind(fd, length int) error {
	if length <= 0 || length > unix.SizeofSockaddrAny+16 {
		return unix.EINVAL
	}
	address := c.bytes(1, uint64(length))
	process, err := unix.PidfdOpen(amount(c.status(), "Tgid"), 0)
	if err != nil {
		return err
	}
	socket, err := unix.PidfdGetfd(c.hold(process), fd, 0)
	if err != nil {
		return err
	}
	domain, err := unix.GetsockoptInt(c.hold(socket), unix.SOL_SOCKET, unix.SO_DOMAIN)
	if err = c.settle(err, false); err != nil {
		return err
	} else if domain == unix.AF_UNIX {
		return unix.EPERM
	}
	if _, _, errno := unix.Syscall(unix.SYS_BIND, uintptr(socket), uintptr(unsafe.Pointer(&address[0])), uintptr(length)); errno != 0 {
		return errno
	}
	return nil
}

// dropNetworkPowers keeps this thread from lending root's ports and netlink groups through bind.
func dropNetworkPowers() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	held[0].Effective &^= 1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_NET_ADMIN | 1<<unix.CAP_NET_RAW
	held[1].Effective &^= 1 << (unix.CAP_AUDIT_READ - 32)
	return unix.Capset(&header, &held[0])
}
