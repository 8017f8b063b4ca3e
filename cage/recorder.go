package cage

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A recorder answers the calls that a cage's filter hands over. One goroutine runs it.
type recorder struct {
	Cage
	// From the shim: the filter's listener, the cage's root folder, its first process, and its mount
	// namespace, which is held so that files can be weighed after the last process has gone.
	listener, root, first, namespace *os.File
	// proxy is from the shim too, if the cage has one.
	proxy net.Listener
	// mounts says what may be written, by the id of its mount in the cage.
	mounts map[uint64]area
	hidden map[string]bool
	// overlay is held to see how full a rehearsal's became.
	overlay *os.File

	tally *tally
	// spared counts the files that were in use, and holdsSpared has the folders that stay for what is left in them.
	spared      int
	holdsSpared map[string]bool
	// recent is the last folder that a call started from, since changes come in runs. Its path is
	// trusted until the chore moves anything, or the next census in case another program has.
	recent file
	// tasks is never less than the cage's number of threads.
	tasks int
	// group is the process group that a bare run cannot leave.
	group   int
	stopped atomic.Pointer[stopped]
	waiting sync.WaitGroup
}

type area int

const (
	outside area = iota
	scratch
	touched
)

// stopped, as the error of a call, kills the chore.
type stopped struct {
	Stop
	cause string
}

func (s stopped) Error() string { return string(s.Stop) }

// attach sends the shim its plan, takes over from it, and lets the chore begin.
func (r *recorder) attach(sandbox *sandbox) error {
	hidden, err := r.Hidden()
	if err != nil {
		return err
	}
	p := plan{Command: r.Command, Files: r.Files, Scratch: r.scratch(), Rehearsal: r.Rehearsal, Proxy: r.Proxy != nil, Bare: r.Bare,
		Environment: append([]string{"HOME=" + r.scratch(), "TMPDIR=" + r.scratch()}, r.Environment...)}
	r.hidden = map[string]bool{}
	for _, path := range hidden {
		p.Hidden, r.hidden[path] = append(p.Hidden, []byte(path)), true
	}
	for i, touch := range r.Touches {
		if r.Rehearsal {
			p.Overlays = append(p.Overlays, overlay{lowerLayer(i), touch.Path, touch.Folder})
		}
	}
	slices.SortFunc(p.Overlays, func(a, b overlay) int { return cmp.Compare(a.Path, b.Path) })
	encoded, err := json.Marshal(p)
	if err != nil {
		return err
	}
	sandbox.socket.Write(encoded) // if the shim has gone, its output says why
	if err := r.receiveHandles(sandbox.socket); err != nil {
		return err
	}
	// Since Linux 6.6, chore and recorder can take turns on one core, which is much faster.
	unix.Syscall(unix.SYS_IOCTL, r.listener.Fd(), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	if err := errors.Join(sandbox.tie(), r.findMounts(), dropNetworkPowers()); err != nil {
		return err
	}
	_, err = sandbox.socket.Write([]byte{0})
	return err
}

func (r *recorder) receiveHandles(socket *os.File) (err error) {
	count := 4
	if r.Proxy != nil {
		count++
	}
	control := make([]byte, unix.CmsgSpace(4*count))
	_, length, _, _, _ := unix.Recvmsg(int(socket.Fd()), []byte{0}, control, unix.MSG_CMSG_CLOEXEC)
	if messages, _ := unix.ParseSocketControlMessage(control[:length]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == count {
			for i, file := range []**os.File{&r.listener, &r.root, &r.first, &r.namespace} {
				*file = os.NewFile(uintptr(fds[i]), "cage")
			}
			if r.Proxy != nil {
				r.proxy, err = adoptProxy(fds[4])
			}
			return err
		}
	}
	return errors.New("bubblewrap ended early")
}

// findMounts also makes sure that each place in the cage is the one that was opened for it.
func (r *recorder) findMounts() error {
	if r.Bare {
		return nil
	}
	folder, err := r.inCage(r.scratch())
	if err != nil {
		return err
	}
	defer folder.close()
	r.mounts = map[uint64]area{folder.stat.Mnt_id: scratch}
	for _, place := range slices.Concat(r.Reads, r.Touches) {
		inside, err := r.inCage(place.Path)
		if err != nil {
			return fmt.Errorf("%s: %w", place.Path, err)
		}
		defer inside.close()
		opened, err := describe(int(place.Handle.Fd()), "")
		isTouch := slices.Contains(r.Touches, place)
		if err != nil || !sameFile(&opened, &inside.stat) && !(isTouch && r.Rehearsal) {
			return fmt.Errorf("%s was swapped for something else while the cage was being built", place.Path)
		}
		if isTouch {
			r.mounts[inside.stat.Mnt_id] = touched
		}
		if isTouch && r.Rehearsal && r.overlay == nil {
			r.overlay, _ = os.OpenFile(handlePath(inside.fd), unix.O_PATH, 0)
		}
	}
	return nil
}

func (r *recorder) close() {
	r.waiting.Wait()
	r.dropRecent()
	for _, file := range []*os.File{r.listener, r.root, r.first, r.overlay, r.namespace} {
		file.Close()
	}
	if r.proxy != nil {
		r.proxy.Close()
	}
}

// stop kills the first process, and with it the whole PID namespace. The first reason stands.
func (r *recorder) stop(why stopped) {
	r.stopped.CompareAndSwap(nil, &why)
	if process, err := r.first.SyscallConn(); err == nil {
		process.Control(func(fd uintptr) { unix.PidfdSendSignal(int(fd), unix.SIGKILL, nil, 0) })
	}
}

const censusEvery = 100 * time.Millisecond

// serve answers calls until the cage is empty.
func (r *recorder) serve() {
	watched := []unix.PollFd{{Fd: int32(r.listener.Fd()), Events: unix.POLLIN}, {Fd: int32(r.first.Fd()), Events: unix.POLLIN}}
	nextCensus, nextSecond := time.Now().Add(censusEvery), time.Now().Add(time.Second)
	for watched[1].Revents == 0 {
		if ready, _ := unix.Poll(watched, int(censusEvery.Milliseconds())); ready > 0 && watched[0].Revents&unix.POLLIN != 0 {
			r.answerNext()
		} else if watched[0].Revents&unix.POLLHUP != 0 {
			watched[0].Fd = -1 // no caller is left
		}
		if now := time.Now(); now.After(nextCensus) {
			r.census()
			r.dropRecent()
			nextCensus = time.Now().Add(censusEvery)
			if now.After(nextSecond) {
				r.weigh()
				nextSecond = time.Now().Add(time.Second)
				if r.Tick != nil {
					r.Tick(r.tally.files)
				}
			}
		}
	}
}

func (r *recorder) report(status int) Report {
	report := Report{Status: status, Spared: r.spared}
	r.weigh()
	if why := r.stopped.Load(); why != nil {
		report.Stopped, report.Cause = why.Stop, why.cause
	}
	report.Changes = r.tally.sum()
	var room unix.Statfs_t
	report.OverlayFull = r.overlay != nil && unix.Fstatfs(int(r.overlay.Fd()), &room) == nil && (room.Bavail < 16 || room.Ffree == 0)
	return report
}
