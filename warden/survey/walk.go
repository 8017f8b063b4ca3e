package survey

import (
	"bytes"
	"context"
	"io"
	"maps"
	"path"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/files"
)

const (
	maxDepth = 64
	// In a folder that is being fenced only databases are looked for, and only so deep.
	maxDepthInClaim = 6
	maxWalkers      = 4
)

// A walk searches one place. It holds a handle and a listing for each level that a walker is in, and no more.
type walk struct {
	*survey
	ctx context.Context
	// apart has, by folder, the names of mount points and of other walks' places.
	apart map[string][]string
	// seats has one for each walker that may be at work.
	seats           chan struct{}
	walkers         sync.WaitGroup
	tooDeep, closed *atomic.Int64
}

// walkAll gives each place half of the time that is left, so that no vast one keeps it from the others.
func (s *survey) walkAll(ctx context.Context) {
	ctx, stop := context.WithTimeout(ctx, walkTime)
	defer stop()
	deadline, _ := ctx.Deadline()
	places, apart := s.places(), map[string][]string{}
	for _, place := range slices.Concat(places, slices.Collect(maps.Keys(s.mounted))) {
		apart[path.Dir(place)] = append(apart[path.Dir(place)], path.Base(place))
	}
	var tooDeep, closed atomic.Int64
	var unfinished []string
	for _, place := range places {
		share, stop := context.WithTimeout(ctx, time.Until(deadline)/2)
		w := &walk{survey: s, ctx: share, apart: apart, seats: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWalkers)), tooDeep: &tooDeep, closed: &closed}
		if !w.place(place) {
			unfinished = append(unfinished, chore.Shown(s.outside(place)))
		}
		stop()
	}
	if len(unfinished) > 0 {
		s.gap("the rest of %s: time ran out", some(unfinished))
	}
	if count := int(tooDeep.Load()); count > 0 {
		s.gap("%s over %d levels deep", wire.Count(count, "folder"), maxDepth)
	}
	if count := int(closed.Load()); count > 0 {
		s.gap("%s that could not be read", wire.Count(count, "folder"))
	}
}

// place reports whether it got to the end. It does not wait for a disk that has stopped answering.
func (w *walk) place(place string) (finished bool) {
	at, searched := descend(w.machine, place)
	if !searched {
		return true
	}
	ended := make(chan bool, 1)
	go func() {
		top, err := w.open(place, unix.O_DIRECTORY)
		if w.opened(err) {
			defer top.Close()
			w.doing.Store("searching " + chore.Shown(w.outside(place)))
			w.seats <- struct{}{}
			w.folder(int(top.Fd()), at)
			<-w.seats
			w.walkers.Wait()
		}
		ended <- err != nil || w.ctx.Err() == nil
	}()
	select {
	case finished = <-ended:
	case <-w.ctx.Done():
	}
	return finished
}

// opened counts a folder that is there, but cannot be read.
func (w *walk) opened(err error) bool {
	if err != nil && !slices.Contains([]error{unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.EXDEV}, err) {
		w.closed.Add(1)
	}
	return err == nil
}

// folder reads a listing twice, since its files decide whether its folders matter, and it may be too long to keep.
func (w *walk) folder(fd int, at spot) {
	var has marks
	var count int64
	var nested bool
	w.each(fd, w.apart[at.path], func(entry files.Entry) {
		has |= markOf[string(entry.Name)]
		switch entry.Kind {
		case unix.DT_DIR:
			nested = true
		case unix.DT_REG:
			count++
			w.file(fd, at, entry.Name)
		}
	})
	w.files.Add(count)
	if has != 0 && !w.tooWide(at.path) {
		if has.any(fetchedMarks) || w.databaseFolder(fd, at.path, has) {
			return
		}
		if has.any(repositoryMarks) && !at.inRepository && at.claim == nil {
			w.add(fd, find{path: at.path, what: "a git repository with uncommitted changes", rank: repository})
			at.inRepository = true
		}
	}
	if !nested || at.claim != nil && at.claim.made.Load() && at.depth >= at.claim.depth+maxDepthInClaim {
		return
	}
	onlyVolumes := has.holdsContainers() && !w.tooWide(at.path)
	if onlyVolumes && at.claim != nil && at.claim.path == at.path {
		at.claim = nil // Podman's is named storage
	}
	unix.Seek(fd, 0, io.SeekStart)
	w.each(fd, w.apart[at.path], func(entry files.Entry) {
		if entry.Kind == unix.DT_DIR && (!onlyVolumes || string(entry.Name) == "volumes") {
			w.enter(fd, at, string(entry.Name))
		}
	})
}

// enter hands a folder to a new walker if there is a seat for one, and else searches it.
func (w *walk) enter(parent int, from spot, name string) {
	at, searched := from.enter(w.machine, name)
	if !searched || w.outside(at.path) == string(w.order.Release) {
		return
	} else if at.depth > maxDepth {
		w.tooDeep.Add(1)
		return
	}
	fd, err := openFolder(parent, name)
	if !w.opened(err) {
		return
	}
	select {
	case w.seats <- struct{}{}:
		w.walkers.Go(func() {
			w.folder(fd, at)
			unix.Close(fd)
			<-w.seats
		})
	default:
		w.folder(fd, at)
		unix.Close(fd)
	}
}

func (w *walk) file(folder int, at spot, name []byte) {
	if claim := at.claim; claim != nil && !claim.made.Load() {
		size := func() int64 { return sizeOf(folder, string(name)) }
		if claim.madeBy(string(name), size) && !slices.Contains(w.order.Decoys, w.outside(join(at.path, string(name)))) && !claim.made.Swap(true) {
			w.add(folder, claim.find)
		}
	}
	if dot := bytes.LastIndexByte(name, '.'); dot < 0 || !plainEndings[string(name[dot:])] {
		w.databaseFile(folder, at.path, string(name))
	}
}

// each visits a folder's entries until time runs out, and does not touch those that it is to leave.
func (w *walk) each(folder int, leave []string, visit func(files.Entry)) {
	for entry, err := range files.Entries(w.ctx, folder) {
		if !w.opened(err) || leave != nil && slices.Contains(leave, string(entry.Name)) {
			continue
		}
		if entry.Kind == unix.DT_UNKNOWN {
			entry.Kind = byte(statOf(folder, string(entry.Name)).Mode >> 12)
		}
		visit(entry)
	}
}

// openIn stays off anything that has been mounted since the walk began.
func openIn(folder int, name string, flags int) (int, error) {
	return unix.Openat2(folder, name, &unix.OpenHow{Flags: uint64(flags | reading), Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV})
}

func openFolder(parent int, name string) (int, error) { return openIn(parent, name, unix.O_DIRECTORY) }

// statOf is zero for what has gone.
func statOf(folder int, name string) (stat unix.Stat_t) {
	unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT)
	return stat
}

func sizeOf(folder int, name string) int64 { return statOf(folder, name).Size }
