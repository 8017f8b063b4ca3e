package cage

import (
	"cmp"
	"slices"

	"golang.org/x/sys/unix"
)

// A Kind is what became of a file.
type Kind string

const (
	Removed  Kind = "removed"
	Created  Kind = "created"
	Edited   Kind = "edited" // opened for writing, or replaced
	Moved    Kind = "moved"
	Adjusted Kind = "adjusted" // its owner, mode, times or extended attributes
)

// A Change is the net effect of a run on one file or folder.
type Change struct {
	Path string
	// From is where it was before the run, if elsewhere.
	From  string
	Kind  Kind
	Bytes int64
}

// Changes sums up a run. A file that the run both made and removed is not in it.
type Changes struct {
	Files int
	Kinds map[Kind]int
	// Released is the space of what was removed, or cut from files, and Written what was added.
	Released, Written int64
	// Edited is the space that the edited files took before, and Bytes what counts toward the cap.
	Edited, Bytes int64
	// Largest holds the biggest changes, at most [Listed] of them.
	Largest []Change
}

// Listed is how many changes a report names.
const Listed = 1000

// stepsPerFile bounds a chore that makes and removes the same few files for ever.
const stepsPerFile = 100

// A tally counts changes by path, so that a rehearsal and a real run agree. It keeps no more of a
// removed file than a report names, so a cleanup of any size takes the same memory.
type tally struct {
	limits Limits
	// files is the net number changed, and steps every change made.
	files, steps int
	// live holds the changed files that still exist.
	live    map[string]*liveChange
	removed int
	largest []Change

	released, edited, written int64
	// sizes follows each file that was opened for writing.
	sizes map[inode]*size
}

type liveChange struct {
	Change
	written bool
}

type (
	inode struct{ mount, number uint64 }
	size  struct{ before, now int64 }
	move  struct {
		from, to string
		bytes    int64
	}
)

func newTally(limits Limits) *tally {
	return &tally{limits: limits, live: map[string]*liveChange{}, sizes: map[inode]*size{}}
}

func space(stat *unix.Statx_t) int64 {
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return 0
	}
	return int64(stat.Blocks) * 512
}

func (t *tally) bytes() int64 { return t.released + t.edited + t.written }

// step makes a change only if the count stays within the cap.
func (t *tally) step(files int, bytes int64, change func() error) error {
	if t.files+files > t.limits.Files || t.steps >= stepsPerFile*t.limits.Files {
		return stopped{Stop: TooManyFiles}
	} else if t.bytes()+bytes > t.limits.Bytes {
		return stopped{Stop: TooManyBytes}
	}
	err := change()
	if t.steps++; err == nil {
		t.files += files
	}
	return err
}

func (t *tally) create(path string, change func() error) error {
	err := t.step(1, 0, change)
	if err == nil {
		t.live[path] = &liveChange{Change: Change{Kind: Created}}
	}
	return err
}

// alter counts an edit or an adjustment.
func (t *tally) alter(f *file, kind Kind, change func() error) error {
	known, files, bytes := t.live[f.path], 0, int64(0)
	if known == nil {
		known, files = &liveChange{Change: Change{Kind: kind, Bytes: space(&f.stat)}}, 1
	}
	if kind == Edited && !known.written {
		bytes = space(&f.stat)
	}
	err := t.step(files, bytes, change)
	if err == nil {
		if t.live[f.path], t.edited = known, t.edited+bytes; kind == Edited && known.Kind != Created {
			known.Kind = Edited
		}
	}
	return err
}

// writing starts to follow the size of a file that was just opened.
func (t *tally) writing(path string, fd int, before int64) {
	change := t.live[path]
	stat, err := describe(fd, "")
	if change == nil || err != nil {
		return
	}
	if key := (inode{stat.Mnt_id, stat.Ino}); t.sizes[key] == nil {
		t.sizes[key] = &size{before, before}
	}
	change.written = true
}

// resize notes a file's size if it is followed, and returns the one that it began with.
func (t *tally) resize(stat *unix.Statx_t) (before int64) {
	size := t.sizes[inode{stat.Mnt_id, stat.Ino}]
	if size == nil {
		return 0
	}
	t.written += max(0, space(stat)-size.before) - max(0, size.now-size.before)
	size.now = space(stat)
	return size.before
}

// cost is what the removal of a file adds to the counts.
func (t *tally) cost(f *file) (files int, bytes int64) {
	switch known := t.live[f.path]; {
	case known == nil:
		return 1, space(&f.stat)
	case known.Kind == Created:
		return -1, 0
	}
	return 0, space(&f.stat)
}

func (t *tally) remove(f *file, change func() error) error {
	files, bytes := t.cost(f)
	err := t.step(files, bytes, change)
	if err == nil {
		t.forget(f, files >= 0)
	}
	return err
}

func (t *tally) forget(f *file, listed bool) {
	_, bytes := t.cost(f)
	t.resize(&f.stat)
	t.released += bytes
	path := f.path
	if known := t.live[path]; known != nil {
		delete(t.live, path)
		path = cmp.Or(known.From, path)
	}
	if listed {
		t.removed++
		t.list(Change{Path: path, Kind: Removed, Bytes: bytes})
	}
}

// move counts each file that moves. A new file put in an old one's place, which is how most
// programs edit, counts as one edit.
func (t *tally) move(moves []move, replaced *file, change func() error) error {
	files, bytes, isEdit := 0, int64(0), false
	for _, move := range moves {
		if t.live[move.from] == nil {
			files++
		}
	}
	var gone int
	if replaced != nil {
		gone, bytes = t.cost(replaced)
		source := t.live[moves[0].from]
		if isEdit = gone >= 0 && source != nil && source.Kind == Created; isEdit {
			files--
		}
	}
	if err := t.step(files+gone, bytes, change); err != nil {
		return err
	}
	if isEdit {
		source := t.live[moves[0].from]
		source.Kind, source.From = Edited, replaced.path
		if known := t.live[replaced.path]; known != nil {
			source.From = cmp.Or(known.From, replaced.path)
		}
	}
	if replaced != nil {
		t.forget(replaced, gone >= 0 && !isEdit)
	}
	moved := make([]*liveChange, len(moves))
	for i, move := range moves {
		moved[i] = cmp.Or(t.live[move.from], &liveChange{Change: Change{Kind: Moved, Bytes: move.bytes}})
		if delete(t.live, move.from); moved[i].Kind != Created {
			moved[i].From = cmp.Or(moved[i].From, move.from)
		}
		if moved[i].Kind == Adjusted {
			moved[i].Kind = Moved
		}
	}
	for i, move := range moves {
		t.live[move.to] = moved[i]
	}
	return nil
}

func (t *tally) list(change Change) {
	if t.largest = append(t.largest, change); len(t.largest) == 4*Listed {
		t.keepLargest()
	}
}

func (t *tally) keepLargest() {
	slices.SortFunc(t.largest, func(a, b Change) int {
		if a.Bytes != b.Bytes {
			return cmp.Compare(b.Bytes, a.Bytes)
		}
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind))
	})
	t.largest = t.largest[:min(len(t.largest), Listed)]
}

func (t *tally) sum() Changes {
	sum := Changes{Files: t.files, Kinds: map[Kind]int{Removed: t.removed}, Released: t.released, Written: t.written, Edited: t.edited, Bytes: t.bytes()}
	for path, change := range t.live {
		if change.Path = path; change.From == path {
			change.From = ""
		}
		sum.Kinds[change.Kind]++
		t.list(change.Change)
	}
	for _, size := range t.sizes {
		sum.Released += max(0, size.before-size.now)
	}
	t.keepLargest()
	sum.Largest = t.largest
	return sum
}
