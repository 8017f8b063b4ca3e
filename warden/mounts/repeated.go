package mounts

import (
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"aromba/manifests"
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

// ByFilesystem groups mounts, and keeps their order.
func ByFilesystem(table []Mount) map[string][]Mount {
	groups := map[string][]Mount{}
	for _, mount := range table {
		groups[mount.Filesystem] = append(groups[mount.Filesystem], mount)
	}
	return groups
}

// Holding returns the mount that a path with no links in it lies on.
func Holding(table []Mount, path string) (holder Mount) {
	for _, mount := range table {
		if len(mount.Point) >= len(holder.Point) && manifests.Within(path, mount.Point) {
			holder = mount
		}
	}
	return holder
}

var servedElsewhere = strings.Fields("9p afs autofs ceph cifs fuse fuseblk glusterfs lustre nfs nfs4 smb3 virtiofs")

// CanHang reports whether another machine or a program answers for the mount.
func (m Mount) CanHang() bool {
	kind, _, _ := strings.Cut(m.Type, ".")
	return slices.Contains(servedElsewhere, kind)
}
