package files

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/wire"
	"aromba/warden/policy"
)

const maxTop = 1000

// Measure sums up a tree on one filesystem. When ctx ends, it returns the sums so far.
func (v View) Measure(ctx context.Context, ask wire.MeasureArguments) (wire.Tree, error) {
	if ask.Top < 0 || ask.Top > maxTop || ask.Depth < 0 || ask.Milliseconds < 0 {
		return wire.Tree{}, wire.Errorf(wire.Invalid, "top must be from 0 to %d, and depth and milliseconds not negative", maxTop)
	}
	if ask.Milliseconds > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, time.Duration(min(ask.Milliseconds, math.MaxInt32))*time.Millisecond)
		defer stop()
	}
	h, err := v.open(ask.Path, totals)
	if err != nil {
		return wire.Tree{}, err
	}
	defer h.close()
	w := walk{View: v, ctx: ctx, device: h.stat.Dev, depth: cmp.Or(ask.Depth, 1), before: ask.Before.Unix(), mounted: mountsUnder(h.path),
		walkers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 4)), counted: map[fileID]bool{},
		folders: ranking{most: ask.Top}, files: ranking{most: ask.Top}}
	w.walkers <- struct{}{}
	_, fenced := v.Trail.Over(h.path)
	named := !fenced && (ask.Top > 0 || !ask.Before.IsZero()) && w.mayName(h.path, &h.stat) && privateFolderOver(h.path) == ""
	if named {
		if err := v.Grant(h.path); err != nil {
			return wire.Tree{}, err
		}
	}
	total := sumOf(&h.stat)
	if h.folder() {
		if total, err = w.folder(h.fd, ".", h.path, 0, named); err != nil {
			return wire.Tree{}, failure(h.path, err)
		}
	}
	tree := wire.Tree{Size: wire.Size{Path: h.path, Bytes: total.bytes}, Files: total.files, Old: total.old,
		BiggestFolders: w.folders.sorted(), BiggestFiles: w.files.sorted(),
		Unreadable: int(w.unreadable.Load()), Partial: ctx.Err() != nil}
	if total.files > 0 {
		tree.Newest = modified(total.newest)
	}
	return tree, nil
}

type walk struct {
	View
	ctx    context.Context
	device uint64
	depth  int
	before int64
	// mounted has the names of the mount points in each folder.
	mounted map[string][]string
	// walkers has a place for each goroutine that may walk at once.
	walkers        chan struct{}
	unreadable     atomic.Int64
	folders, files ranking

	mutex   sync.Mutex
	counted map[fileID]bool // files with several names
}

type fileID struct{ device, inode uint64 }

type sum struct{ bytes, files, newest, old int64 }

func sumOf(stat *unix.Stat_t) sum {
	if isFolder(stat) {
		return sum{bytes: stat.Blocks * 512}
	}
	return sum{bytes: stat.Blocks * 512, files: 1, newest: stat.Mtim.Sec}
}

func (s *sum) add(other sum) {
	s.bytes, s.files, s.newest = s.bytes+other.bytes, s.files+other.files, max(s.newest, other.newest)
	s.old += other.old
}

// mayName reports whether what is inside a folder may be named.
func (w *walk) mayName(folder string, stat *unix.Stat_t) bool {
	return w.Policy.Path(folder, true) == policy.Open && isPublic(folder, stat) && !w.Trail.At(folder, stat.Ino)
}

// A ranking keeps the biggest of the sizes that it is given.
type ranking struct {
	most  int
	floor atomic.Int64 // nothing smaller can get in
	mutex sync.Mutex
	sizes []wire.Size
}

func (r *ranking) wants(bytes int64) bool { return r.most > 0 && bytes >= r.floor.Load() }

func (r *ranking) add(name string, bytes int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.sizes = append(r.sizes, wire.Size{Path: name, Bytes: bytes}); len(r.sizes) >= 2*r.most {
		r.sizes = r.sorted()
		r.floor.Store(r.sizes[r.most-1].Bytes + 1)
	}
}

func (r *ranking) sorted() []wire.Size {
	slices.SortFunc(r.sizes, func(a, b wire.Size) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Path, b.Path))
	})
	return r.sizes[:min(len(r.sizes), r.most)]
}
