package seccomp

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed/corpus"
)

// attempts makes each call in a way that harms nothing if it is let through. The other process is
// the test that started this one, and signal 0 only asks whether a signal could be sent.
func attempts(other uintptr) map[string]syscall.Errno {
	call := func(number, first, second, third uintptr) syscall.Errno {
		_, _, errno := syscall.RawSyscall6(number, first, second, third, 0, 0, 0)
		return errno
	}
	absent := []byte("/absent/program\x00")
	_, _, execve := syscall.RawSyscall(unix.SYS_EXECVE, uintptr(unsafe.Pointer(&absent[0])), 0, 0)
	_, _, execveat := syscall.RawSyscall6(unix.SYS_EXECVEAT, 0, uintptr(unsafe.Pointer(&absent[0])), 0, 0, 0, 0)
	errnos := map[string]syscall.Errno{
		"execve":         execve,
		"execveat":       execveat,
		"clone":          forkAndExit(unix.SYS_CLONE),
		"clone3":         call(unix.SYS_CLONE3, 0, 0, 0),
		"ptrace":         call(unix.SYS_PTRACE, unix.PTRACE_CONT, other, 0),
		"kill":           call(unix.SYS_KILL, other, 0, 0),
		"tkill":          call(unix.SYS_TKILL, other, 0, 0),
		"tgkill":         call(unix.SYS_TGKILL, other, other, 0),
		"pidfd_open":     call(unix.SYS_PIDFD_OPEN, other, 0, 0),
		"AF_INET":        call(unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM, 0),
		"AF_INET6":       call(unix.SYS_SOCKET, unix.AF_INET6, unix.SOCK_DGRAM, 0),
		"AF_NETLINK":     call(unix.SYS_SOCKET, unix.AF_NETLINK, unix.SOCK_RAW, 0),
		"AF_PACKET":      call(unix.SYS_SOCKET, unix.AF_PACKET, unix.SOCK_RAW, 0),
		"io_uring_setup": call(unix.SYS_IO_URING_SETUP, 1, 0, 0),
		"io_uring_enter": call(unix.SYS_IO_URING_ENTER, ^uintptr(0), 0, 0),
		"x32":            call(x32Calls|unix.SYS_GETPID, 0, 0, 0),
		ownSocket:        call(unix.SYS_SOCKET, unix.AF_UNIX, unix.SOCK_STREAM, 0),
		ownSignal:        call(unix.SYS_TGKILL, uintptr(os.Getpid()), uintptr(unix.Gettid()), 0),
	}
	if runtime.GOARCH == "amd64" {
		const fork = 57
		errnos["fork"] = forkAndExit(fork)
	}
	return errnos
}

// The two attempts that must get through.
const ownSocket, ownSignal = "AF_UNIX", "tgkill of itself"

// forkAndExit must not enter Go's runtime in the child, which has none of its threads.
//
//go:nosplit
//go:norace
func forkAndExit(number uintptr) syscall.Errno {
	child, _, errno := syscall.RawSyscall6(number, uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if errno == 0 && child == 0 {
		syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
	}
	return errno
}

const attemptsMode = "AROMBA_TEST_WORKER_FILTER"

// reportAttempts prints what came of the attempts on three threads: one that is older than the
// filter, the one that loaded it, and one that is newer.
func reportAttempts(t *testing.T, confined bool) {
	other, results := uintptr(os.Getppid()), make(chan map[string]syscall.Errno, 3)
	begun, loaded := make(chan struct{}), make(chan struct{})
	onOwnThread := func() {
		go func() {
			runtime.LockOSThread()
			begun <- struct{}{}
			<-loaded
			results <- attempts(other)
		}()
		<-begun
	}
	runtime.LockOSThread()
	onOwnThread()
	if confined {
		if err := ConfineWorker(); err != nil {
			t.Fatal(err)
		}
	}
	onOwnThread()
	close(loaded)
	results <- attempts(other)
	json.NewEncoder(os.Stdout).Encode([]any{<-results, <-results, <-results})
	syscall.Exit(0)
}

func TestConfineWorker(t *testing.T) {
	if mode := os.Getenv(attemptsMode); mode != "" {
		reportAttempts(t, mode == "confined")
	}
	run := func(mode string) (threads [3]map[string]syscall.Errno) {
		command := exec.Command(os.Args[0], "-test.run=^TestConfineWorker$")
		command.Env, command.Stderr = append(os.Environ(), attemptsMode+"="+mode), os.Stderr
		output, err := command.Output()
		if err := errors.Join(err, json.Unmarshal(output, &threads)); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return threads
	}
	confined := run("confined")
	for name, free := range run("free")[0] {
		t.Run(name, func(t *testing.T) {
			want := unix.EPERM
			if name == ownSocket || name == ownSignal {
				want = 0
			} else if name == "clone3" && detectorRules != nil {
				want = unix.ENOSYS
			}
			for thread, errnos := range confined {
				if errnos[name] != want {
					t.Errorf("on thread %d: got %q, want %q", thread, errnos[name], want)
				}
			}
			if free == unix.EPERM {
				corpus.Lacks(t, "this machine refuses the call even without the filter")
			}
		})
	}
}
