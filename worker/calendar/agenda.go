package calendar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/worker/calendar/ics"
)

const (
	usualDays = 7
	// An agenda has at most so many occurrences of one calendar, and of one event on one day.
	maxOccurrences = 20_000
	maxDaily       = 48
	// InChat is how many occurrences a message lists, and the model is shown at once.
	InChat = 60
)

// Agenda returns what takes place on some days: with none named, today and the six after it.
func (c *Calendar) Agenda(ctx context.Context, days wire.Days) (wire.Agenda, error) {
	agenda, _, err := c.agenda(ctx, days)
	return agenda, err
}

// agenda also returns the titles that its notes name.
func (c *Calendar) agenda(ctx context.Context, days wire.Days) (agenda wire.Agenda, named []string, err error) {
	now := c.Now()
	if agenda.From, agenda.To, err = span(days, now); err == nil {
		err = c.on(ctx)
	}
	if err != nil {
		return wire.Agenda{}, nil, err
	}
	agenda.Occurrences = []wire.Occurrence{}
	own := gathering{Agenda: &agenda, budget: ics.UsualBudget}
	for _, item := range c.Reminders() {
		own.add(&item.Event, &ics.Zones{}, wire.Occurrence{Reminder: item.Number})
	}
	for _, one := range c.List() {
		g := gathering{Agenda: &agenda, budget: ics.UsualBudget}
		if err := c.eachEvent(ctx, one.Name, agenda.From, agenda.To, func(event *ics.Event, zones *ics.Zones) bool {
			return g.add(event, zones, wire.Occurrence{Calendar: one.Name})
		}); err != nil {
			return wire.Agenda{}, nil, err
		}
		agenda.Notes = append(agenda.Notes, one.Troubles(now)...)
		for _, title := range g.cut[:min(len(g.cut), namedFaults)] {
			agenda.Notes = append(agenda.Notes, fmt.Sprintf("In %s, “%s” repeats too often, and is cut off.", one.Name, wire.Inert(title)))
			named = append(named, title)
		}
		if g.isFull() || len(g.cut) > namedFaults {
			agenda.Notes = append(agenda.Notes, fmt.Sprintf("%s has more in these days than an agenda takes, so some are missing; ask for fewer days.", one.Name))
		}
		for _, fault := range one.Faults {
			named = append(named, fault[:max(strings.LastIndex(fault, "”"), 0)])
		}
	}
	slices.SortStableFunc(agenda.Occurrences, func(a, b wire.Occurrence) int { return cmp.Or(a.Start.Compare(b.Start), b.End.Compare(a.End)) })
	return agenda, named, nil
}

// A gathering adds one calendar's occurrences to an agenda.
type gathering struct {
	*wire.Agenda
	budget ics.Budget
	count  int
	// cut has the titles of the events that were.
	cut []string
}

func (g *gathering) isFull() bool { return g.count >= maxOccurrences }

// add reports whether there is room for more.
func (g *gathering) add(event *ics.Event, zones *ics.Zones, one wire.Occurrence) bool {
	one.Title, one.Place, one.AllDay = event.Title, event.Place, event.AllDay
	if event.Cancelled {
		one.Status = wire.Cancelled
	}
	day, onDay := ics.Wall(0), 0
	isWhole := event.Between(g.From, g.To, zones, &g.budget, func(at ics.Occurrence) bool {
		onDay++
		if at.At.Midnight() != day {
			day, onDay = at.At.Midnight(), 1
		}
		if onDay <= maxDaily {
			one.Start, one.End = at.Start, at.End
			g.Occurrences = append(g.Occurrences, one)
			g.count++
		}
		return onDay <= maxDaily && g.count < maxOccurrences
	})
	if onDay > maxDaily || !isWhole {
		g.cut = append(g.cut, event.Title)
	}
	return !g.isFull()
}

// span includes the last day, but ends at a last time.
func span(days wire.Days, now time.Time) (from, to time.Time, err error) {
	read := func(text string, today time.Time) (at ics.Wall, hasTime bool) {
		if exact, wrong := time.Parse(time.RFC3339, text); wrong == nil {
			return ics.WallOf(exact.In(now.Location())), true
		}
		var w when
		if rest := w.take(strings.Fields(text)); len(rest) > 0 || w.repeat != "" || w.fault != nil {
			err = cmp.Or(err, w.fault, error(wire.Errorf(wire.Invalid, "that is not a day; write it like %s, 8 Jan, friday or tomorrow", now.Format(time.DateOnly))))
		} else if w.hasDelay {
			return ics.WallOf(now.Add(w.delay)), true
		} else if w.isPinned {
			today = now
		}
		return w.firstDay(ics.WallOf(today).Midnight()) + w.clock, w.hasClock
	}
	first, _ := read(days.From, now)
	end, hasTime := read(days.To, now)
	if days.To == "" {
		end = first.Midnight() + usualDays*ics.Day
	} else if end < first.Midnight() {
		end, _ = read(days.To, first.Face()) // from friday to monday
	}
	if days.To != "" && !hasTime {
		end += ics.Day
	}
	if err == nil && (end <= first || first < ics.Dawn || end > ics.Horizon) {
		err = wire.Errorf(wire.Invalid, "an agenda must end after it begins, and lie in the years 1900 to 2199; give other days")
	}
	return first.In(now.Location()), end.In(now.Location()), err
}

// DaysIn reads what follows /agenda: nothing, a day, two days with "to" between them, "week", "next week" or "month".
func DaysIn(text string) wire.Days {
	text = strings.TrimPrefix(strings.TrimPrefix(strings.Join(strings.Fields(strings.ToLower(text)), " "), "from "), "for ")
	switch text {
	case "", "week", "this week":
		return wire.Days{}
	case "next week":
		return wire.Days{From: "next monday"}
	case "month", "this month":
		return wire.Days{To: "in 30 days"}
	}
	from, to, isSpan := strings.Cut(text, " to ")
	if !isSpan {
		to = from
	}
	return wire.Days{From: from, To: to}
}

// Morning sends the day's agenda, if it has anything, or if a calendar is out of date.
func (c *Calendar) Morning(ctx context.Context) {
	agenda, err := c.Agenda(ctx, DaysIn("today"))
	isStale := slices.ContainsFunc(c.List(), func(one wire.Calendar) bool { return one.Failure != "" })
	if err == nil && (len(agenda.Occurrences) > 0 || isStale) {
		c.Announce("agenda", c.clean("Your agenda for the day:\n"+agenda.Text(InChat)))
		c.Store.Save()
	}
}
