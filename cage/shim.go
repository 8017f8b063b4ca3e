package cage

import (
	"errors"
	"runtime"

	"golang.org/x/sys/unix"
)

// Shim is the body of aromba-cage. It returns only if it fails, or has no program to become.
func Shim(arguments []string) error {
	// Capabilities and filters belong to a thread, and the one that sets them must be the one that execs.
	runtime.LockOSThread()
	switch {
	case len(arguments) == 2 && arguments[0] == "cell":
		return enterCell(arguments[1])
	case len(arguments) == 1 && arguments[0] == "chore":
		return enterCage()
	}
	return errors.New("this program is started by the Warden, not by hand")
}

// keepOnly gives up all capabilities but those in the mask, for good, and ties this process's
// life to its parent's.
func keepOnly(capabilities uint32) error {
	kept := [2]unix.CapUserData{{Effective: capabilities, Permitted: capabilities}}
	return errors.Join(
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &kept[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		// A limit of one byte also stops a dump that the kernel would pipe to a program outside.
		unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{Cur: coreLimit(), Max: coreLimit()}),
		// Last, since a change of user clears it.
		unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0))
}

func coreLimit() uint64 {
	var limit unix.Rlimit
	unix.Getrlimit(unix.RLIMIT_CORE, &limit)
	return min(limit.Max, 1)
}
