package undo

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// writers finds the files that another program writes to while the run has them, such as a log
// that the chore empties. Putting the original back would lose what that program wrote.
//
// The kernel says through which mount each write came, and only the chore writes through the
// cage's. It says so only to root: an ordinary user finds just the programs that keep a file open.
type writers struct {
	path    string
	events  int // zero if there is no watch
	watched map[onDevice]watched
}

type onDevice struct{ device, inode uint64 }

type watched struct {
	id
	mount uint64
}

func (w *writers) watch(h *handle, file id, mount uint64) (watching bool) {
	if w.watched == nil {
		w.watched = map[onDevice]watched{}
		if fd, err := unix.FanotifyInit(unix.FAN_CLOEXEC|unix.FAN_NONBLOCK|unix.FAN_UNLIMITED_QUEUE|unix.FAN_UNLIMITED_MARKS,
			unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC); err == nil {
			w.events = fd
		}
	}
	if w.events != 0 && unix.FanotifyMark(w.events, unix.FAN_MARK_ADD, unix.FAN_MODIFY, unix.AT_FDCWD, h.path()) == nil {
		w.watched[onDevice{h.stat.Dev, h.stat.Ino}] = watched{file, mount}
		return true
	}
	return false
}

// collect adds the files that others have written to the run's list of them. It stops after a while
// if writes keep coming.
func (w *writers) collect(patience time.Duration) {
	var events [128]unix.FanotifyEventMetadata
	for start := time.Now(); w.events != 0 && time.Since(start) < patience; {
		length, _ := unix.Read(w.events, unsafe.Slice((*byte)(unsafe.Pointer(&events)), unsafe.Sizeof(events)))
		count := max(length, 0) / int(unsafe.Sizeof(events[0]))
		for _, event := range events[:count] {
			var stat unix.Statx_t
			unix.Statx(int(event.Fd), "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_MNT_ID, &stat)
			unix.Close(int(event.Fd))
			key := onDevice{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino}
			if file, ok := w.watched[key]; ok && stat.Mnt_id != file.mount {
				w.add(file.id)
				delete(w.watched, key)
			}
		}
		if count < len(events) {
			break
		}
	}
}

func (w *writers) add(file id) {
	if list, err := os.OpenFile(w.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		list.Write(appendLine(nil, file))
		list.Close()
	}
}

// shared returns the files that others wrote to during a run.
func (s *Store) shared(run *Run) map[id]bool {
	shared := map[id]bool{}
	if list, err := os.Open(s.file(run.Number, sharedFile)); err == nil {
		defer list.Close()
		eachValue(list, 0, func(file id) error { shared[file] = true; return nil })
	}
	return shared
}

func (w *writers) close() {
	w.collect(10 * time.Second)
	if w.events != 0 {
		go unix.Close(w.events) // the kernel takes tens of milliseconds over it
	}
}
