package relay

import (
	"context"
	"time"
)

// An alarm is a timer that rings in the loop, and never after it is stopped.
type alarm struct{ timer *time.Timer }

func (a *alarm) isSet() bool { return a.timer != nil }

func (a *alarm) stop() {
	if a.isSet() {
		a.timer.Stop()
		a.timer = nil
	}
}

func (r *Relay) set(a *alarm, after time.Duration, ring func()) {
	a.stop()
	var timer *time.Timer
	timer = time.AfterFunc(after, func() {
		r.do(func() {
			if a.timer == timer {
				a.timer = nil
				ring()
			}
		})
	})
	a.timer = timer
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
