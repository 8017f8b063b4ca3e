package ics

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

func TestEdges(t *testing.T) {
	const start = "UID:1 DTSTART:20270104T090000Z "
	whole := func(text string) error {
		file, err := Read(strings.NewReader(text), time.UTC)
		if err == nil && len(file.Faults) > 0 {
			return fmt.Errorf("%v", file.Faults)
		}
		return err
	}
	edge.Try(t, wire.MaxCalendar, "32 MiB", func(size int) error {
		text := calendar("X:#", start)
		return whole(strings.Replace(text, "#", edge.Letters(size-len(text)+1), 1))
	})
	edge.Try(t, maxDepth, "8 deep", func(size int) error {
		return whole(calendar(strings.Repeat("BEGIN:A ", size-1)+strings.Repeat("END:A ", size-1), start))
	})
	edge.Try(t, maxRule, "2000 bytes", func(size int) error {
		return whole(calendar("", start+"RRULE:FREQ=DAILY;COUNT="+strings.Repeat("0", size-18)+"1"))
	})
	edge.Try(t, maxDates, "500000", func(size int) error {
		return whole(calendar("", start+"EXDATE:20270105"+strings.Repeat(",20270105", size-1)))
	})
	edge.Try(t, MaxEvents, "100000 events", func(size int) error {
		return whole(calendar(edge.Each(size, "BEGIN:VEVENT DTSTART:20270104 END:VEVENT", " ")))
	})
	// The calendar's own zone is one. A name may have any prefix.
	edge.Try(t, maxZones, "500 zones", func(size int) error {
		return whole(calendar("", strings.Fields(edge.Each(size-1, "DTSTART;TZID=/a#/Europe/Berlin:20270104T090000", " "))...))
	})
	edge.Try(t, maxOwnZones, "define 20", func(size int) error {
		const zone = "BEGIN:VTIMEZONE TZID:own# BEGIN:STANDARD DTSTART:20200101T000000 TZOFFSETFROM:+0100 TZOFFSETTO:+0100 END:STANDARD END:VTIMEZONE"
		return whole(calendar(edge.Each(size, zone, " "), strings.Fields(edge.Each(size, "DTSTART;TZID=own#:20270104T090000", " "))...))
	})
	edge.Try(t, MaxTitle, "…", func(size int) error { return edge.Says(Line(strings.Repeat("é", size)), "…") })
}
