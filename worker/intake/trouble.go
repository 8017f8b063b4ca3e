package intake

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"aromba/worker/store"
)

const (
	troubleRecord store.Kind = "trouble/"
	failureRecord store.Kind = "failure/"
	// Trouble is told once it has lasted for grace, which a product's restart does not. The same is not told twice in sameTrouble.
	grace, sameTrouble = 3 * time.Minute, 24 * time.Hour
)

// A loop is how one of a product's two is doing.
type loop struct {
	name  string
	fault atomic.Value
	// since is when its trouble began, and isSettled whether the record knows that it has none. Only the loop itself uses them.
	since     time.Time
	isSettled bool
}

func (l *loop) trouble() string {
	fault, _ := l.fault.Load().(string)
	return fault
}

// lastTold is on disk, so that a restart tells nothing again.
type lastTold struct {
	Words string
	At    time.Time
	// Loop is the one that has the trouble, until that is over.
	Loop string
}

// note takes how a loop's step has ended. That the ladder holds it is for the Warden to tell.
func (p *product) note(ctx context.Context, l *loop, fault error, isHeld bool) {
	words := ""
	if fault != nil {
		words, _ = p.Redactor().String(fault.Error())
	}
	l.fault.Store(words)
	if fault == nil || isHeld {
		l.since = time.Time{}
	} else if l.since.IsZero() {
		l.since = time.Now()
	}
	isOver := fault == nil && !l.isSettled
	hasLasted := !l.since.IsZero() && time.Since(l.since) >= grace
	l.isSettled = fault == nil
	if !isOver && !hasLasted {
		return
	}
	p.Store.Together(func() {
		var last lastTold
		switch {
		case p.Store.Recall(ctx, troubleRecord, p.Name, &last) != nil || ctx.Err() != nil:
		case isOver && last.Loop == l.name:
			p.Store.Keep(troubleRecord, p.Name, lastTold{Words: last.Words, At: last.At})
		case hasLasted && last.Loop == "" && (words != last.Words || time.Since(last.At) >= sameTrouble):
			p.Store.Keep(troubleRecord, p.Name, lastTold{words, time.Now(), l.name})
			p.Announce("product "+p.Name, fmt.Sprintf("The jobs of %s are held up: %s.\nAromba keeps trying, and \"aromba intake list\" shows how it stands.", p.Name, words))
		}
	})
}

// tellOfFailure is for a job that is given up. Its tries are over too soon to count as trouble that lasts.
func (p *product) tellOfFailure(ctx context.Context, j job) {
	words := cmp.Or(p.taking.trouble(), "its turns were cut short")
	p.Store.Together(func() {
		var last lastTold
		if p.Store.Recall(ctx, failureRecord, p.Name, &last) == nil && (words != last.Words || time.Since(last.At) >= sameTrouble) {
			p.Store.Keep(failureRecord, p.Name, lastTold{Words: words, At: time.Now()})
			p.Announce("job of "+p.Name, fmt.Sprintf("Job %d of %s got no page: %s.\n\"aromba intake review\" lists any others that fail this way today.", j.row.Number, p.Name, words))
		}
	})
}
