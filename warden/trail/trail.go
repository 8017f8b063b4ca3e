// Package trail follows a fence to where its files have gone, and to the other paths that lead there.
//
// A fence keeps a [Mark] of the file or folder that stands at its path. Whatever is about to be read
// or shown to a chore is held against those marks, folder by folder up to the root, so the cost goes
// with a path's depth and not with the number of fences, and nothing has to notice a move in time.
//
//   - trail.go: whether a path is behind a fence
//   - marks.go: what tells one file from all others, for good
//   - places.go: where a fence is now
//   - binds.go: the other paths to one place
package trail

import (
	"path"
	"strings"
	"sync"

	"aromba/manifests"
	"aromba/warden/mounts"
)

// A Trail is the fences of one moment. It is safe for concurrent use, and a nil one has none.
type Trail struct {
	fences map[string][]Mark
	marked map[clue][]marked
	// names has the last part of each fenced path.
	names map[string]bool
	// sighted has, by sighting, where a marked file was last met. It is shared with later Trails.
	sighted *sync.Map
}

// A clue is an inode, and for a mark with a path below it, that path's first part.
type clue struct {
	inode uint64
	next  string
}

type marked struct {
	Mark
	fence string
}

type sighting struct {
	inode uint64
	born  int64
}

// With returns a Trail of other fences, given by path.
func (t *Trail) With(fences map[string][]Mark) *Trail {
	next := &Trail{fences: fences, marked: map[clue][]marked{}, names: map[string]bool{}, sighted: new(sync.Map)}
	if t != nil {
		next.sighted = t.sighted
	}
	for fence, marks := range fences {
		next.names[path.Base(fence)] = true
		for _, mark := range marks {
			key := clue{mark.Inode, firstPart(mark.Below)}
			next.marked[key], next.names[path.Base(mark.Below)] = append(next.marked[key], marked{mark, fence}), true
		}
	}
	return next
}

func firstPart(relative string) string {
	first, _, _ := strings.Cut(relative, "/")
	return first
}

// A Look is a Trail for the length of one request, in which it reads the mounts at most once.
// A nil one finds nothing.
type Look struct {
	*Trail
	mounted func() table
}

func (t *Trail) Look() *Look {
	if t == nil {
		return nil
	}
	return &Look{t, sync.OnceValue(readTable)}
}

// Over returns the fence that a path is behind, by any name. The path has no link in it, and need not exist.
func (l *Look) Over(name string) (fence string, ok bool) {
	if l == nil || len(l.fences) == 0 {
		return "", false
	}
	fence, mount := l.climb(name)
	if fence != "" || mounts.Alone(mount) {
		return fence, fence != ""
	}
	for _, other := range l.mounted().otherPaths(name, mount) {
		if fence, _ = l.climb(other); fence != "" {
			return fence, true
		}
	}
	return "", false
}

// At is Over for a walk, which has found the folder above to be behind no fence. It seldom asks the kernel.
func (l *Look) At(name string, inode uint64) bool {
	if l == nil || len(l.fences) == 0 {
		return false
	}
	if last := path.Base(name); l.marked[clue{inode: inode}] == nil && !l.names[last] && !l.mounted().boundNames[last] {
		return false
	}
	_, fenced := l.Over(name)
	return fenced
}

// climb looks for a fence at a path and at each folder above it. It also returns the path's mount.
func (l *Look) climb(name string) (fence string, mount uint64) {
	for place := name; ; place = path.Dir(place) {
		if _, named := l.fences[place]; named {
			return place, mount
		}
		if stat, err := describe(atPath, place); err == nil {
			if mount == 0 {
				mount = stat.Mnt_id
			}
			below := strings.TrimPrefix(name[len(place):], "/")
			for _, next := range []string{"", firstPart(below)} {
				for _, m := range l.marked[clue{stat.Ino, next}] {
					if (m.Below == "" || manifests.Within(below, m.Below)) && l.isAt(m.Mark, place, &stat) {
						l.sighted.Store(sighting{m.Inode, m.Born}, place)
						return m.fence, mount
					}
				}
			}
		}
		if place == "/" {
			return "", mount
		}
	}
}
