package ics

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	ical "github.com/arran4/golang-ical"
)

// UTC is the name of that zone.
const UTC = "UTC"

const (
	maxZones = 500
	// These two bound the zones that only the file knows, and the clock changes of each.
	maxOwnZones = 20
	maxChanges  = 1000
)

// A clock gives a zone's offset at a Unix time.
type clock func(instant int64) (offset int64)

func clockOf(zone *time.Location) clock {
	return func(instant int64) int64 {
		_, offset := time.Unix(instant, 0).In(zone).Zone()
		return int64(offset)
	}
}

// instant takes the first of a time that comes twice, and reads one that is skipped by the clock before the change.
func (c clock) instant(at Wall) int64 {
	before, after := c(int64(at-Day)), c(int64(at+Day))
	if before != after && c(int64(at)-before) != before && c(int64(at)-after) == after {
		return int64(at) - after
	}
	return int64(at) - before
}

func (c clock) wall(instant int64) Wall { return Wall(instant + c(instant)) }

// A Change is a Unix time, and the offset from then on. The first of a zone's also holds before its time.
type Change [2]int64

// Zones finds the clocks of events. Its zero value knows the machine's zones. It is not safe for concurrent use.
type Zones struct {
	// Own has the zones that only their file knows.
	Own    map[string][]Change
	clocks map[string]clock
}

// clock returns that of a name that reading gave an event, or else the one for floating times.
func (z *Zones) clock(name string, floating *time.Location) clock {
	if known := z.clocks[name]; known != nil {
		return known
	} else if name == "" {
		return clockOf(floating)
	} else if z.clocks == nil {
		z.clocks = map[string]clock{}
	}
	z.clocks[name] = clockOf(floating)
	if changes := z.Own[name]; len(changes) > 0 {
		z.clocks[name] = func(instant int64) int64 {
			after, _ := slices.BinarySearchFunc(changes, instant+1, func(c Change, at int64) int { return cmp.Compare(c[0], at) })
			return changes[max(after-1, 0)][1]
		}
	} else if zone := load(name); zone != nil {
		z.clocks[name] = clockOf(zone)
	}
	return z.clocks[name]
}

func load(name string) *time.Location {
	if zone, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" {
		return zone
	}
	return ical.WindowsTimezoneToIANA(name)
}

var (
	errZone      = errors.New("is in a time zone that neither the file nor this server knows")
	errManyZones = fmt.Errorf("is in a time zone that is unknown or one too many: a file may name %d zones, and define %d", maxZones, maxOwnZones)
)

// zone returns the name to keep for a file's TZID. The machine's rules come first, since a file's are often out of date.
// That does not hold for letters such as EST, which have no summer time on the machine and often have in a file.
func (r *reader) zone(id string) (string, error) {
	name, isKnown := r.names[id]
	if !isKnown && len(r.names) < maxZones && len(id) < 200 {
		r.names[id] = "" // for a definition that leads back to itself
		zone := load(id)
		var changes []Change
		if zone == nil || len(id) == len("EST") && id != UTC {
			changes = r.changes(r.defined[strings.ToLower(id)])
		}
		if zone == nil && changes == nil {
			zone, changes = guess(id)
		}
		if changes != nil && len(r.Zones.Own) < maxOwnZones {
			name, r.Zones.Own[id] = id, changes
		} else if zone != nil {
			name = zone.String()
		}
		r.names[id] = name
	}
	switch {
	case name != "" || id == "":
		return name, nil
	case len(r.names) == maxZones || len(r.Zones.Own) == maxOwnZones:
		return "", errManyZones
	}
	return "", errZone
}

// changes works out a VTIMEZONE, or returns nothing if it cannot be.
func (r *reader) changes(definition *component) (changes []Change) {
	if definition == nil {
		return nil
	}
	earliest := Change{1 << 62}
	for _, part := range definition.parts {
		// Each spelling of its name has it worked out again.
		r.zoneBudget -= Budget(10 * (1 + len(part.properties)))
		if r.zoneBudget < 0 {
			return nil
		}
		before, beforeError := time.Parse("-0700", firstBytes(part.value("TZOFFSETFROM"), 5))
		after, afterError := time.Parse("-0700", firstBytes(part.value("TZOFFSETTO"), 5))
		if beforeError != nil || afterError != nil {
			return nil
		}
		from, to := int64(WallOf(before))-before.Unix(), int64(WallOf(after))-after.Unix()
		onsets, err := r.event(part, func(int64) int64 { return from })
		if err != nil || !onsets.each(Dawn, Horizon, &r.zoneBudget, func(at Wall, _ Length) bool {
			changes = append(changes, Change{int64(at) - from, to})
			return len(changes) < maxChanges
		}) || len(changes) >= maxChanges {
			return nil
		}
		if began := int64(onsets.Start) - from; began < earliest[0] {
			earliest = Change{began, from}
			if onsets.Start < Dawn {
				earliest = Change{began, to} // it has had its change
			}
		}
	}
	if len(definition.parts) > 0 {
		changes = append(changes, Change{-1 << 40, earliest[1]})
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a[0], b[0]) })
	return changes
}

func firstBytes(text string, count int) string { return text[:min(len(text), count)] }

// guess reads a name that comes with no definition: /mozilla.org/2005/Europe/Berlin, or Outlook's (UTC+01:00) Amsterdam, Berlin.
// One of Outlook's that names no known place has its offset all year.
func guess(id string) (*time.Location, []Change) {
	for rest, more := id, true; more; _, rest, more = strings.Cut(rest, "/") {
		if zone := load(rest); zone != nil && strings.Contains(rest, "/") {
			return zone, nil
		}
	}
	label := regexp.MustCompile(`^\(?(?:UTC|GMT) ?(?:([+-]\d\d)[:.]?(\d\d))?\)? *(\D*)$`).FindStringSubmatch(id)
	if label == nil {
		return nil, nil
	}
	stated, err := time.Parse("-0700", cmp.Or(label[1]+label[2], "+0000"))
	if err != nil {
		return nil, nil
	}
	offset := int64(WallOf(stated)) - stated.Unix()
	region, _, _ := strings.Cut(label[3], " Time")
	names := []string{region + " Standard Time"}
	for city := range strings.SplitSeq(label[3], ", ") {
		for _, continent := range []string{"Europe/", "America/", "Asia/", "Australia/", "Africa/", "Pacific/"} {
			names = append(names, continent+strings.ReplaceAll(city, " ", "_"))
		}
	}
	for _, name := range names[:min(len(names), 50)] {
		if zone, year := load(name), time.Now().Year(); zone != nil && offset == min(clockOf(zone)(int64(date(year, 1, 1))), clockOf(zone)(int64(date(year, 7, 1)))) {
			return zone, nil
		}
	}
	return nil, []Change{{0, offset}}
}
