package seccomp

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// ConfineWorker leaves every thread of this process only the calls that the Worker needs.
// It can then start no program, trace or signal no process, and open no socket but a Unix one.
func ConfineWorker() error {
	_, err := load(compile(workerRules(uint32(os.Getpid())), refuse), unix.SECCOMP_FILTER_FLAG_TSYNC|unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH)
	return err
}

// detectorRules are none, but under the race detector.
var detectorRules []rule

func workerRules(self uint32) []rule {
	return slices.Concat(detectorRules,
		// Go's runtime.
		all(allow, unix.SYS_FUTEX, unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_CLOCK_GETTIME, unix.SYS_GETTIMEOFDAY,
			unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_GETRANDOM, unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
			unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL,
			unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT, unix.SYS_EVENTFD2, unix.SYS_PIPE2,
			unix.SYS_GETPID, unix.SYS_GETTID, unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID, unix.SYS_GETEGID, unix.SYS_UNAME),
		// Memory, and the snapshots of modules.
		all(allow, unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE, unix.SYS_MINCORE, unix.SYS_MEMFD_CREATE),
		// Files.
		all(allow, unix.SYS_OPENAT, unix.SYS_CLOSE, unix.SYS_READ, unix.SYS_WRITE, unix.SYS_READV, unix.SYS_WRITEV,
			unix.SYS_PREAD64, unix.SYS_PWRITE64, unix.SYS_LSEEK, unix.SYS_FLOCK, unix.SYS_FSYNC, unix.SYS_FDATASYNC,
			unix.SYS_FTRUNCATE, unix.SYS_FALLOCATE, unix.SYS_FSTAT, unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_FACCESSAT,
			unix.SYS_GETDENTS64, unix.SYS_GETCWD, unix.SYS_READLINKAT, unix.SYS_MKDIRAT, unix.SYS_UNLINKAT,
			unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_FCHMOD, unix.SYS_UTIMENSAT),
		all(allow, olderWorkerCalls...),
		// Unix sockets.
		all(allow, unix.SYS_CONNECT, unix.SYS_ACCEPT4, unix.SYS_SHUTDOWN,
			unix.SYS_GETSOCKNAME, unix.SYS_GETPEERNAME, unix.SYS_GETSOCKOPT, unix.SYS_SETSOCKOPT),
		[]rule{
			// The owner of a descriptor gets signals, so it could be used to signal another process.
			{unix.SYS_FCNTL, []test{equals(1, unix.F_SETOWN)}, refuse},
			{unix.SYS_FCNTL, []test{equals(1, unix.F_SETOWN_EX)}, refuse},
			{unix.SYS_FCNTL, nil, allow},
			{unix.SYS_SOCKET, []test{equals(0, unix.AF_UNIX)}, allow},
			{unix.SYS_CLONE, []test{{0, unix.CLONE_THREAD, unix.CLONE_THREAD}}, allow},
			{unix.SYS_TGKILL, []test{equals(0, self)}, allow},
		})
}
