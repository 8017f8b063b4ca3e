package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Trace runs a command, and holds it just before each change that it makes to a file, until before
// returns. That is given the process, and the file if the change is a write.
func Trace(command *exec.Cmd, before func(process int, written string)) (unix.WaitStatus, error) {
	runtime.LockOSThread() // a tracer is one thread
	defer runtime.UnlockOSThread()
	command.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := command.Start(); err != nil {
		return 0, err
	}
	defer command.Process.Release()
	for process := command.Process.Pid; ; {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-process, &status, unix.WALL, nil)
		signal := status.StopSignal()
		switch {
		case err == unix.EINTR:
			continue
		case err != nil, !status.Stopped() && thread == process:
			return status, err
		case signal == unix.SIGTRAP|0x80:
			if written, changes := aboutToChange(thread); changes {
				before(process, written)
			}
		case signal == unix.SIGTRAP:
			unix.PtraceSetOptions(thread, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_EXITKILL)
		}
		if signal&^0x80 == unix.SIGTRAP || signal == unix.SIGSTOP {
			signal = 0 // the tracing's own
		}
		unix.PtraceSyscall(thread, int(signal))
	}
}

var changingCalls = []uint64{unix.SYS_PWRITE64, unix.SYS_COPY_FILE_RANGE, unix.SYS_FTRUNCATE, unix.SYS_TRUNCATE, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2,
	unix.SYS_LINKAT, unix.SYS_SYMLINKAT, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT, unix.SYS_FCHMODAT, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT}

// aboutToChange reports whether a traced thread has stopped on its way into a call that alters a file.
func aboutToChange(thread int) (written string, changes bool) {
	var call struct {
		stage     uint8
		_         [2]uint64
		number    uint64
		arguments [6]uint64
	}
	unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	if call.stage != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return "", false
	} else if call.number == unix.SYS_WRITE {
		written, _ = os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, call.arguments[0]))
		return written, strings.HasPrefix(written, "/")
	}
	return "", slices.Contains(changingCalls, call.number) || call.number == unix.SYS_OPENAT && call.arguments[2]&unix.O_ACCMODE != unix.O_RDONLY
}
