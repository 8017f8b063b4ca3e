package ics

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/teambition/rrule-go"
	"pgregory.net/rapid"

	"aromba/internal/testbed"
)

// The library cannot be stopped, and begins at a rule's first time, so it serves only as a witness. The rules here
// keep clear of where it hangs or departs from the standard: sets that are empty, a week 52 that ends in January, and BYDAY both with and without a number.
func TestRulesAgreeWithALibrary(t *testing.T) {
	flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		some := func(name string, values ...string) string {
			chosen := rapid.SliceOfNDistinct(rapid.SampledFrom(values), 1, min(3, len(values)), rapid.ID).Draw(t, name)
			return ";" + name + "=" + strings.Join(chosen, ",")
		}
		maybe := func(part string) string { return rapid.SampledFrom([]string{"", part}).Draw(t, "part") }
		days, months := some("BYDAY", "MO", "TU", "TH", "SA", "SU"), some("BYMONTH", "1", "2", "6", "12")
		nth, monthDays, positions := some("BYDAY", "1MO", "-1FR", "2SU", "-3WE"), some("BYMONTHDAY", "1", "13", "28", "-1", "-9"), some("BYSETPOS", "1", "2", "-1")
		shape := rapid.SampledFrom([]struct {
			rule string
			days int
		}{
			{"YEARLY" + maybe(months) + maybe(monthDays), 3000}, {"YEARLY" + maybe(months) + nth, 3000}, {"YEARLY" + days + positions, 3000},
			{"YEARLY" + some("BYWEEKNO", "1", "20", "51", "-1") + days, 3000}, {"YEARLY" + some("BYYEARDAY", "1", "60", "366", "-1"), 3000},
			{"MONTHLY" + maybe(monthDays), 900}, {"MONTHLY" + nth, 900}, {"MONTHLY" + days + maybe(positions), 900},
			{"WEEKLY" + maybe(days) + maybe(months), 500}, {"DAILY" + maybe(months) + maybe(monthDays) + maybe(some("BYHOUR", "0", "9", "23")), 400},
			{"HOURLY" + maybe(days) + maybe(some("BYMINUTE", "0", "30")), 20}, {"MINUTELY" + maybe(some("BYHOUR", "0", "9")), 2},
		}).Draw(t, "shape")
		text := fmt.Sprintf("FREQ=%s;INTERVAL=%d%s", shape.rule, rapid.IntRange(1, 5).Draw(t, "interval"), maybe(";WKST=SU"))
		start := date(2024, 1, 1) + Wall(rapid.IntRange(0, 3*365*24*60).Draw(t, "start"))*minute
		from := start + Wall(rapid.IntRange(0, shape.days*24).Draw(t, "from"))*hour
		to := from + Wall(shape.days)*Day

		options, err := rrule.StrToROption(text)
		if err != nil {
			t.Fatal(err)
		}
		options.Dtstart = start.Face()
		witness, _ := rrule.NewRRule(*options)
		ours, err := parseRule(text, start)
		if err != nil {
			t.Fatal(err)
		}
		var got []time.Time
		ours.each(from, to, new(UsualBudget), func(at Wall) bool { got = append(got, at.Face()); return true })
		if want := witness.Between(from.Face(), (to - 1).Face(), true); !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("%s from %v:\n got %v\nwant %v", text, start.Face(), got, want)
		}
	})
}

func TestEdgesAnEndlessRuleEndsWithinItsBudget(t *testing.T) {
	for text, c := range map[string]struct {
		to      Wall
		isWhole bool
		most    Budget
	}{
		"FREQ=DAILY":                           {date(2027, 1, 8), true, 100}, // however long ago it began
		"FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30":   {date(2028, 1, 1), true, 1000},
		"FREQ=HOURLY;INTERVAL=2;BYHOUR=1":      {date(2028, 1, 1), true, 10_000},
		"FREQ=MONTHLY;BYDAY=53MO":              {date(2028, 1, 1), true, 1000},
		"FREQ=SECONDLY":                        {Horizon, false, ruleBudget + 10},
		"FREQ=SECONDLY;BYSETPOS=2":             {Horizon, false, ruleBudget + 10},
		"FREQ=SECONDLY;INTERVAL=2;BYSECOND=59": {Horizon, false, ruleBudget + 10},
	} {
		rule, err := parseRule(text, date(1601, 1, 1))
		testbed.Must(t, err)
		budget := UsualBudget
		if isWhole := rule.each(date(2027, 1, 1), c.to, &budget, func(Wall) bool { return true }); isWhole != c.isWhole || UsualBudget-budget > c.most {
			t.Errorf("%s: whole is %t, after %d steps", text, isWhole, UsualBudget-budget)
		}
	}
}
