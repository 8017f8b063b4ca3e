package ics

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"aromba/internal/testbed"
)

// calendar makes a file of events, whose lines are split by spaces and whose own spaces are underscores.
func calendar(head string, events ...string) string {
	text := "BEGIN:VCALENDAR " + head
	for _, event := range events {
		text += " BEGIN:VEVENT " + event + " END:VEVENT"
	}
	return strings.ReplaceAll(strings.Join(strings.Fields(text+" END:VCALENDAR"), "\r\n"), "_", " ") + "\r\n"
}

func read(t testing.TB, text string) File {
	t.Helper()
	file, err := Read(strings.NewReader(text), zone(t, "Europe/Berlin"))
	testbed.Must(t, err)
	return file
}

const island = `BEGIN:VTIMEZONE TZID:Island
	BEGIN:STANDARD DTSTART:16010101T030000 TZOFFSETFROM:+0430 TZOFFSETTO:+0330 RRULE:FREQ=YEARLY;BYMONTH=9;BYDAY=1SU END:STANDARD
	BEGIN:DAYLIGHT DTSTART:20200301T020000 TZOFFSETFROM:+0330 TZOFFSETTO:+0430 RDATE:20270201T020000 END:DAYLIGHT END:VTIMEZONE`

func TestOccurrences(t *testing.T) {
	const ny, series = "DTSTART;TZID=America/New_York:", "UID:a SUMMARY:Old DTSTART:20270104T080000Z RRULE:FREQ=DAILY;COUNT=4"
	for name, c := range map[string]struct {
		head   string
		events []string
		want   string // in Berlin
	}{
		"a floating time is the owner's":      {"", []string{"DTSTART:20270327T090000 DTEND:20270327T100000 RRULE:FREQ=DAILY;COUNT=2"}, "03-27 09:00 1h, 03-28 09:00 1h"},
		"unless the file has a zone":          {"X-WR-TIMEZONE:Asia/Tokyo", []string{"DTSTART:20270104T090000"}, "01-04 01:00 0h"},
		"a series keeps its own clock":        {"", []string{ny + "20270313T090000 RRULE:FREQ=DAILY;COUNT=2"}, "03-13 15:00 0h, 03-14 14:00 0h"},
		"a time that is skipped":              {"", []string{"DTSTART:20270327T023000 RRULE:FREQ=DAILY;COUNT=3"}, "03-27 02:30 0h, 03-28 03:30 0h, 03-29 02:30 0h"},
		"a time that comes twice":             {"", []string{ny + "20271107T013000"}, "11-07 06:30 0h"},
		"a day lasts as long as it does":      {"", []string{"DTSTART;VALUE=DATE:20270328", "DTSTART:20271030T120000 DURATION:P1DT30M"}, "03-28 00:00 23h, 10-30 12:00 25.5h"},
		"an end in another zone":              {"", []string{"DTSTART:20270104T100000Z DTEND;TZID=America/New_York:20270104T130000"}, "01-04 11:00 8h"},
		"extra dates":                         {"", []string{"DTSTART:20270104T090000 DURATION:PT1H RRULE:FREQ=DAILY;COUNT=2 RDATE:20270105T080000Z,20270101T120000 RDATE;VALUE=DATE:20270109 RDATE;VALUE=PERIOD:20270110T100000/PT3H"}, "01-01 12:00 1h, 01-04 09:00 1h, 01-05 09:00 1h, 01-09 09:00 1h, 01-10 10:00 3h"},
		"deleted dates still count":           {"", []string{series + " EXDATE;TZID=Europe/Berlin:20270104T090000 EXDATE;VALUE=DATE:20270106"}, "01-05 09:00 0h, 01-07 09:00 0h"},
		"a last day is included":              {"", []string{"DTSTART:20270104T220000 RRULE:FREQ=DAILY;UNTIL=20270105"}, "01-04 22:00 0h, 01-05 22:00 0h"},
		"the start counts, rule or no":        {"", []string{"DTSTART:20270105T090000 RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=2"}, "01-05 09:00 0h, 01-11 09:00 0h"},
		"a month without the day is left out": {"", []string{"DTSTART:20270131T090000 RRULE:FREQ=MONTHLY;COUNT=2"}, "01-31 09:00 0h, 03-31 09:00 0h"},
		"moved from another year":             {"", []string{"UID:a RECURRENCE-ID:20261231T080000Z DTSTART:20270102T080000Z", "UID:a DTSTART:20261230T080000Z RRULE:FREQ=DAILY;COUNT=2"}, "01-02 09:00 0h"},
		"moved from a date onward":            {"", []string{series, "UID:a RECURRENCE-ID;RANGE=THISANDFUTURE:20270106T080000Z DTSTART:20270106T120000Z DURATION:PT2H"}, "01-04 09:00 0h, 01-05 09:00 0h, 01-06 13:00 2h, 01-07 13:00 2h"},
		"the newest version":                  {"", []string{"UID:a SEQUENCE:2 DTSTART:20270105T090000", "UID:a SEQUENCE:1 DTSTART:20270104T090000", "UID:a SEQUENCE:2 DTSTART:20270105T090000"}, "01-05 09:00 0h"},
		"an alarm's lines are not its own":    {"", []string{"BEGIN:VALARM DURATION:PT5H END:VALARM DTSTART:20270104T090000"}, "01-04 09:00 0h"},
		"a zone of the file's own":            {island, []string{"DTSTART;TZID=Island:20270104T120000 RDATE;TZID=Island:20270204T120000,20271004T120000"}, "01-04 09:30 0h, 02-04 08:30 0h, 10-04 10:30 0h"},
		"a file's own EST has summer time":    {strings.ReplaceAll(island, "Island", "EST"), []string{"DTSTART;TZID=EST:20270704T120000"}, "07-04 09:30 0h"},
		"a last day as its last second":       {"X-WR-TIMEZONE:America/Denver", []string{"DTSTART;VALUE=DATE:20270706 RRULE:FREQ=DAILY;UNTIL=20270707T055959Z"}, "07-06 00:00 24h"},
		"Outlook's whole day":                 {"", []string{"DTSTART;TZID=Tokyo_Standard_Time:20270708T000000 DTEND;TZID=Tokyo_Standard_Time:20270709T000000 X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"}, "07-08 00:00 24h"},
		"zones with no definition": {"", []string{"DTSTART;TZID=Tokyo_Standard_Time:20270104T120000", "DTSTART;TZID=/mozilla.org/20050126/Europe/London:20270704T120000",
			"DTSTART;TZID=(UTC+01:00)_Amsterdam,_Berlin:20270705T120000", "DTSTART;TZID=GMT+0300:20270706T120000"}, "01-04 04:00 0h, 07-04 13:00 0h, 07-05 12:00 0h, 07-06 11:00 0h"},
	} {
		file := read(t, strings.ReplaceAll(calendar(c.head, c.events...), "New York", "New_York"))
		if got := describe(between(t, file, "Europe/Berlin", "2027-01-01", "2028-01-01"), "01-02 15:04 LENGTH"); got != c.want || file.Faults != nil {
			t.Errorf("%s:\n got %s %v\nwant %s", name, got, file.Faults, c.want)
		}
	}
}

func TestAFileAsItIsReallySaved(t *testing.T) {
	clean := calendar("", `DTSTART;TZID=Europe/Berlin:20270104T090000 RRULE:FREQ=DAILY;COUNT=2 SUMMARY;ALTREP="cid:a;b":Zoë\,_9:30\nroom`)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16": string(wide), "no last ending": strings.TrimSpace(clean),
		"LF": strings.ReplaceAll(clean, "\r", ""), "CR": strings.ReplaceAll(clean, "\n", ""), "blank lines": "\n \n" + strings.ReplaceAll(clean, "\n", "\n\r\n"),
		"folded within a letter": strings.NewReplacer("ë", "\xc3\r\n \xab", "RRULE", "RR\n\tULE").Replace(clean),
		"lower case":             strings.NewReplacer("BEGIN", "begin", "VEVENT", "vevent", "DTSTART;TZID", "dtstart;tzid", "FREQ=DAILY", "freq=daily").Replace(clean),
		"two calendars":          calendar("") + "\ufeff" + clean,
	} {
		if got := describe(between(t, read(t, text), UTC, "2027-01-01", "2028-01-01"), "02 15 TITLE"); got != "04 08 Zoë, 9:30 room, 05 08 Zoë, 9:30 room" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAnEventThatCannotBeReadIsNamed(t *testing.T) {
	const start = "DTSTART:20270104T090000 "
	loop := "BEGIN:VTIMEZONE TZID:Loop BEGIN:STANDARD DTSTART;TZID=Loop:20200101T000000 TZOFFSETFROM:+0100 TZOFFSETTO:+0100 END:STANDARD END:VTIMEZONE"
	for lines, why := range map[string]string{
		"": "no DTSTART", "DTSTART:20270230T090000": "DTSTART is not a date", start + "DTEND:soon": "DTEND is not", start + "DURATION:1_hour": "DURATION is not",
		"DTSTART;TZID=Mars/Olympus:20270104T090000": "time zone", "DTSTART;TZID=../../etc/passwd:20270104T090000": "time zone", "DTSTART;TZID=Loop:20270104T090000": "time zone",
		start + "RRULE:FREQ=SOMETIMES": "wrong FREQ", start + "RRULE:FREQ=DAILY;INTERVAL=0": "wrong INTERVAL", start + "RRULE:FREQ=YEARLY;RSCALE=HEBREW": "not known",
		start + "RRULE:FREQ=DAILY;UNTIL=never": "UNTIL", start + "RRULE:FREQ=SECONDLY;COUNT=999999999": "too often", start + "EXRULE:FREQ=DAILY": "EXRULE",
		start + "EXDATE:tomorrow": "EXDATE", start + "RECURRENCE-ID:x": "RECURRENCE-ID", start + "BEGIN:VEVENT SUMMARY:Left DTSTART:19990101": "no END",
	} {
		file := read(t, calendar(loop, start+"SUMMARY:Before", "SUMMARY:Broken "+lines, start+"SUMMARY:After"))
		if len(file.Faults) != 1 || file.Faults[0].Title != "Broken" || file.Faults[0].Line != 14 || !strings.Contains(file.Faults[0].Why, why) {
			t.Errorf("%s: got %v, want %s", lines, file.Faults, why)
		}
		if got := describe(between(t, file, UTC, "2027-01-01", "2028-01-01"), "TITLE"); got != "Before, After" {
			t.Errorf("%s: got %s", lines, got)
		}
	}
}

type endless string

func (e endless) Read(into []byte) (int, error) {
	return copy(into, strings.Repeat(string(e), max(len(into)/len(e), 1))), nil
}

func TestAFileThatIsOfNoUse(t *testing.T) {
	whole := calendar("", "SUMMARY:Quince DTSTART:20270104")
	for why, files := range map[string][]io.Reader{
		"does not begin": {strings.NewReader(`{"error":"Quince"}`)},
		"empty":          {strings.NewReader(""), strings.NewReader("\r\n")},
		"web page":       {strings.NewReader("\n<!doctype html><title>Quince</title>\n" + whole)},
		"breaks off":     {strings.NewReader(strings.TrimSuffix(whole, "END:VCALENDAR\r\n"))},
		"nest":           {io.MultiReader(strings.NewReader("BEGIN:VCALENDAR\n"), endless("BEGIN:Quince\n"))},
		"100000 events":  {io.MultiReader(strings.NewReader("BEGIN:VCALENDAR\n"), endless("BEGIN:VEVENT\n"))},
		"32 MiB":         {io.MultiReader(strings.NewReader("BEGIN:VCALENDAR\n"), endless("X:"+strings.Repeat("Quince", 100)+"\n"))},
	} {
		for _, file := range files {
			_, err := Read(file, time.UTC)
			testbed.Has(t, fmt.Sprint(err), why)
			testbed.HasNot(t, fmt.Sprint(err), "Quince")
		}
	}
}

func TestEdgesASmallFileIsLittleWork(t *testing.T) {
	upTo := func(end int) string {
		text := "0"
		for i := 1; i < end; i++ {
			text += fmt.Sprint(",", i)
		}
		return text
	}
	var spellings []string
	for i := range maxZones {
		id := []byte("elsewhere")
		for at := range id {
			id[at] -= byte(i >> at & 1 * ('a' - 'A'))
		}
		spellings = append(spellings, "DTSTART;TZID="+string(id)+":20270101T000000")
	}
	part := " BEGIN:STANDARD DTSTART:20200101T000000 EXDATE:20200101T000000 TZOFFSETFROM:+0100 TZOFFSETTO:+0100 END:STANDARD"
	for name, text := range map[string]string{
		"a day with every second":  calendar("", slices.Repeat([]string{"DTSTART:20270101 RRULE:FREQ=DAILY;BYHOUR=" + upTo(24) + ";BYMINUTE=" + upTo(60) + ";BYSECOND=" + upTo(60)}, 50)...),
		"a zone in every spelling": calendar("BEGIN:VTIMEZONE TZID:elsewhere"+strings.Repeat(part, 2000)+" END:VTIMEZONE", spellings...),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		read(t, text)
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 100<<20 {
			t.Errorf("%s took %d MiB", name, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
	if file := read(t, calendar("", "DTSTART:20270101T000000"+strings.Repeat(" RRULE:FREQ=DAILY;COUNT=9999", 500))); file.Faults != nil {
		t.Errorf("one rule was counted again and again: %v", file.Faults)
	}
}

func TestATitleIsOnePlainLine(t *testing.T) {
	if got := Line(" a\x1b[2J\u202eb\u2028c\U000e0041\x00 👩\u200d💻 "); got != "a[2Jb c 👩\u200d💻" {
		t.Errorf("got %q", got)
	}
	if got := Line(strings.Repeat("é", 5000)); got != strings.Repeat("é", MaxTitle-1)+"…" {
		t.Errorf("got %q", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(calendar(island, "UID:a DTSTART;TZID=Island:20270104T120000 DURATION:P1DT1H RRULE:FREQ=MONTHLY;BYDAY=1MO,-2FR;BYSETPOS=1,-1;COUNT=9 EXDATE:20270201T083000Z",
		"UID:a RECURRENCE-ID;RANGE=THISANDFUTURE:20270301T073000Z DTSTART;VALUE=DATE:20270302", `DTSTART;TZID="(UTC+01:00)_Berlin":20270104T120000 RDATE:20270110T100000/PT3H RRULE:FREQ=HOURLY;BYWEEKNO=1;UNTIL=20280101`))
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := Read(strings.NewReader(text), time.UTC)
		from, to, budget := date(2027, 1, 1).Face(), date(2027, 4, 1).Face(), ruleBudget
		for _, event := range file.Events {
			event.Between(from, to, &file.Zones, &budget, func(one Occurrence) bool {
				if one.End.Before(one.Start) && event.Days == 0 || !one.Start.Before(to) || one.End.Before(from) {
					t.Errorf("%+v gave %v", event, one)
				}
				return true
			})
			if !slices.IsSorted(event.Skipped) || strings.ContainsAny(event.Title, "\n\x1b") {
				t.Errorf("got %+v", event)
			}
		}
	})
}
