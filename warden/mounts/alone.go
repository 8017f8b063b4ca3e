package mounts

import (
	"sync"

	"golang.org/x/sys/unix"
)

// alone remembers the mounts that are the only one of their filesystem.
var alone struct {
	sync.Mutex
	// news is the table's file, which polls as urgent once after each change. Go's own poller would take that news.
	news []unix.PollFd
	ids  map[uint64]bool
}

// Alone reports whether a mount is the only one of its filesystem, so that no other path leads to its
// files. It reads the table only after a change. In doubt it says no.
func Alone(id uint64) bool {
	alone.Lock()
	defer alone.Unlock()
	if alone.news == nil {
		fd, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return false
		}
		alone.news = []unix.PollFd{{Fd: int32(fd), Events: unix.POLLPRI}}
	}
	if changed, _ := unix.Poll(alone.news, 0); changed != 0 || len(alone.ids) == 0 {
		table, _ := Table("self")
		alone.ids = map[uint64]bool{}
		for _, same := range ByFilesystem(table) {
			alone.ids[same[0].ID] = len(same) == 1
		}
	}
	return alone.ids[id]
}
