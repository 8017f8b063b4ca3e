package calendar

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"aromba/internal/wire"
	"aromba/worker/calendar/ics"
	"aromba/worker/store"
)

const (
	// An agenda reads only the batches that reach into its days, so nothing is held in memory between two.
	batchEvents = 100
	// maxCopy keeps ten calendars within what a backup takes.
	maxCopy = 16 << 20
	// namedFaults are named with every agenda.
	namedFaults = 5
)

// A lastCopy is what is known of a calendar's last good copy.
type lastCopy struct {
	wire.Calendar
	// Sum spares the disk a copy that has not changed.
	Sum string
}

// A batch is stored as JSON. The first of a calendar has only its zones.
type batch struct {
	Zones  map[string][]ics.Change `json:"zones,omitempty"`
	Events []*ics.Event            `json:"events,omitempty"`
}

// batches puts events that lie near each other together. The long series come last, so that they are the first to be cut off.
// It stops at maxCopy, since a small file can stand for a very large one.
func batches(file ics.File) ([]store.Batch, error) {
	type bounded struct {
		*ics.Event
		first, last int64
		length      int
	}
	events := make([]bounded, len(file.Events))
	for i, event := range file.Events {
		first, last := event.Bounds()
		length, _ := slices.BinarySearch([]ics.Wall{30 * ics.Day, 1000 * ics.Day}, ics.Wall(last-first))
		events[i] = bounded{event, first, last, length}
	}
	slices.SortStableFunc(events, func(a, b bounded) int { return cmp.Or(a.length-b.length, cmp.Compare(a.last, b.last)) })
	zones, _ := json.Marshal(batch{Zones: file.Zones.Own})
	stored := []store.Batch{{First: math.MinInt64, Last: math.MaxInt64, Events: zones}}
	size := len(zones)
	for some := range slices.Chunk(events, batchEvents) {
		var content batch
		one := store.Batch{First: math.MaxInt64, Last: math.MinInt64}
		for _, event := range some {
			one.First, one.Last = min(one.First, event.first), max(one.Last, event.last)
			content.Events = append(content.Events, event.Event)
		}
		one.Events, _ = json.Marshal(content)
		if stored, size = append(stored, one), size+len(one.Events); size > maxCopy {
			return nil, wire.Errorf(wire.Limit, "its titles and times take over %d MiB; use a calendar with fewer years in it", maxCopy>>20)
		}
	}
	return stored, nil
}

// keep makes a file the last good copy. Its caller holds c.changing.
func (c *Calendar) keep(name, host string, file ics.File) error {
	stored, err := batches(file)
	if err != nil {
		return err
	}
	hash := sha256.New()
	for _, one := range stored {
		hash.Write(one.Events)
	}
	kept := lastCopy{
		Calendar: wire.Calendar{Name: name, Host: host, Events: len(file.Events), Copied: c.Now().Truncate(time.Second), Faulty: len(file.Faults)},
		Sum:      fmt.Sprintf("%.16x", hash.Sum(nil)),
	}
	for _, fault := range file.Faults[:min(len(file.Faults), namedFaults)] {
		kept.Faults = append(kept.Faults, fmt.Sprintf("“%s” at line %d cannot be read: %s", wire.Inert(fault.Title), fault.Line, fault.Why))
	}
	if kept.Sum != c.copies[name].Sum {
		if err := c.Store.ReplaceCalendar(name, stored); err != nil {
			return fmt.Errorf("the copy cannot be saved (%w); check that the disk has room", err)
		}
	}
	c.note(func() { c.copies[name] = kept })
	return nil
}

// eachEvent calls take with the events of a copy that may lie between two times, until it returns false.
func (c *Calendar) eachEvent(ctx context.Context, name string, from, to time.Time, take func(*ics.Event, *ics.Zones) bool) error {
	stored, err := c.Store.CalendarBatches(ctx, name, from.Unix(), to.Unix())
	var zones ics.Zones
	for i := 0; i < len(stored) && err == nil; i++ {
		var content batch
		err = json.Unmarshal(stored[i], &content)
		if i == 0 {
			zones.Own = content.Zones
		}
		for _, event := range content.Events {
			if !take(event, &zones) {
				return nil
			}
		}
	}
	if err != nil {
		return fmt.Errorf("the copy of the calendar %s cannot be read (%w); remove it, and add it again", name, err)
	}
	return nil
}
