package chore

import (
	"context"
	"slices"
	"sync"

	"aromba/manifests"
)

// maxRunning is how many runs, rehearsals and undoings may go on at once.
const maxRunning = 4

// Turns keeps work on the same paths from overlapping.
type Turns struct {
	mutex sync.Mutex
	taken []*turn
}

type turn struct {
	paths []string
	over  chan struct{}
}

// Take waits until nothing else is at work in, above or below the paths. It calls waiting if it must.
func (t *Turns) Take(ctx context.Context, paths []string, waiting func()) (done func(), err error) {
	mine := &turn{paths, make(chan struct{})}
	for other := t.try(mine); other != nil; other = t.try(mine) {
		waiting()
		select {
		case <-other.over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.taken = slices.DeleteFunc(t.taken, func(taken *turn) bool { return taken == mine })
		close(mine.over)
	}, nil
}

// try takes the turn, or returns one to wait for.
func (t *Turns) try(mine *turn) *turn {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, other := range t.taken {
		for _, path := range other.paths {
			if slices.ContainsFunc(mine.paths, func(own string) bool { return manifests.Within(own, path) || manifests.Within(path, own) }) {
				return other
			}
		}
	}
	if len(t.taken) == maxRunning {
		return t.taken[0]
	}
	t.taken = append(t.taken, mine)
	return nil
}
