package warden

import (
	"context"
	"sync"

	"aromba/internal/wire"
)

var errRestarting = wire.Errorf(wire.Refused, "Aromba is about to restart, for an update or a rollback, so nothing new begins; try again in a minute")

// A lull is a time in which no chore, action or undo is under way, and none can begin.
type lull struct {
	mutex    sync.Mutex
	underway int
	// over is set from the wish for a lull on, and is closed when the last work has ended.
	over chan struct{}
}

// begin counts a piece of work until done is called, unless a lull is wanted.
func (l *lull) begin() (done func(), err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.over != nil {
		return nil, errRestarting
	}
	l.underway++
	return l.end, nil
}

// extend is begin for the sequel of work that is still under way.
func (l *lull) extend() (done func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.underway++
	return l.end
}

func (l *lull) end() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.underway--
	if l.underway == 0 && l.over != nil {
		close(l.over)
	}
}

func (l *lull) wanted() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.over != nil
}

// await returns once the lull has begun. It lasts until callOff.
func (l *lull) await(ctx context.Context) error {
	l.mutex.Lock()
	over := make(chan struct{})
	if l.over != nil {
		l.mutex.Unlock()
		return errRestarting
	} else if l.over = over; l.underway == 0 {
		close(over)
	}
	l.mutex.Unlock()
	select {
	case <-over:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		l.callOff()
	}
	return ctx.Err()
}

func (l *lull) callOff() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.over = nil
}
