package state

import (
	"slices"

	"aromba/warden/trail"
)

// A Fence is what is known of a fenced path.
type Fence struct {
	// Why is what the scan found there. It is empty for a fence of the owner's.
	Why   string       `json:"why,omitempty"`
	Marks []trail.Mark `json:"marks,omitempty"`
}

// SetFence adds a fence, or replaces what is known of one.
func (s *State) SetFence(path string, fence Fence) {
	if at, stands := slices.BinarySearch(s.Fences, path); !stands {
		s.Fences = slices.Insert(s.Fences, at, path)
	}
	s.Fenced, s.Lifted = made(s.Fenced), without(s.Lifted, path)
	s.Fenced[path] = fence
}

// LiftFence removes a fence, and keeps scans from putting one back there or at its other places.
func (s *State) LiftFence(path string, places []string) {
	s.Fences, s.Lifted = without(s.Fences, path), slices.Compact(slices.Sorted(slices.Values(append(s.Lifted, places...))))
	delete(s.Fenced, path)
}

// Marks returns every fence, with its marks if it has any.
func (s *State) Marks() map[string][]trail.Mark {
	marks := make(map[string][]trail.Mark, len(s.Fences))
	for _, path := range s.Fences {
		marks[path] = s.Fenced[path].Marks
	}
	return marks
}

func without(paths []string, path string) []string {
	return slices.DeleteFunc(paths, func(other string) bool { return other == path })
}
