package calendar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"aromba/worker/calendar/ics"
)

const (
	// lookEvery bounds each wait, since the clock can be set meanwhile.
	lookEvery = time.Minute
	// maxAhead is more than any change of zone puts a reminder's last time ahead of the clock.
	maxAhead = 2 * ics.Day
)

// untold calls take with each time after the last that was told, in order, until it returns false.
func (r Reminder) untold(now time.Time, take func(ics.Occurrence) bool) {
	budget := ics.UsualBudget
	r.Between((r.Told - ics.Day).In(now.Location()), ics.Horizon.Face(), &ics.Zones{}, &budget, func(at ics.Occurrence) bool {
		return at.At <= r.Told || take(at)
	})
}

// next returns when it is to be sent, or else when it was.
func (r Reminder) next(now time.Time) (next time.Time, waits bool) {
	if r.Repeat == "" {
		r.Told, waits = r.Start-1, r.Told < r.Start
	}
	r.untold(now, func(at ics.Occurrence) bool {
		next = at.Start
		return false
	})
	return next, waits || r.Repeat != ""
}

// ring sends what is due, and returns how long to wait. Of a repeat that was missed several times, it sends the last.
func (c *Calendar) ring(ctx context.Context) (wait time.Duration) {
	if len(c.Reminders()) == 0 {
		return 0
	}
	now := c.Now()
	// Only a clock that was wrong has been there, and it must not silence a repeat for years.
	isAhead := func(item Reminder) bool { return item.Repeat != "" && item.Told > item.wallAt(now)+maxAhead }
	isDue := func(item Reminder) bool {
		next, waits := item.next(now)
		return waits && !next.After(now) || isAhead(item)
	}
	if slices.ContainsFunc(c.Reminders(), isDue) && c.on(ctx) == nil && c.Halted(ctx) == nil {
		c.editReminders(func(own *reminders) {
			for i, item := range own.Items {
				var due ics.Occurrence
				item.untold(now, func(at ics.Occurrence) bool {
					if !at.Start.After(now) {
						due = at
					}
					return !at.Start.After(now)
				})
				if isAhead(item) {
					own.Items[i].Told = item.wallAt(now)
				} else if !due.Start.IsZero() {
					own.Items[i].Told = due.At
					c.Announce(fmt.Sprint("reminder ", item.Number), fmt.Sprintf("Reminder %d, for %s:\n%s", item.Number, due.Start.Format(timeFormat), item.Title))
				}
			}
		})
	}
	for _, item := range c.Reminders() {
		if next, waits := item.next(now); waits && next.After(now) {
			wait = min(cmp.Or(wait, lookEvery), next.Sub(now))
		} else if waits {
			wait = cmp.Or(wait, lookEvery)
		}
	}
	return wait
}
