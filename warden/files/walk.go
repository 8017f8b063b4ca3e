package files

import (
	"context"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"aromba/manifests"
	"aromba/warden/disk"
	"aromba/warden/mounts"
)

const (
	// maxNesting bounds the handles that a walk holds. Deeper folders count as unreadable.
	maxNesting = 256
	// worthSharing is how many names of one folder are worth a goroutine.
	worthSharing = 100
)

// folder sums the folder that has the given name in parent. It follows no link.
func (w *walk) folder(parent int, name, fullName string, level int, named bool) (sum, error) {
	fd, err := disk.OpenFolder(parent, name)
	if err != nil {
		return sum{}, err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return sum{}, err
	}
	f := &opened{walk: w, fd: fd, fullName: fullName, level: level, named: named && w.mayName(fullName, &stat), total: sumOf(&stat)}
	err = eachBatch(w.ctx, fd, func(names []string) {
		if len(names) < worthSharing {
			f.entries(names)
		} else {
			f.share(func() { f.entries(names) })
		}
	})
	if f.shared.Load() {
		// While this goroutine waits, another may have its place.
		<-w.walkers
		f.others.Wait()
		w.walkers <- struct{}{}
	}
	total := f.total
	if named && level > 0 && level <= w.depth && w.folders.wants(total.bytes) {
		w.folders.add(fullName, total.bytes)
	}
	return total, err
}

// mountsUnder lets a walk know a mount before it touches one, which may hang.
func mountsUnder(top string) map[string][]string {
	table, _ := mounts.Table("self")
	names := map[string][]string{}
	for _, mount := range table {
		if folder := path.Dir(mount.Point); manifests.Within(folder, top) {
			names[folder] = append(names[folder], path.Base(mount.Point))
		}
	}
	return names
}

// leavesFilesystem asks only the kernel, and not whatever is mounted there.
func (w *walk) leavesFilesystem(folder int, name string) bool {
	var stat unix.Statx_t
	err := unix.Statx(folder, name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT|unix.AT_STATX_DONT_SYNC, 0, &stat)
	return err != nil || stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 && unix.Mkdev(stat.Dev_major, stat.Dev_minor) != w.device
}

// opened is a folder that is being summed, perhaps by several goroutines.
type opened struct {
	*walk
	fd       int
	fullName string
	level    int
	// named is whether what is inside may be named.
	named bool

	shared atomic.Bool
	others sync.WaitGroup
	adding sync.Mutex
	total  sum
}

// share hands work to a new goroutine if there is a place for one, and else does it.
func (f *opened) share(work func()) {
	select {
	case f.walkers <- struct{}{}:
		f.shared.Store(true)
		f.others.Go(func() {
			work()
			<-f.walkers
		})
	default:
		work()
	}
}

func (f *opened) add(part sum) {
	f.adding.Lock()
	defer f.adding.Unlock()
	f.total.add(part)
}

func (f *opened) entries(names []string) {
	var files sum
	var stat unix.Stat_t
	mounted, layer := f.mounted[f.fullName], f.device
	for _, name := range names {
		if slices.Contains(mounted, name) && f.leavesFilesystem(f.fd, name) || f.Decoys.Hides(f.fd, name) {
			continue
		}
		if unix.Fstatat(f.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT) != nil || stat.Dev != f.device && (isFolder(&stat) || stat.Dev != layer && isMount(f.fd, name)) {
			continue
		} else if stat.Dev != f.device {
			layer = stat.Dev // of an overlay, whose other files need not be asked about
		}
		if own := sumOf(&stat); isFolder(&stat) {
			f.share(func() { f.enter(name, own) })
		} else if stat.Nlink == 1 || f.firstName(fileID{stat.Dev, stat.Ino}) {
			if f.named && own.newest < f.before {
				own.old = own.bytes
			}
			files.add(own)
			if f.named && f.files.wants(own.bytes) {
				f.files.add(path.Join(f.fullName, name), own.bytes)
			}
		}
	}
	f.add(files)
}

func (f *opened) enter(name string, own sum) {
	inner, err := own, error(unix.ELOOP)
	if f.level < maxNesting {
		inner, err = f.folder(f.fd, name, path.Join(f.fullName, name), f.level+1, f.named)
	}
	if err != nil && err != unix.ENOENT {
		inner = own
		f.unreadable.Add(1)
	}
	f.add(inner)
}

// isMount tells a mounted file from one in an overlay, which also names another device than its folder.
func isMount(folder int, name string) bool {
	var stat unix.Statx_t
	return unix.Statx(folder, name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, 0, &stat) == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

func (w *walk) firstName(file fileID) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	first := !w.counted[file]
	w.counted[file] = true
	return first
}

// eachBatch reads a folder in batches, so that memory does not grow with its size.
func eachBatch(ctx context.Context, folder int, visit func(names []string)) error {
	for ctx.Err() == nil {
		buffer := listings.Get().(*[32 << 10]byte)
		length, err := unix.Getdents(folder, buffer[:])
		_, _, names := unix.ParseDirent(buffer[:max(length, 0)], -1, make([]string, 0, max(length, 0)/32))
		listings.Put(buffer)
		if length <= 0 {
			return err
		}
		visit(names)
	}
	return nil
}
