package ics

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
)

func zone(t testing.TB, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		corpus.Lacks(t, "tzdata is not installed")
	}
	return zone
}

type found struct {
	*Event
	Occurrence
}

// between lists a file's occurrences between two days or times of a zone.
func between(t testing.TB, file File, zoneName, from, to string) (all []found) {
	at := func(text string) time.Time {
		moment, err := time.ParseInLocation("2006-01-02 15:04", (text + " 00:00")[:16], zone(t, zoneName))
		testbed.Must(t, err)
		return moment
	}
	budget := UsualBudget
	for _, event := range file.Events {
		if !event.Between(at(from), at(to), &file.Zones, &budget, func(one Occurrence) bool {
			all = append(all, found{event, one})
			return true
		}) {
			t.Errorf("%s was cut off", event.Title)
		}
	}
	slices.SortStableFunc(all, func(a, b found) int { return a.Occurrence.Start.Compare(b.Occurrence.Start) })
	return all
}

// describe writes each occurrence by a layout of time, in which LENGTH and TITLE stand for those.
func describe(all []found, layout string) string {
	var lines []string
	for _, one := range all {
		start, title := one.Occurrence.Start, one.Title+map[bool]string{true: " (cancelled)"}[one.Cancelled]
		if one.Place != "" {
			title += " @" + one.Place
		}
		lines = append(lines, strings.NewReplacer("LENGTH", fmt.Sprint(one.End.Sub(start).Hours(), "h"), "TITLE", title).Replace(start.Format(layout)))
	}
	return strings.Join(lines, ", ")
}

func TestPublicFiles(t *testing.T) {
	const berlin, eastern, day, minute, span = "Europe/Berlin", "America/New_York", "01-02", "01-02 15:04", "01-02 15:04 LENGTH"
	tried := map[string]bool{}
	for _, c := range []struct{ file, zone, from, to, layout, want string }{
		{"each_week_but_two_deleted", berlin, "2000-01-01", "2100-01-01", "x", "x, x, x, x, x, x"},
		{"three_events_one_edited", berlin, "2000-01-01", "2100-01-01", "TITLE", "test7, test7 - edited @location, test7"},
		{"duration_edited", berlin, "2019-03-18", "2019-03-21", "01-02 TITLE LENGTH", "03-18 original event 1h, 03-19 edited duration @location 3h, 03-20 original event 1h"},
		{"one_day_event_repeat_every_day", berlin, "2019-03-04", "2019-03-08", day, "03-04, 03-05, 03-06, 03-07"},
		{"one_day_event_repeat_every_day", berlin, "2019-03-05", "2019-03-06", day, "03-05"},
		{"zero_size_event", berlin, "2019-03-03", "2019-03-06", minute, "03-04 08:00"},
		{"zero_size_event", berlin, "2019-03-04 08:00", "2019-03-04 09:00", minute, "03-04 08:00"},
		{"zero_size_event", berlin, "2019-03-04 07:00", "2019-03-04 08:00", minute, ""},
		{"issue_18_cancel_status", berlin, "2020-01-28", "2020-01-31", "01-02 TITLE", "01-28 one is cancelled, 01-29 one is cancelled (cancelled), 01-30 one is cancelled"},
		{"issue_27_t1", berlin, "2020-04-25", "2020-04-30", day, "04-26, 04-28"},
		{"issue_27_t2", berlin, "2020-04-25", "2020-04-30", day, "04-26, 04-28"},
		{"issue_48_dst", "America/Chicago", "2020-12-11 10:00", "2020-12-11 15:00", "15:04", "10:15, 12:30, 14:15"},
		{"issue_107_omitting_last_event", "America/Los_Angeles", "2023-05-30", "2024-01-30", day, "06-01, 06-08"},
		{"issue_151_macos_linux_difference", "America/Los_Angeles", "2024-08-01", "2024-08-02", day, "08-01"},
		{"issue_151_macos_linux_difference", UTC, "2024-08-02 02:00", "2024-08-02 03:00", minute, "08-02 02:00"},
		{"recurring_events_moved", berlin, "2019-03-07", "2019-03-11", "01-02 15", "03-07 02, 03-08 01, 03-09 03, 03-10 02"},
		{"recurring_events_changed_duration", berlin, "2019-03-07", "2019-03-11", "01-02 LENGTH", "03-07 1h, 03-08 2h, 03-09 0.5h, 03-10 24h"},
		{"recurrence_sequence_number", UTC, "2020-09-22", "2020-09-23", "TITLE", "Modified event"},
		{"x_wr_timezone_simple_events_issue_59", eastern, "2021-12-22", "2021-12-23", span, "12-22 12:00 1h, 12-22 21:00 1h"},
		{"bad_ms_tz", UTC, "2000-01-01", "2020-08-26", span, "08-25 14:35 1.25h"},
		{"bad_ms_tz", UTC, "2020-12-16", "2030-01-01", span, "12-17 15:35 1.25h"},
		{"ms_timezones", UTC, "2000-01-01", "2020-06-10", span + " TITLE", "06-09 07:00 0.5h Log Yesterday's Jira time"},
		{"Office-2012-owa", UTC, "2020-10-01", "2020-11-03", span, "10-28 02:30 1.5h, 10-28 17:30 1.5h, 11-02 18:30 1.5h, 11-02 18:30 1.5h"},
		{"exchange_whole_day_moved_recurrence", eastern, "2026-02-19", "2026-03-02", span, "02-19 00:00 24h, 02-24 00:00 24h, 02-27 00:00 24h"},
		{"exchange_whole_day_moved_recurrence", eastern, "2026-08-14", "2030-01-01", day, "08-18"},
		{"google-calendar-kiev-tz", UTC, "2016-08-26", "2016-08-27", "15:04 TITLE", "11:00 bla bla"},
		{"test_with_forward_TZ", "Pacific/Auckland", "2000-01-01", "2020-10-19", span + " TITLE", "10-17 00:00 24h Fear TWD"},
		{"Bug1741093", eastern, "2007-07-01", "2007-08-01", "2 15 LENGTH", "2 08 9h, 3 08 9h, 4 08 9h, 5 08 9h, 6 08 9h, 16 08 9h, 17 08 9h, 18 08 9h, 19 08 9h, 20 08 9h, 30 08 9h, 31 08 9h"},
		{"Bug2916581", "Asia/Tokyo", "2009-12-25", "2010-01-03", span + " TITLE", "12-25 11:00 0.5h Friday Job, 12-26 11:00 0.5h Saturday Job, 01-01 11:00 0.5h Friday Job, 01-02 11:00 0.5h Saturday Job"},
		{"Bug2966236", "Asia/Shanghai", "2010-01-01", "2010-03-01", span, "01-19 08:00 0.5h, 01-26 08:00 0.5h, 02-02 08:00 0.5h, 02-09 08:00 0.5h, 02-16 08:00 0.5h, 02-23 08:00 0.5h"},
		{"Bug3007244", UTC, "2010-07-18", "2010-07-26", "2006-01-02 LENGTH", "2010-05-23 2448h"},
		{"Bug3007244", UTC, "2011-07-18", "2011-07-26", "2006-01-02 LENGTH", "2011-05-23 2448h"},
		{"MonthlyBySetPos1", eastern, "1996-01-01", "2004-12-31", span, "09-04 09:00 1h, 10-07 09:00 1h, 11-06 09:00 1h"},
		{"WeeklyCountWkst3", eastern, "1996-01-01", "1998-12-31", span, "08-05 09:00 1h, 08-10 09:00 1h, 08-19 09:00 1h, 08-24 09:00 1h"},
		{"USHolidays", eastern, "2006-01-01", "2006-12-31", day, "01-01, 01-16, 02-02, 02-12, 02-14, 02-20, 02-22, 03-17, 04-01, 04-02, 04-15, 04-16, 04-22, " +
			"05-05, 05-14, 05-29, 05-29, 06-14, 06-18, 07-04, 09-04, 10-09, 10-29, 10-31, 11-11, 11-23, 12-25"},
		{"timezone_same_start", "America/Los_Angeles", "2000-01-01", "2100-01-01", "2006-" + minute, "2017-02-24 12:00"},
	} {
		tried[c.file+".ics"] = true
		file, err := Read(strings.NewReader(corpus.Read(t, "ics/"+c.file+".ics")), zone(t, c.zone))
		if got := describe(between(t, file, c.zone, c.from, c.to), c.layout); got != c.want || err != nil || file.Faults != nil {
			t.Errorf("%s from %s:\n got %s\nwant %s\n%v %v", c.file, c.from, got, cmp.Or(c.want, "none"), err, file.Faults)
		}
	}
	files, _ := filepath.Glob(corpus.Path(t, "ics/*.ics"))
	for _, path := range files {
		if !tried[filepath.Base(path)] {
			t.Errorf("%s has no row here", path)
		}
	}
}
