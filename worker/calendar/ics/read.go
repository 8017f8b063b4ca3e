// Package ics reads an iCalendar file into events, and gives their occurrences.
//
//   - lines.go: from bytes to components
//   - read.go and series.go: from components to events, one by one and then by UID
//   - zones.go and wall.go: times, and the clocks that they are on
//   - rule.go and expand.go: recurrence, within a budget
//   - event.go: from an event to its occurrences
//
// A file is a stranger's. No error quotes it, and all work on it is bounded.
package ics

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	ical "github.com/arran4/golang-ical"
)

// MaxTitle is the most characters that are kept of a title or a place.
const MaxTitle = 200

// A File is what could be read of one.
type File struct {
	Events []*Event
	Zones  Zones
	Faults []Fault
}

// A Fault is an event that is missing or not as its file meant it.
type Fault struct {
	Title string
	Line  int
	Why   string
}

type reader struct {
	File
	owners *time.Location
	// Zones have a budget of their own, so that no event can spoil those of the others.
	budget, zoneBudget Budget
	dateCount          int
	// floating is the zone that the file gives its floating times, if any.
	floating string
	// defined has each VTIMEZONE by its TZID in lower case, and names what was made of each TZID in use.
	defined map[string]*component
	names   map[string]string
	// home is the TZID that the file's writer most likely lives in.
	home string
}

// Read fails only if the whole file is of no use. owners is the zone of its floating times, where they meet others.
func Read(file io.Reader, owners *time.Location) (File, error) {
	top, err := parse(file)
	if err != nil {
		return File{}, err
	}
	r := &reader{File: File{Zones: Zones{Own: map[string][]Change{}}}, owners: owners, budget: UsualBudget, zoneBudget: UsualBudget,
		defined: map[string]*component{}, names: map[string]string{}, home: top.value("X-WR-TIMEZONE")}
	for _, part := range top.parts {
		if id := strings.TrimRight(ical.FromText(part.value("TZID")), ":"); part.kind == "VTIMEZONE" {
			r.defined[strings.ToLower(id)], r.home = part, cmp.Or(r.home, id)
		}
	}
	r.floating, _ = r.zone(top.value("X-WR-TIMEZONE"))
	var entries []entry
	for _, part := range top.parts {
		if part.kind != "VEVENT" {
			continue
		}
		entry, err := r.entry(part)
		if err == nil {
			entries = append(entries, entry)
			if !utf8.ValidString(part.value("SUMMARY")) {
				err = errors.New("its title is not UTF-8, so some letters are lost")
			}
		} else {
			err = fmt.Errorf("%w, so it is left out", err)
		}
		if err != nil {
			r.Faults = append(r.Faults, Fault{title(part), part.line, err.Error()})
		}
	}
	r.join(entries)
	return r.File, nil
}

// Line returns text as one line of at most MaxTitle characters, without those that cannot be seen or that steer a screen.
func Line(text string) string {
	text = strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		// The joiners spell emoji and Persian.
		if r >= ' ' && r <= '~' || unicode.IsSpace(r) || unicode.Is(unicode.Join_Control, r) {
			return r
		}
		if r < 0xe0000 && !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point) {
			return r
		}
		return -1
	}, firstBytes(text, 8*MaxTitle))), " ")
	if utf8.RuneCountInString(text) > MaxTitle {
		return string([]rune(text)[:MaxTitle-1]) + "…"
	}
	return text
}

func title(c *component) string { return cmp.Or(Line(ical.FromText(c.value("SUMMARY"))), "(no title)") }

func (r *reader) stamp(p property, text string) (stamp, error) {
	s, err := parseStamp(text, p.zone)
	if err == nil && s.zone != UTC {
		s.zone, err = r.zone(s.zone)
	}
	if err != nil {
		return s, fmt.Errorf("its %s %w", p.name, err)
	}
	return s, nil
}

// onWall returns a time as an event's own clock shows it. One with no zone is on that clock already.
func (r *reader) onWall(s stamp, e *Event, own clock) Wall {
	switch {
	case e.AllDay && s.zone == UTC:
		// Exchange writes a day as the moment of its midnight, and others a last day as that of its last second.
		if home, _ := r.zone(r.home); home != "" {
			if there := r.Zones.clock(home, r.owners).wall(int64(s.wall)); there == there.Midnight() || there+1 == (there+1).Midnight() {
				return there.Midnight()
			}
		}
		fallthrough
	case e.AllDay:
		return s.wall.Midnight()
	case s.zone == "" || s.zone == e.Zone:
		return s.wall
	}
	return own.wall(r.Zones.clock(s.zone, r.owners).instant(s.wall))
}

// event reads a VEVENT or, given its clock, a part of a VTIMEZONE.
func (r *reader) event(c *component, own clock) (*Event, error) {
	first, found := c.find("DTSTART")
	if c.isBroken {
		return nil, errors.New("it has no END")
	} else if !found {
		return nil, errors.New("it has no DTSTART")
	}
	start, err := r.stamp(first, first.value)
	if err != nil {
		return nil, err
	}
	// Outlook can write a whole day from midnight to midnight, in its writer's zone.
	if start.zone != UTC && start.wall == start.wall.Midnight() && strings.EqualFold(c.value("X-MICROSOFT-CDO-ALLDAYEVENT"), "TRUE") {
		start.zone, start.isDate = "", true
	}
	e := &Event{Title: title(c), Place: Line(ical.FromText(c.value("LOCATION"))), Cancelled: strings.EqualFold(c.value("STATUS"), "CANCELLED"),
		AllDay: start.isDate, Zone: start.zone, Start: start.wall}
	if own == nil && !e.AllDay {
		e.Zone = cmp.Or(e.Zone, r.floating)
	}
	if own == nil {
		own = r.Zones.clock(e.Zone, r.owners)
	}
	if end, found := c.find("DTEND"); found && end.value != "" {
		e.Length, err = r.length(end, end.value, e, e.Start, own)
	} else if length, found := c.find("DURATION"); found {
		e.Length, err = r.length(length, length.value, e, e.Start, own)
	} else if e.AllDay {
		e.Days = 1
	}
	for _, p := range c.properties {
		switch {
		case err != nil:
		case p.name == "EXRULE" || p.name == "RRULE" && e.Rule != "" && e.Rule != p.value:
			err = errors.New("it has an EXRULE or a second RRULE, which the format has dropped")
		case p.name == "RRULE" && p.value != e.Rule:
			err = r.repeat(e, p.value, own)
		case p.name == "RDATE" || p.name == "EXDATE":
			err = r.dates(e, p, own)
		}
	}
	slices.SortStableFunc(e.Extra, func(a, b Extra) int { return cmp.Compare(a.Start, b.Start) })
	e.Extra = slices.CompactFunc(e.Extra, func(a, b Extra) bool { return a.Start == b.Start })
	return e, err
}

// length reads an end or a duration.
func (r *reader) length(p property, text string, e *Event, start Wall, own clock) (length Length, err error) {
	if p.name == "DURATION" || strings.ContainsAny(text, "Pp") {
		if length, err = parseLength(text); err != nil {
			err = fmt.Errorf("its %s %w", p.name, err)
		}
	} else {
		var end stamp
		end, err = r.stamp(p, text)
		if e.AllDay {
			length.Days = int64((r.onWall(end, e, own) - start) / Day)
		} else if end.zone == "" {
			length.Seconds = max(own.instant(end.wall)-own.instant(start), 0)
		} else {
			length.Seconds = max(r.Zones.clock(end.zone, r.owners).instant(end.wall)-own.instant(start), 0)
		}
	}
	if e.AllDay {
		length = Length{Days: max(int64((length.roughly()+Day-1)/Day), 1)}
	}
	return length, err
}

// repeat turns a COUNT into the last time, so that no agenda has to begin at the first.
func (r *reader) repeat(e *Event, text string, own clock) error {
	rule, err := parseRule(text, e.Start)
	if err != nil {
		return fmt.Errorf("its RRULE %w", err)
	} else if e.Rule = text; e.AllDay && (rule.frequency < Day || len(rule.hours)*len(rule.minutes)*len(rule.seconds) > 1) {
		return errors.New("it lasts all day, but its RRULE repeats it within a day")
	}
	if rule.until != "" {
		until, err := r.stamp(property{name: "UNTIL"}, rule.until)
		e.Until = new(r.onWall(until, e, own))
		if err != nil {
			return err
		} else if until.isDate || e.AllDay {
			*e.Until += Day - 1
		}
	}
	if left, last := rule.count-1, e.Start; left >= 0 {
		if left > 0 && !rule.each(e.Start+1, e.until()+1, &r.budget, func(at Wall) bool { left, last = left-1, at; return left > 0 }) {
			return errors.New("its RRULE repeats too often to be counted")
		}
		e.Until = &last
	}
	return nil
}

func (r *reader) dates(e *Event, p property, own clock) error {
	for text := range strings.FieldsFuncSeq(p.value, func(r rune) bool { return r == ',' }) {
		text, end, isPeriod := strings.Cut(text, "/")
		s, err := r.stamp(p, text)
		extra := Extra{r.onWall(s, e, own), e.Length}
		if isPeriod && err == nil {
			extra.Length, err = r.length(p, end, e, extra.Start, own)
		}
		r.dateCount++
		switch {
		case err != nil:
			return err
		case r.dateCount > maxDates:
			return fmt.Errorf("the file has over %d extra and deleted dates", maxDates)
		case p.name == "EXDATE":
			e.skip(extra.Start, s.isDate)
		case s.isDate:
			extra.Start += e.Start - e.Start.Midnight()
			fallthrough
		default:
			e.Extra = append(e.Extra, extra)
		}
	}
	return nil
}
