package chore

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"aromba/cage"
	"aromba/internal/testbed"
)

func TestRefusedCalls(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		listener, err := net.Listen("unix", y.path("shown/socket"))
		testbed.Must(t, err)
		defer listener.Close()
		defer y.unchanged("work")()
		y.succeed(python(fmt.Sprintf(`
import fcntl, socket
refused(errno.EPERM, lambda: socket.socket(socket.AF_UNIX).connect("../shown/socket"))
for kind in socket.SOCK_DGRAM, socket.SOCK_RAW:
    refused(errno.EPERM, socket.socketpair, socket.AF_UNIX, kind)
for kind in socket.SOCK_STREAM, socket.SOCK_SEQPACKET:
    one, other = socket.socketpair(socket.AF_UNIX, kind)
    refused(errno.EPERM, one.bind, "uncounted")
refused(errno.EPERM, raw, %d, 1, ctypes.create_string_buffer(120)) # io_uring_setup
refused(errno.EPERM, raw, %d, 0x10000000) # unshare a user namespace
refused(errno.ENOSYS, raw, %d, -100, b"file", bytes([1]) + bytes(23), 24) # openat2
refused(errno.ENOTTY, fcntl.ioctl, os.open("file", os.O_RDONLY), %d, bytes(8)) # chattr`,
			unix.SYS_IO_URING_SETUP, unix.SYS_UNSHARE, unix.SYS_OPENAT2, unix.FS_IOC_SETFLAGS)))
	})
}

func TestRefusedCallsOfOtherArchitectures(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the machine code is amd64's")
	}
	y := newYard(t, "/var/tmp")
	y.succeed(python("refused(errno.EPERM, raw, 0x40000000 + 39) # getpid of x32"))
	outcome := y.run(python(`
import mmap
code = mmap.mmap(-1, 4096, prot=7)
code.write(bytes.fromhex("b814000000 cd80 c3")) # mov eax, getpid; int 0x80; ret
assert ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(code)))() == -errno.EPERM`))
	// A kernel with no 32-bit calls answers with a fault.
	if !outcome.Clean() && outcome.Status != 128+int(unix.SIGSEGV) {
		t.Errorf("%+v", outcome)
	}
}

// The kernel gives a process no second filter with a listener, so the test takes the first.
func TestNothingRunsWithoutItsFilter(t *testing.T) {
	if !withOwnMounts(t) {
		return
	}
	y := newYard(t, "/var/tmp")
	allowAll := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&allowAll))); errno != 0 {
		t.Fatal(errno)
	}
	defer y.unchanged("work")()
	y.job.Script = []byte("rm " + y.path("work/file"))
	_, err := y.runner.Run(t.Context(), y.job, nil)
	testbed.Has(t, fmt.Sprint(err), "nothing ran", "would not load a seccomp filter")
}

func TestNetwork(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testbed.Must(t, err)
		defer listener.Close()
		for _, network := range []bool{true, false} {
			y.job.Network = &network
			printed := y.succeed(python(fmt.Sprintf(`
import socket
print(socket.socket().connect_ex(("127.0.0.1", %d)) == 0)
own = socket.create_server(("127.0.0.1", 0))
socket.create_connection(own.getsockname())
assert socket.if_nameindex()`, listener.Addr().(*net.TCPAddr).Port)))
			if reached := printed == "True"; reached != (network && !y.rehearsal) {
				t.Errorf("with network: %v, reaching the listener gave %s", network, printed)
			}
		}
	})
}

// The recorder binds for the chore, and must not do so with root's rights.
func TestNoPrivilegedPort(t *testing.T) {
	testbed.NeedRoot(t)
	y := newYard(t, "/var/tmp")
	y.job.Network = new(false)
	y.succeed(python("import socket\nrefused(errno.EACCES, socket.socket().bind, ('127.0.0.1', 80))"))
}

func TestNothingStray(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		// This one is not closed on exec, as if a library had left it so.
		stray, err := unix.Open(y.path("beside"), unix.O_RDONLY, 0)
		testbed.Must(t, err)
		defer unix.Close(stray)
		ipc, _ := os.Readlink("/proc/self/ns/ipc")
		capabilities := map[bool]int{true: 1 << unix.CAP_DAC_OVERRIDE}[os.Geteuid() == 0]
		y.succeed(python(fmt.Sprintf(`
descriptors = os.listdir("/proc/self/fd")
assert descriptors == ["0", "1", "2", "3"], descriptors # the last is the listing's own
status = dict(line.split(":") for line in open("/proc/self/status"))
for field, want in dict(CapPrm=%[1]d, CapEff=%[1]d, CapBnd=%[1]d, CapInh=0, CapAmb=0, NoNewPrivs=1, Seccomp=2).items():
    assert int(status[field], 16) == want, (field, status[field])
assert len([name for name in os.listdir("/proc") if "self" not in name]) <= 3, os.listdir("/proc")
assert not any(files for _, _, files in os.walk("/.lower")) and not os.path.exists("/.stage")
for place in ".", "../shown", "/usr", "/tmp":
    assert os.statvfs(place).f_flag & os.ST_NOSUID and os.statvfs(place).f_flag & os.ST_NODEV, place
for place in "../shown", "/usr", "/etc", "/":
    assert os.statvfs(place).f_flag & os.ST_RDONLY, place
assert os.readlink("/proc/self/ns/ipc") != %[2]q, "it shares our IPC namespace"`, capabilities, ipc)))
	})
}

func (y *yard) isStopped(script string, want cage.Stop) Outcome {
	y.t.Helper()
	outcome := y.run(script)
	if outcome.Stopped != want {
		y.t.Errorf("%s\nwant it stopped for %s, but it %s: %q", script, want, outcome.Failure(y.job), outcome.Output)
	}
	return outcome
}

// It passes cage.MaxProcesses.
func TestEdgesTooManyProcesses(t *testing.T) {
	y := newYard(t, "/var/tmp")
	y.isStopped("for i in $(seq 400); do sleep 100 & done", cage.TooManyProcesses)
	y.isStopped(python("import threading, time\nthreading.stack_size(1 << 18)\nfor _ in range(400): threading.Thread(target=time.sleep, args=[100], daemon=True).start()"), cage.TooManyProcesses)
	// Only those that are alive count, even if the script's first process reaps none.
	y.succeed(`exec timeout 60 sh -c 'for i in $(seq 400); do (true &); done'`)
}

func TestTooMuchMemory(t *testing.T) {
	t.Parallel()
	newYard(t, "/var/tmp").isStopped(python(fmt.Sprintf("import time\nheld = b'x' * %d\ntime.sleep(100)", cage.MaxMemory+1<<20)), cage.TooMuchMemory)
}

// It passes cage.MaxOutput too, and a shorter time in place of manifests.DefaultTimeout.
func TestEdgesOfACage(t *testing.T) {
	bothWays(t, "", func(t *testing.T, y *yard) {
		y.isStopped("yes $(seq 200)", cage.TooMuchOutput)
		testbed.Has(t, y.succeed(fmt.Sprintf("fallocate -l %d /tmp/big 2>&1 || true", cage.ScratchSize+1<<20)), "No space left")
		y.job.Timeout = 50 * time.Millisecond
		y.isStopped("trap '' TERM; sleep 100", cage.TooLong)
	})
}

func TestTheChangePastTheCapNeverHappens(t *testing.T) {
	y := newYard(t, "/var/tmp")
	y.job.MaxFiles = 20
	outcome := y.isStopped("for job in a b c; do for i in $(seq 20); do echo > empty/$job$i; done & done; wait", cage.TooManyFiles)
	if made, _ := os.ReadDir(y.path("work/empty")); len(made) != 20 || outcome.Changes.Files != 20 {
		t.Errorf("it made %d files, and counted %d", len(made), outcome.Changes.Files)
	}
}

// A lock is free only once every process that shares it has gone.
func TestLeftBehind(t *testing.T) {
	for name, ending := range map[string]string{"ended": "", "stopped": "echo > ../beside/file"} {
		bothWays(t, name, func(t *testing.T, y *yard) {
			outcome := y.run("exec 3< ../shown/file; flock 3 && echo locked; setsid nohup sleep 100 > /dev/null 2>&1 &\n" + ending)
			testbed.Has(t, strings.Join(outcome.Output, "\n"), "locked")
			file, err := os.Open(y.path("shown/file"))
			testbed.Must(t, err, unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), file.Close())
		})
	}
}
