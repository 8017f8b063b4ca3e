package warden

import (
	"context"
	"log"
	"time"

	"aromba/internal/wire"
	"aromba/warden/receipt"
)

// The clock starts nothing until Aromba has been up for settling: the machine's time may still be
// wrong, and the watchers have not run. After that it is looked at each lookEvery. Only tests change these.
var settling, lookEvery = 10 * time.Minute, time.Minute

// now is the time in the owner's zone.
func (s *standing) now() time.Time { return time.Now().In(s.zone) }

// ownCall is for what the Warden does on its own behalf.
func (w *Warden) ownCall(ctx context.Context) *call {
	return &call{Warden: w, standing: w.current.Load(), ctx: ctx, line: wire.JournalLine{Actor: "warden"}, progress: func(string) {}}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// byTheClock calls look until ctx ends. A freeze interrupts it.
func (w *Warden) byTheClock(ctx context.Context, what string, look func(*call) error) {
	var logged string
	for pause := settling; sleep(ctx, pause); pause = untilNextLook() {
		c := w.ownCall(w.current.Load().calm)
		if err := safely(what, func() error { return look(c) }); err != nil && err.Error() != logged {
			logged = err.Error()
			log.Printf("%s: %s", what, w.redactText([]byte(logged)))
		}
		if c.announced {
			w.resting.Reset(restAfter)
		}
	}
}

// untilNextLook reads the clock once, since a step back between two readings would lengthen the wait by as much.
func untilNextLook() time.Duration {
	now := time.Now()
	return now.Truncate(lookEvery).Add(lookEvery).Sub(now)
}

// noteDowntime journals, at a start, for how long nothing was watched.
func (w *Warden) noteDowntime() {
	if last, _ := w.journal.Last(1); len(last) == 1 && time.Since(last[0].Time) > receipt.Silence {
		w.recordOwn(receipt.Downtime, time.Since(last[0].Time).Round(time.Second).String(), nil)
	}
}
