package wire_test

import (
	"fmt"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

func TestCapsAndTimesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{"2.5": "$2.50", "$ 2,50": "$2.50", "0,005": "$0.0050", "1000": "$1000.00", "1,000": "thousands or cents", "$1,000.50": "such as", "€2": "such as"} {
		limit, err := wire.ParseCap(typed)
		testbed.Has(t, fmt.Sprint(limit.Daily, err), want)
	}
	for typed, want := range map[string]string{"19": "19:00", "7.30 PM": "19:30", "7:30\u202fpm": "19:30", "1 2": "not a time", "24:00": "not a time"} {
		at, err := wire.TimeOfDay(typed)
		testbed.Has(t, fmt.Sprint(at.Format("15:04"), err), want)
	}
}

// It passes maxCalendarAddress too.
func TestEdges(t *testing.T) {
	edge.Try(t, int(wire.MaxCap), "up to 10000", func(size int) error { return edge.Of(wire.ParseCap(fmt.Sprint(size))) })
	edge.Try(t, 2000, "at most 2000", func(size int) error { return edge.Of(wire.CalendarAddress("https://a/" + edge.Letters(size-10))) })
}
