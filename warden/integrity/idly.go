package integrity

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// Idly does work on a thread that gets the processor and the disk when nothing else wants them.
func Idly(work func()) {
	const byThread, idleClass = 1, 3 << 13 // IOPRIO_WHO_PROCESS and IOPRIO_CLASS_IDLE
	done := make(chan struct{})
	go func() {
		defer close(done)
		// Never unlocked, so that the thread ends with its priority. The first thread cannot end.
		if runtime.LockOSThread(); unix.Gettid() == unix.Getpid() {
			defer runtime.UnlockOSThread()
			Idly(work)
			return
		}
		unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), 19)
		unix.Syscall(unix.SYS_IOPRIO_SET, byThread, 0, idleClass)
		work()
	}()
	<-done
}
