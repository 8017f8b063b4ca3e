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
	// Linked counts the files that were edited or adjusted while they had several names.
	Linked int
	// Released is how much less space the files take than before, and Written how much more.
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
	linkedFiles  int
	// live holds the changed files that still exist, and those that the run has linked to.
	live    map[string]*liveChange
	removed int
	largest []Change

	// The cap counts all that was removed, edited or written, and grown is the net effect.
	released, edited, written, grown int64
	// sizes follows each file that was opened for writing, and links each that has several names.
	sizes map[inode]*size
	links map[inode]*links
}

// A liveChange has no Kind until it counts.
type liveChange struct {
	Change
	written bool
}

type (
	// On an overlay, each layer numbers its own files, and shows as a device of its own.
	inode struct{ mount, device, number uint64 }
	size  struct {
		before, now int64
		gone        bool
	}
	links struct {
		// names are counted here, since a saved original keeps the kernel's count up.
		names uint32
		// original is what a change through one of the run's own links counts against.
		original *liveChange
	}
	move struct {
		from, to string
		bytes    int64
	}
)

func newTally(limits Limits) *tally {
	return &tally{limits: limits, live: map[string]*liveChange{}, sizes: map[inode]*size{}, links: map[inode]*links{}}
}

func inodeOf(stat *unix.Statx_t) inode {
	return inode{stat.Mnt_id, unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino}
}

// at returns what is known of a path, or a blank.
func (t *tally) at(path string, bytes int64) *liveChange {
	if known := t.live[path]; known != nil {
		return known
	}
	return &liveChange{Change: Change{Bytes: bytes}}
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
	t.steps++
	if err == nil {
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

// linked notes that a file has just got another name. Or a chore could change it through that name,
// remove the name, and seem to have done nothing.
func (t *tally) linked(source *file) {
	stat, err := describe(source.fd, "") // on an overlay, its number may have changed
	if err != nil {
		return
	}
	known := cmp.Or(t.links[inodeOf(&stat)], &links{names: stat.Nlink - 1})
	known.names++
	if known.original == nil {
		known.original = t.at(source.path, space(&stat))
		t.live[source.path] = known.original
	}
	t.links[inodeOf(&stat)] = known
}

// alter counts an edit or an adjustment.
func (t *tally) alter(f *file, kind Kind, change func() error) error {
	name, files, bytes := t.at(f.path, space(&f.stat)), 0, int64(0)
	known := name
	if links := t.links[inodeOf(&f.stat)]; links != nil && links.original != nil && name.Kind != "" {
		known = links.original
	}
	if known.Kind == "" {
		files = 1
	}
	if kind == Edited && !name.written {
		bytes = space(&f.stat)
	}
	err := t.step(files, bytes, change)
	if err == nil {
		if f.stat.Nlink > 1 && !f.isFolder() {
			t.linkedFiles += files
		}
		t.live[f.path], t.edited = name, t.edited+bytes
		if known.Kind == "" || kind == Edited && known.Kind != Created {
			known.Kind = kind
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
	if known := t.sizes[inodeOf(&stat)]; known == nil || known.gone {
		t.sizes[inodeOf(&stat)] = &size{before: before, now: before}
	}
	change.written = true
}

// resize notes a file's size if it is followed, and returns the one that it began with.
func (t *tally) resize(stat *unix.Statx_t) (before int64) {
	size := t.sizes[inodeOf(stat)]
	if size == nil {
		return 0
	}
	t.written += max(0, space(stat)-size.before) - max(0, size.now-size.before)
	if !size.gone {
		t.grown += space(stat) - size.now
	}
	size.now = space(stat)
	return size.before
}

// cost is what the removal of a file adds to the counts.
func (t *tally) cost(f *file) (files int, bytes int64) {
	switch known := t.at(f.path, 0); {
	case known.Kind == Created:
		return -1, 0
	case known.Kind == "":
		return 1, space(&f.stat)
	case known.written:
		return 0, 0 // its edit has counted its space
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
	before, key := t.resize(&f.stat), inodeOf(&f.stat)
	t.released += bytes
	// Its space comes back only with its last name.
	left := cmp.Or(t.links[key], &links{names: f.stat.Nlink})
	if t.links[key], left.names = left, left.names-1; left.names == 0 {
		delete(t.links, key)
		t.grown -= space(&f.stat)
		if t.sizes[key] != nil {
			t.sizes[key].gone = true
		}
	}
	known := t.at(f.path, 0)
	delete(t.live, f.path)
	known.Kind = Removed
	if listed {
		t.removed++
		t.list(Change{Path: cmp.Or(known.From, f.path), Kind: Removed, Bytes: max(before, space(&f.stat))})
	}
}

// move counts each file that moves. A new file put in an old one's place, which is how most
// programs edit, counts as one edit.
func (t *tally) move(moves []move, replaced *file, change func() error) error {
	files, bytes, isEdit := 0, int64(0), false
	for _, move := range moves {
		if t.at(move.from, 0).Kind == "" {
			files++
		}
	}
	var gone int
	if replaced != nil {
		gone, bytes = t.cost(replaced)
		if isEdit = gone >= 0 && t.at(moves[0].from, 0).Kind == Created; isEdit {
			files--
		}
	}
	if err := t.step(files+gone, bytes, change); err != nil {
		return err
	}
	if isEdit {
		source := t.live[moves[0].from]
		source.Kind, source.From = Edited, cmp.Or(t.at(replaced.path, 0).From, replaced.path)
	}
	if replaced != nil {
		t.forget(replaced, gone >= 0 && !isEdit)
	}
	moved := make([]*liveChange, len(moves))
	for i, move := range moves {
		moved[i] = t.at(move.from, move.bytes)
		delete(t.live, move.from)
		if moved[i].Kind != Created {
			moved[i].From = cmp.Or(moved[i].From, move.from)
		}
		if moved[i].Kind == "" || moved[i].Kind == Adjusted {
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
	sum := Changes{Files: t.files, Linked: t.linkedFiles, Kinds: map[Kind]int{Removed: t.removed}, Released: max(0, -t.grown), Written: max(0, t.grown), Edited: t.edited, Bytes: t.bytes()}
	for path, change := range t.live {
		change.Path = path
		if change.From == path {
			change.From = ""
		}
		if change.Kind != "" {
			sum.Kinds[change.Kind]++
			t.list(change.Change)
		}
	}
	t.keepLargest()
	sum.Largest = t.largest
	return sum
}
