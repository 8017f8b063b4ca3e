package calendar

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/worker/calendar/ics"
)

const (
	maxReminders = 200
	// usualTime is that of a reminder for which only a day was named.
	usualTime = 9 * ics.Day / 24
	// keptAfter is how long one that has been sent can still be seen, and moved.
	keptAfter = 7 * ics.Day
)

// A Reminder is an item of the owner's own. Its time floats, so it follows their zone, unless it was given as a delay.
type Reminder struct {
	Number int
	ics.Event
	// Repeat is what follows "every".
	Repeat string `json:",omitempty"`
	// Told is the last of its times that needs no telling. It is on the wall, where no clock or zone can bring it round again.
	Told ics.Wall
	// Cause names the chat's message that set it, which comes again if the Worker dies before it has answered.
	Cause string `json:",omitempty"`
}

// reminders are one record.
type reminders struct {
	Last  int
	Items []Reminder
}

const timeFormat = wire.DayFormat + " 15:04"

func (r Reminder) wallAt(now time.Time) ics.Wall {
	if r.Zone == ics.UTC {
		now = now.UTC()
	}
	return ics.WallOf(now)
}

// Describe says when it comes next, in words that /remind takes.
func (r Reminder) Describe(now time.Time) string {
	next, _ := r.next(now)
	if r.Repeat == "" {
		return next.Format(timeFormat) + " to " + r.Title
	}
	return fmt.Sprintf("every %s from %s to %s", r.Repeat, next.Format(timeFormat), r.Title)
}

// Line is its line in a list.
func (r Reminder) Line(now time.Time) string {
	next, waits := r.next(now)
	line := fmt.Sprintf("%d. %s", r.Number, next.Format(timeFormat))
	if !waits {
		line += " (sent)"
	} else if r.Repeat != "" {
		line += ", then every " + r.Repeat
	}
	return line + ": " + r.Title
}

// Reminders returns them all, oldest first.
func (c *Calendar) Reminders() []Reminder {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.own.Items)
}

// ListReminders has a line for each, soonest first.
func (c *Calendar) ListReminders() string {
	now, items := c.Now(), c.Reminders()
	times := map[int]time.Time{}
	for _, item := range items {
		times[item.Number], _ = item.next(now)
	}
	slices.SortStableFunc(items, func(a, b Reminder) int { return times[a.Number].Compare(times[b.Number]) })
	var lines []string
	for _, item := range items {
		lines = append(lines, item.Line(now))
	}
	return strings.Join(lines, "\n")
}

// Remind changes the reminder of a number, or adds one if that is zero. A nil wish deletes it. If tell is
// set, what it returns is announced, and is saved together with the change.
func (c *Calendar) Remind(ctx context.Context, number int, wish *Wish, tell func(before, after Reminder) string) (before, after Reminder, err error) {
	if err := c.on(ctx); err != nil {
		return before, after, err
	}
	now := c.Now()
	c.editReminders(func(own *reminders) {
		own.dropSent(now)
		at := slices.IndexFunc(own.Items, func(item Reminder) bool { return item.Number == number })
		switch {
		case at >= 0:
			before = own.Items[at]
		case number != 0 || wish == nil:
			err = wire.Errorf(wire.Missing, "there is no reminder %d; /reminders lists them", number)
		case len(own.Items) >= maxReminders:
			err = wire.Errorf(wire.Limit, "there is room for %d reminders; /reminders lists them, and can delete some", maxReminders)
		}
		if err == nil && wish != nil {
			after, err = c.grant(*wish, before, now)
		}
		isNews := true
		switch {
		case err != nil:
			return
		case wish == nil:
			own.Items = slices.Delete(own.Items, at, at+1)
		case at >= 0:
			own.Items[at] = after
		default:
			after, isNews = own.add(after, wish.when, wire.CauseOf(ctx))
		}
		if isNews && tell != nil {
			c.Announce("", tell(before, after))
		}
	})
	c.toRing.Ring()
	return before, after, err
}

func (r *reminders) dropSent(now time.Time) {
	r.Items = slices.DeleteFunc(r.Items, func(old Reminder) bool {
		return old.Repeat == "" && old.Told >= old.Start && old.Start < old.wallAt(now)-keptAfter
	})
}

// add numbers a reminder, unless the chat's message that is its cause has set it already.
func (r *reminders) add(item Reminder, w when, cause int64) (_ Reminder, isNew bool) {
	if cause != 0 {
		item.Cause = fmt.Sprint(cause, " ", w.delay)
		for _, twin := range r.Items {
			if twin.Cause == item.Cause && twin.Title == item.Title && (w.hasDelay || twin.Start == item.Start) {
				return twin, false
			}
		}
	}
	r.Last++
	item.Number = r.Last
	r.Items = append(r.Items, item)
	return item, true
}

// editReminders saves a change and what it announces together, so that no crash has one without the other.
func (c *Calendar) editReminders(edit func(*reminders)) {
	c.Store.Together(func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		edit(&c.own)
		c.Store.Keep(remindersRecord, "", c.own)
	})
}

// Account says what became of a reminder, and how to take that back.
func Account(before, after Reminder, now time.Time) string {
	switch {
	case before.Number == 0:
		return fmt.Sprintf("added reminder %s\nTo delete it: /reminders delete %d", after.Line(now), after.Number)
	case after.Number == 0:
		return fmt.Sprintf("deleted reminder %s\nTo have it back: /remind %s", before.Line(now), before.Describe(now))
	}
	ending := ""
	if before.Repeat == "" && after.Repeat != "" {
		ending = once + " "
	}
	return fmt.Sprintf("changed reminder %s\nTo have it as it was: /reminders change %d %s%s", after.Line(now), after.Number, ending, before.Describe(now))
}
