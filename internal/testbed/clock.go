package testbed

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
)

// A Clock is the wall clock of one bed's programs. The machine's own is never set.
type Clock struct{ secondsAhead *atomic.Int64 }

// readsAhead joins the standard library's time package. Every process maps the same eight bytes.
const readsAhead = `package time

import (
	"sync/atomic"
	"syscall"
	"unsafe"
)

var aheadFile, aheadFileInCell string

var secondsAhead = func() *atomic.Int64 {
	for _, name := range []string{aheadFile, aheadFileInCell} {
		if file, err := syscall.Open(name, syscall.O_RDONLY, 0); err == nil {
			defer syscall.Close(file)
			shared, _ := syscall.Mmap(file, 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
			return (*atomic.Int64)(unsafe.Pointer(&shared[0]))
		}
	}
	panic("this program was built for a test, and cannot find its clock")
}()
`

// OwnClock builds the bed's Warden, Worker and relay anew, altered as by [AlteredWarden], and with a
// wall clock that the test sets. Their steady clock stays true, as when a machine's time is set.
func (b *Bed) OwnClock(added map[string]string, swaps ...Swap) Clock {
	b.t.Helper()
	// The journal's folder is the one that both the Warden and the Worker can read.
	const name = "/clock"
	path := b.Home.Journal() + name
	Must(b.t, os.MkdirAll(b.Home.Journal(), 0o755), os.WriteFile(path, make([]byte, 8), 0o644))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	Must(b.t, err)
	defer file.Close()
	shared, err := unix.Mmap(int(file.Fd()), 0, 8, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	Must(b.t, err)
	b.t.Cleanup(func() { unix.Munmap(shared) })

	root, err := exec.Command("go", "env", "GOROOT").Output()
	Must(b.t, err)
	timePackage := filepath.Join(strings.TrimSpace(string(root)), "src/time")
	sources := map[string]string{timePackage: readsAhead}
	maps.Copy(sources, added)
	const reading = "sec, nsec, mono := runtimeNow()\n"
	Must(b.t, buildAltered(sources, append(swaps, Swap{timePackage + "/time.go", reading, reading + "sec += secondsAhead.Load()\n"}),
		"-ldflags=-s -X time.aheadFile="+path+" -X time.aheadFileInCell="+layout.Installed.Journal()+name,
		"-o", string(b.Release)+"/", "./cmd/aromba-warden", "./cmd/aromba-worker", "./cmd/aromba-relay"))
	return Clock{(*atomic.Int64)(unsafe.Pointer(&shared[0]))}
}

// Set puts the clock so far ahead of the machine's.
func (c Clock) Set(ahead time.Duration) { c.secondsAhead.Store(int64(ahead / time.Second)) }

// Ahead returns what it was last set to.
func (c Clock) Ahead() time.Duration { return time.Duration(c.secondsAhead.Load()) * time.Second }
