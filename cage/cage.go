// Package cage starts programs with less of the machine than their parent has. A [Cell] holds the
// Worker. A [Cage] holds a chore, and records what it changes.
//
// Go cannot run code between fork and exec, so each start goes through a shim, aromba-cage, which
// arranges the new process and then becomes the program.
//
// A chore's own calls change no file. Its seccomp filter hands each such call to the recorder,
// which finds the file through the cage's mounts, judges and counts the change, has the original
// saved, and then makes the change itself, on the handle that it judged. So the mounts bound what
// can change, and nothing can change unrecorded, however the chore races.
//
//   - bubblewrap.go and shim_cage.go: what a chore sees
//   - proxy.go: its one way out, if it has no network
//   - recorder.go: the loop that answers its calls, and watches its limits
//   - answers.go: how the kernel hands a call over, and takes its answer
//   - calls.go and resolve.go: what a call asks, and which file it means
//   - changes.go, attributes.go, moves.go and process.go: doing it
//   - spare.go: what a cleanup must leave
//   - bare.go: a run without namespaces
//   - tally.go: the count of what changed
package cage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A Cage is everything about one run of a script.
type Cage struct {
	Shim        string
	Command     []string
	Environment []string
	// Files appear, read-only, in [FilesFolder].
	Files  map[string][]byte
	Output io.Writer
	// Errors, if set, takes standard error, which otherwise joins the Output.
	Errors io.Writer

	// Touches are writable and Reads are not. No place may lie within another of its kind on the
	// same filesystem.
	Touches, Reads []Place
	// Veiled are parts of the system folders that look empty, but for any places inside them.
	Veiled []string
	// Hidden returns the paths to cover up. It is called while the cage is being built.
	Hidden func() ([]string, error)
	// Protected reports the paths that may not be written even inside the Touches.
	Protected func(path string, folder bool) bool
	// InUse, if set, makes the run a cleanup. It is given a handle on each file that is about to be
	// removed, and says whether to leave it.
	InUse func(handle int) bool
	// Network shares the machine's. Without it, a cage has a loopback of its own and nothing else.
	Network bool
	// Proxy, if set, serves [ProxyAddress] on that loopback. Its context ends with the cage's last
	// process, and the run waits for it to return.
	Proxy func(context.Context, net.Listener)

	// Bare does without namespaces. The command then sees the whole machine, and is given no Files
	// and no scratch folder. It has no sockets, and all that it can change is to remove a file in
	// its Touches.
	Bare bool

	Limits Limits
	// A Rehearsal changes only a throwaway overlay.
	Rehearsal bool
	// Keeper, if set, saves what is about to change.
	Keeper Keeper
	// Tick, if set, is called each second with the number of files changed so far.
	Tick func(files int)
}

// FilesFolder is where a cage's Files appear.
const FilesFolder = "/.chore"

// Limits stop a run that reaches them.
type Limits struct {
	Time  time.Duration
	Files int
	Bytes int64
}

// The limits that every cage has.
const (
	MaxProcesses = 256
	MaxMemory    = 1 << 30
	MaxOutput    = 16 << 20
	// ScratchSize is the size of a chore's private folder, and OverlaySize of what a rehearsal can write.
	ScratchSize = 256 << 20
	OverlaySize = 256 << 20
)

// A Keeper is told of each change before it is made. A method that is given the change makes it,
// unless it reaches the same end by itself. A bare [unix.Errno] is passed on to the chore, and
// any other error stops the run.
type Keeper interface {
	Create(entry Entry, change func() error) error
	Remove(entry Entry, change func() error) error
	// Move replaces what is at to, if its Inode is set, or else swaps the two if exchange is.
	Move(from, to Entry, exchange bool, change func() error) error
	// Edit comes before a file is opened for writing, and Adjust before its attributes change.
	Edit(Entry) error
	Adjust(Entry) error
}

// An Entry is a path with no links in it, and what the recorder found there.
type Entry struct {
	Path string
	// Inode is zero if nothing is there yet. Parent is zero if the folder was not looked at.
	Inode, Parent uint64
	Folder        bool
	// Mount is the id of the mount through which the chore reaches it.
	Mount uint64
}

// A Report says how a run ended, and what it changed.
type Report struct {
	Status  int
	Stopped Stop
	// Cause is the path of a Violation, or why the original was Unsaved.
	Cause   string
	Changes Changes
	// Spared counts the files that a cleanup left because they were in use.
	Spared int
	// OverlayFull is set when a rehearsal ran out of room, so that its script saw a full disk.
	OverlayFull bool
}

// A Stop is why a chore was killed.
type Stop string

const (
	Violation        Stop = "violation"
	TooManyFiles     Stop = "files"
	TooManyBytes     Stop = "bytes"
	TooLong          Stop = "time"
	TooMuchMemory    Stop = "memory"
	TooManyProcesses Stop = "processes"
	TooMuchOutput    Stop = "output"
	Unsaved          Stop = "unsaved"
	Cancelled        Stop = "cancelled"
)

// A Place is a file or folder of the machine, held by a handle from which it is mounted.
type Place struct {
	Path   string
	Folder bool
	Handle *os.File
	// parent is held for a file, since an overlay can only be laid over a folder.
	parent *os.File
}

// ErrLink is the error for a path that has a link in it.
var ErrLink error = unix.ELOOP

// Open opens a place without following any link.
func Open(path string) (Place, error) {
	parent, err := openPlain(unix.AT_FDCWD, filepath.Dir(path))
	if err != nil {
		return Place{}, err
	}
	place := Place{Path: path, parent: parent}
	var info os.FileInfo
	if place.Handle, err = openPlain(int(parent.Fd()), filepath.Base(path)); err == nil {
		info, err = place.Handle.Stat()
	}
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		err = errors.New("it is neither a file nor a folder")
	}
	if err != nil {
		place.Close()
		return Place{}, err
	}
	place.Folder = info.IsDir()
	return place, nil
}

func openPlain(folder int, path string) (*os.File, error) {
	fd, err := unix.Openat2(folder, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func (p Place) Close() {
	p.Handle.Close()
	p.parent.Close()
}

// Run runs the command, and returns once no process of it is left. An error means that it did not start.
func (c Cage) Run(ctx context.Context) (report Report, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		// The recorder's thread has a umask and capabilities of its own, so it is never reused.
		runtime.LockOSThread()
		if err = unix.Unshare(unix.CLONE_FS); err == nil {
			report, err = c.run(ctx)
		}
	}()
	<-done
	return report, err
}

func (c Cage) run(ctx context.Context) (Report, error) {
	sandbox, err := c.start()
	if err != nil {
		return Report{}, err
	}
	defer sandbox.close()
	r := &recorder{Cage: c, tally: newTally(c.Limits), holdsSpared: map[string]bool{}, group: sandbox.command.Process.Pid}
	defer r.close()
	building := context.AfterFunc(ctx, sandbox.kill)
	err = r.attach(sandbox)
	building()
	if err != nil {
		sandbox.kill()
		said, _ := io.ReadAll(io.LimitReader(cmp.Or(sandbox.errors, sandbox.output), 1024))
		sandbox.wait()
		return Report{}, fmt.Errorf("the cage could not be built, so nothing ran: %s", strings.TrimSpace(fmt.Sprintf("%v. %s", err, said)))
	}

	ctx, cancel := context.WithTimeoutCause(ctx, c.Limits.Time, stopped{Stop: TooLong})
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if why, ok := context.Cause(ctx).(stopped); ok {
			r.stop(why)
		}
		r.stop(stopped{Stop: Cancelled})
	})()
	var beside sync.WaitGroup
	beside.Go(func() { r.relay(c.Output, sandbox.output) })
	if c.Errors != nil {
		beside.Go(func() { r.relay(c.Errors, sandbox.errors) })
	}
	inhabited, emptied := context.WithCancel(ctx)
	if c.Proxy != nil {
		beside.Go(func() { c.Proxy(inhabited, r.proxy) })
	}
	r.serve()
	if c.Bare {
		unix.Kill(-r.group, unix.SIGKILL)
	}
	status := sandbox.wait()
	emptied()
	beside.Wait()
	return r.report(status), nil
}

func (r *recorder) relay(to io.Writer, from *os.File) {
	if length, _ := io.Copy(to, io.LimitReader(from, MaxOutput)); length == MaxOutput {
		r.stop(stopped{Stop: TooMuchOutput})
	}
}
