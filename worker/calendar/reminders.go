package calendar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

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

// grant returns a reminder as a wish leaves it.
func (c *Calendar) grant(wish Wish, item Reminder, now time.Time) (Reminder, error) {
	w, isNew := wish.when, item.Number == 0
	repeat := strings.TrimPrefix(cmp.Or(w.repeat, item.Repeat), once)
	switch item.Title = cmp.Or(ics.Line(c.clean(wish.title)), item.Title); {
	case w.fault != nil:
		return item, w.fault
	case w.isEmpty() && (isNew || wish.title == ""):
		return item, errNoTime
	case w.isEitherHalf && w.partOfDay == "":
		at := w.clock.Face()
		return item, wire.Errorf(wire.Invalid, "at %s can be read two ways; write %s or %s", at.Format("3:04"), at.Format("15:04"), at.Add(12*time.Hour).Format("15:04"))
	case item.Title == "" || utf8.RuneCountInString(wish.title) > ics.MaxTitle:
		return item, wire.Errorf(wire.Invalid, "say what to remind you of, in up to %d characters, like this:\n/remind Friday at 9 to renew the domain", ics.MaxTitle)
	case w.isEmpty():
		return item, nil
	case w.hasDelay && repeat != "":
		return item, wire.Errorf(wire.Invalid, "a reminder that repeats needs a time of day, like this:\n/remind every Monday at 8 to check the backups")
	case w.hasDelay:
		item.Zone, item.Start, item.Repeat = ics.UTC, ics.WallOf(now.Add(w.delay).UTC()), ""
	default:
		item.Start = item.startFor(w, repeat, now)
		if item.Zone, item.Repeat = "", repeat; item.Start <= ics.WallOf(now) && repeat == "" {
			return item, wire.Errorf(wire.Invalid, "%s is past, for it is now %s; name a later time, or set your zone with /timezone",
				item.Start.Face().Format(timeFormat), now.Format(timeFormat))
		}
	}
	item.Rule, item.Told = ruleOf(item.Repeat, item.Start), item.Start-1
	if item.Repeat != "" {
		item.Told = item.wallAt(now)
	}
	return item, nil
}

// startFor returns the first time that some words and a repeat give it.
func (r Reminder) startFor(w when, repeat string, now time.Time) ics.Wall {
	present := ics.WallOf(now)
	day, clock := present.Midnight(), w.timeOfDay(usualTime)
	if r.Number != 0 {
		next, waits := r.next(now)
		was := ics.WallOf(next)
		if clock = w.timeOfDay((was - was.Midnight()) / 60 * 60); w.day == nil && repeat != "" && repeat == r.Repeat {
			return r.Start.Midnight() + clock // the series keeps its days
		} else if w.day == nil && waits {
			day = was.Midnight()
		}
	}
	if day = w.firstDay(day); clock >= ics.Day && day == present.Midnight() && day+clock-ics.Day > present {
		clock -= ics.Day // after midnight, tonight has begun
	}
	isOff := func() bool { return repeat == "weekday" && isWeekend(day) }
	for day+clock <= present && !w.isPinned || isOff() && w.day == nil {
		day = w.firstDay(day + ics.Day)
	}
	return day + clock
}

func isWeekend(day ics.Wall) bool {
	weekday := day.Face().Weekday()
	return weekday == time.Saturday || weekday == time.Sunday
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
		own.Items = slices.DeleteFunc(own.Items, func(old Reminder) bool {
			return old.Repeat == "" && old.Told >= old.Start && old.Start < old.wallAt(now)-keptAfter
		})
		at := slices.IndexFunc(own.Items, func(item Reminder) bool { return item.Number == number })
		if at >= 0 {
			before = own.Items[at]
		} else if number != 0 || wish == nil {
			err = wire.Errorf(wire.Missing, "there is no reminder %d; /reminders lists them", number)
		} else if len(own.Items) >= maxReminders {
			err = wire.Errorf(wire.Limit, "there is room for %d reminders; /reminders lists them, and can delete some", maxReminders)
		}
		if err == nil && wish != nil {
			after, err = c.grant(*wish, before, now)
		}
		switch {
		case err != nil:
			return
		case wish == nil:
			own.Items = slices.Delete(own.Items, at, at+1)
		case at >= 0:
			own.Items[at] = after
		default:
			if cause := wire.CauseOf(ctx); cause != 0 {
				after.Cause = fmt.Sprint(cause, " ", wish.when.delay)
			}
			if twin := slices.IndexFunc(own.Items, func(item Reminder) bool {
				isSameMessage := item.Cause != "" && item.Cause == after.Cause
				return isSameMessage && item.Title == after.Title && (wish.when.hasDelay || item.Start == after.Start)
			}); twin >= 0 {
				after = own.Items[twin]
				return
			}
			own.Last++
			after.Number = own.Last
			own.Items = append(own.Items, after)
		}
		if tell != nil {
			c.Announce("", tell(before, after))
		}
	})
	c.toRing.Ring()
	return before, after, err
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
