package ics

import (
	"cmp"
	"slices"
	"strconv"
)

const (
	// maxParts bounds the copies of one series.
	maxParts = 20
	// maxDates bounds the extra and deleted dates of a file.
	maxDates = 500_000
)

// An entry is a VEVENT, before it has met the others of its UID.
type entry struct {
	*Event
	uid            string
	line, sequence int
	// replaces is the occurrence of its series that it stands for. With onward, the later ones follow it.
	replaces *stamp
	onward   bool
}

func (r *reader) entry(c *component) (e entry, err error) {
	e.uid, e.line = c.value("UID"), c.line
	e.sequence, _ = strconv.Atoi(c.value("SEQUENCE"))
	if id, found := c.find("RECURRENCE-ID"); found {
		replaces, err := r.stamp(id, id.value)
		e.replaces, e.onward = &replaces, id.onward
		if err != nil {
			return e, err
		}
		// It is one occurrence, though some writers copy the series' rule into it. A cancelled one may have no start.
		c.properties = slices.DeleteFunc(c.properties, func(p property) bool { return p.name == "RRULE" || p.name == "RDATE" || p.name == "EXDATE" })
		id.name = "DTSTART"
		c.properties = append(c.properties, id)
	}
	e.Event, err = r.event(c, nil)
	return e, err
}

func (e *Event) skip(at Wall, wholeDay bool) {
	if wholeDay {
		e.SkippedDays = append(e.SkippedDays, at)
	} else {
		e.Skipped = append(e.Skipped, at)
	}
}

// join makes the file's events: the newest version of each, with its changed occurrences taken out of its series.
func (r *reader) join(entries []entry) {
	type key struct {
		uid      string
		replaces stamp
	}
	type version struct {
		key
		start Wall
		title string
	}
	keyOf := func(e entry) key { return key{e.uid, *cmp.Or(e.replaces, &stamp{})} }
	newest, seen := map[key]int{}, map[version]bool{}
	for _, e := range entries {
		newest[keyOf(e)] = max(newest[keyOf(e)], e.sequence)
	}
	// Events that only share a UID are all kept: files made by hand have such.
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		this := version{keyOf(e), e.Start, e.Title}
		if e.uid != "" && (max(e.sequence, 0) < newest[this.key] || seen[this]) {
			return true
		}
		seen[this] = true
		return false
	})
	changes := map[string][]entry{}
	for _, e := range entries {
		r.Events = append(r.Events, e.Event)
		if e.replaces != nil && e.uid != "" {
			changes[e.uid] = append(changes[e.uid], e)
		}
	}
	for _, e := range entries {
		if e.replaces == nil {
			r.change(e, changes[e.uid])
			delete(changes, e.uid)
		}
	}
}

func (r *reader) change(series entry, changes []entry) {
	own := r.Zones.clock(series.Zone, r.owners)
	at := func(change entry) Wall { return r.onWall(*change.replaces, series.Event, own) }
	for _, change := range changes {
		series.skip(at(change), change.replaces.isDate)
		if change.Title == title(&component{}) {
			change.Title = series.Title
		}
	}
	slices.Sort(series.Skipped)
	slices.Sort(series.SkippedDays)
	changes = slices.DeleteFunc(changes, func(change entry) bool { return !change.onward })
	// Each part is stored with all the series' dates.
	r.dateCount += len(changes) * (len(series.Skipped) + len(series.SkippedDays) + len(series.Extra))
	if len(changes) > maxParts || len(changes) > 0 && r.dateCount > maxDates {
		r.Faults = append(r.Faults, Fault{series.Title, series.line, "it is changed from a date onward too often, so those changes hold for one occurrence each"})
		changes = nil
	}
	slices.SortFunc(changes, func(a, b entry) int { return cmp.Compare(at(a), at(b)) })
	before := series.Event
	for _, change := range changes {
		before.Part = cmp.Or(before.Part, &Part{From: Dawn})
		before.Part.To = at(change)
		later := *series.Event
		later.Title, later.Place, later.Cancelled, later.Length = change.Title, change.Place, change.Cancelled, change.Length
		later.Part = &Part{at(change), Horizon, r.onWall(stamp{change.Start, change.Zone, change.AllDay}, series.Event, own) - at(change)}
		before = &later
		r.Events = append(r.Events, &later)
	}
}
