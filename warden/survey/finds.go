package survey

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"aromba/internal/wire"
	"aromba/warden/chore"
)

const (
	// MaxFinds is how many fences scans may have standing.
	MaxFinds = 1000
	// maxShare is the most for one home, or elsewhere for one user, so that nobody crowds out the rest.
	maxShare = 250
	maxPath  = 1024
)

// A rank orders finds, the surest first.
type rank int

const (
	database rank = iota
	byName
	repository
)

// A find is a path to fence.
type find struct {
	path, what string
	rank       rank
	// engine names a database's program, and inUse is whether it holds more than a new one does.
	engine string
	inUse  bool
	// share is the home that it lies in, or else its user's number.
	share string
}

// finds keeps the best of what it is given. Which those are does not depend on the order.
type finds struct {
	mutex sync.Mutex
	best  []find
	// crowded is set once any was left out, and odd counts those that no fence could name.
	crowded bool
	odd     int
}

func (s *survey) add(folder int, found find) {
	if found.share = s.homeOf(found.path); found.share == "" {
		found.share = strconv.Itoa(int(statOf(folder, ".").Uid))
	}
	f := &s.finds
	f.mutex.Lock()
	defer f.mutex.Unlock()
	// The owner could neither read nor lift such a fence.
	if name := s.outside(found.path); len(name) > maxPath || chore.Shown(name) != name || strings.ContainsAny(name, "*?") {
		f.odd++
	} else if f.best = append(f.best, found); len(f.best) == 4*MaxFinds {
		f.trim()
	}
}

func (f *finds) trim() {
	inHome := func(found find) int { return strings.Count(found.share[:1], "/") }
	slices.SortFunc(f.best, func(a, b find) int {
		return cmp.Or(inHome(a)-inHome(b), int(a.rank-b.rank), strings.Count(a.path, "/")-strings.Count(b.path, "/"), cmp.Compare(a.path, b.path))
	})
	seen, shares := map[string]bool{}, map[string]int{}
	f.best = slices.DeleteFunc(f.best, func(found find) bool {
		if seen[found.path] {
			return true
		} else if len(seen) == MaxFinds || shares[found.share] == maxShare {
			f.crowded = true
			return true
		}
		seen[found.path] = true
		shares[found.share]++
		return false
	})
}

// kept returns the finds, the best first.
func (s *survey) kept() []find {
	f := &s.finds
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.trim()
	if f.crowded {
		s.gap("more data than a scan fences, which is %d places for one user and %d in all", maxShare, MaxFinds)
	}
	if f.odd > 0 {
		s.gap("%s with data whose path is very long, or has a wildcard or an unprintable character", wire.Count(f.odd, "place"))
	}
	return slices.Clone(f.best)
}
