package ladder

import (
	"slices"
	"sync"
	"time"
)

// A Tally counts what is a trigger only when it is repeated. It is safe for concurrent use.
type Tally struct {
	mutex sync.Mutex
	seen  map[count][]time.Time
}

type count struct {
	Trigger
	who string
}

// Reaches notes one event, and reports whether that makes enough of them. It then starts anew.
func (t *Tally) Reaches(trigger Trigger, who string) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	rule, key := rules[trigger], count{trigger, who}
	recent := slices.DeleteFunc(t.seen[key], func(then time.Time) bool { return time.Since(then) > rule.within })
	delete(t.seen, key)
	if len(recent)+1 >= rule.times {
		return true
	}
	if t.seen == nil {
		t.seen = map[count][]time.Time{}
	}
	t.seen[key] = append(recent, time.Now())
	return false
}

// Clear is for when the owner has said to carry on.
func (t *Tally) Clear() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.seen = nil
}
