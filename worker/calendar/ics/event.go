package ics

import (
	"slices"
	"time"
)

// An Event is one occurrence or a series. All its times are on the wall of its own zone. It is stored as JSON.
type Event struct {
	Title     string `json:"t"`
	Place     string `json:"p,omitempty"`
	Cancelled bool   `json:"c,omitempty"`
	AllDay    bool   `json:"a,omitempty"`
	// Zone is empty for a time that floats, and so is the owner's wherever they are.
	Zone  string `json:"z,omitempty"`
	Start Wall   `json:"b"`
	Length

	// Rule is an RRULE. Its COUNT and UNTIL mean nothing here: Until is its last possible time, if it has one.
	Rule  string  `json:"r,omitempty"`
	Until *Wall   `json:"u,omitempty"`
	Extra []Extra `json:"e,omitempty"`
	// Skipped has the times that are deleted or replaced, and SkippedDays whole days. Both are in order.
	Skipped     []Wall `json:"x,omitempty"`
	SkippedDays []Wall `json:"y,omitempty"`
	// Part is set if the series was changed from one occurrence onward.
	Part *Part `json:"o,omitempty"`
}

// An Extra is an occurrence beside those of the rule.
type Extra struct {
	Start Wall `json:"b"`
	Length
}

// A Part is the occurrences of a series from From up to To, each moved by Shift.
type Part struct{ From, To, Shift Wall }

// An Occurrence is one time at which an event takes place.
type Occurrence struct {
	// At is its start on the event's own wall, which names it whatever the owner's zone is.
	At         Wall
	Start, End time.Time
}

// Bounds returns Unix times between which all occurrences lie, in whichever zone.
func (e *Event) Bounds() (first, last int64) {
	from, to := e.Start, e.Start
	if e.Rule != "" {
		to = max(to, e.until())
	}
	to += e.roughly()
	for _, extra := range e.Extra {
		from, to = min(from, extra.Start), max(to, extra.Start+extra.roughly())
	}
	if e.Part != nil {
		from, to = from+e.Part.Shift, to+e.Part.Shift
	}
	return int64(from - Day), int64(to + Day)
}

func (e *Event) until() Wall {
	if e.Until == nil {
		return Horizon
	}
	return *e.Until
}

// Between yields the occurrences that overlap the time from from up to to, until yield returns false. They are in
// from's zone, which is also that of floating times. It reports whether the budget sufficed.
func (e *Event) Between(from, to time.Time, zones *Zones, budget *Budget, yield func(Occurrence) bool) bool {
	if first, last := e.Bounds(); last < from.Unix() || first > to.Unix() {
		return true
	}
	clock := zones.clock(e.Zone, from.Location())
	// The margins are for a clock change, and no wider, since a rule can have a time in every second.
	margin := func(instant int64) Wall {
		shift := clock(instant+int64(Day)) - clock(instant-int64(Day))
		return Wall(max(shift, -shift))
	}
	earliest := from.Unix() - int64(e.roughly())
	first := clock.wall(earliest) - margin(earliest) - margin(from.Unix()) - Wall(min(e.Days, 1))*Day
	last := clock.wall(to.Unix()) + margin(to.Unix())
	return e.each(first, last+1, budget, func(at Wall, length Length) bool {
		start, end := clock.instant(at), clock.instant(at+Wall(length.Days)*Day)+length.Seconds
		if start >= to.Unix() || end <= from.Unix() && start < from.Unix() {
			return true
		}
		return yield(Occurrence{at, time.Unix(start, 0).In(from.Location()), time.Unix(end, 0).In(from.Location())})
	})
}

// each yields the first occurrence, the extra ones, and those of the rule that start from from up to to.
func (e *Event) each(from, to Wall, budget *Budget, yield func(Wall, Length) bool) bool {
	part := Part{From: -1 << 60, To: 1 << 60}
	if e.Part != nil {
		part = *e.Part
	}
	offer := func(at Wall, length Length) bool {
		_, isSkipped := slices.BinarySearch(e.Skipped, at)
		_, isDaySkipped := slices.BinarySearch(e.SkippedDays, at.Midnight())
		return isSkipped || isDaySkipped || at < part.From || at >= part.To || yield(at+part.Shift, length)
	}
	isExtra := func(at Wall) bool {
		_, found := slices.BinarySearchFunc(e.Extra, at, func(extra Extra, at Wall) int { return int(extra.Start - at) })
		return found
	}
	if !isExtra(e.Start) && !offer(e.Start, e.Length) {
		return true
	}
	for _, extra := range e.Extra {
		if !offer(extra.Start, extra.Length) {
			return true
		}
	}
	if e.Rule == "" {
		return true
	}
	rule, err := parseRule(e.Rule, e.Start)
	from, to = max(from-part.Shift, part.From, e.Start+1), min(to-part.Shift, part.To, e.until()+1)
	return err == nil && rule.each(from, to, budget, func(at Wall) bool {
		return isExtra(at) || offer(at, e.Length)
	})
}
