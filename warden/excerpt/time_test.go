package excerpt

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed/corpus"
	"aromba/internal/wire"
)

// stamps are read half an hour before 2029 begins in Berlin. The times wanted are in UTC.
var stamps = []struct{ line, want string }{
	{"2024-05-01T12:00:07.123456+02:00 host sshd", "2024-05-01 10:00:07"},
	{"2024-05-01T12:00:09.1-05:30 host sshd", "2024-05-01 17:30:09"},
	{`{"time":"2024-05-01T12:00:07Z"}`, "2024-05-01 12:00:07"},
	{`{"zero":"0001-01-01T00:00:00Z","at":"2024-05-01T12:00:07+0100"}`, "2024-05-01 11:00:07"},
	{"2024-05-01 12:00:07 status installed", "2024-05-01 10:00:07"},
	{"2024-01-01 12:00:07,123 - app - INFO", "2024-01-01 11:00:07"},
	{"2024-05-01 12:00:07.123 UTC [1] LOG", "2024-05-01 12:00:07"},
	{"2024-05-01 12:00:07.123 -03 [1] LOG", "2024-05-01 15:00:07"},
	{"2024-05-01 12:00:07 -12.5 degrees", "2024-05-01 10:00:07"},
	{"2024-05-01  9:00:07 0 [Note] InnoDB", "2024-05-01 07:00:07"},
	{"Start-Date: 2024-05-01  12:00:07", "2024-05-01 10:00:07"},
	{"2024/05/01 12:00:07 [error] 1#0", "2024-05-01 10:00:07"},
	{"2001:db8:11:22:33::1 - ann [01/May/2024:12:00:07 -0700] GET", "2024-05-01 19:00:07"},
	{"1:M 01 May 2024 12:00:07.123 * Ready", "2024-05-01 10:00:07"},
	{"[01-May-2024 12:00:07 UTC] PHP Warning", "2024-05-01 12:00:07"},
	{"[Wed May 01 12:00:07.123456 2024] [core:error]", "2024-05-01 10:00:07"},
	{"May  1 12:00:07 host cron", "2028-05-01 10:00:07"},
	{"May  1 12:00:08 2024abcdef12 cron", "2028-05-01 10:00:08"},
	{"May  1 12:00:09 1234 cron", "2028-05-01 10:00:09"},
	{"May  1 12:00:07 UTCbox cron", "2028-05-01 10:00:07"},
	{"Dec 31 23:29:59 host cron", "2028-12-31 22:29:59"},
	{"Jan  1 00:10:00 host-further-east cron", "2028-12-31 23:10:00"},
	{"Jan  5 12:00:00 host cron", "2028-01-05 11:00:00"},
	{"Feb 29 12:00:00 host cron", "2028-02-29 11:00:00"},
	{"", ""}, {"took 00:00:07", ""}, {"2024-13-01 12:00:07", ""}, {"2024-05-01 12:00:61", ""}, {"mac 00:11:22:33:44:55", ""},
}

var newYearsEve = time.Date(2028, 12, 31, 22, 30, 0, 0, time.UTC)

func TestTimeIn(t *testing.T) {
	clock := clock{now: newYearsEve}
	for _, c := range stamps {
		if got, ok := clock.timeIn([]byte(c.line)); ok != (c.want != "") || ok && got.UTC().Format(time.DateTime) != c.want {
			t.Errorf("%q: got %v, want %q", c.line, got.UTC(), c.want)
		}
	}
}

func TestAfterTheTurnOfTheYear(t *testing.T) {
	for line, want := range map[string]string{"Dec 31 23:59:59": "2028-12-31", "Jan  2 08:00:00": "2029-01-02", "Feb 29 12:00:00": "2028-02-29"} {
		clock := clock{now: newYearsEve.AddDate(0, 0, 2)}
		if got, _ := clock.timeIn([]byte(line)); got.Format(time.DateOnly) != want {
			t.Errorf("%q: got %v, want %s", line, got, want)
		}
	}
}

func TestTimesInRealLogs(t *testing.T) {
	written := map[string]*regexp.Regexp{
		"Jan _2 15:04:05":            regexp.MustCompile(`^(\w{3} .\d \S{8}) `),
		"2006/01/02 15:04:05":        regexp.MustCompile(`^(\d{4}/\S+ \S+) `),
		"02/Jan/2006:15:04:05 -0700": regexp.MustCompile(`^\S+ - - \[(.*?)\]`),
	}
	logs, _ := filepath.Glob(corpus.Path(t, "logs/*.log"))
	if len(logs) == 0 {
		t.Fatal("the corpus has no logs")
	}
	for _, log := range logs {
		text := corpus.Read(t, "logs/"+filepath.Base(log))
		clock := clock{now: time.Now()}
		var times []time.Time
		for line := range strings.Lines(text) {
			got, dated := clock.timeIn([]byte(line))
			agrees := !dated
			for layout, pattern := range written {
				if want := pattern.FindStringSubmatch(line); want != nil {
					agrees, times = got.Format(layout) == want[1], append(times, got)
				}
			}
			if !agrees {
				t.Fatalf("%s: got %v from %q", log, got, line)
			}
		}
		// An access log is not quite in order, and still no line may be missed from the end.
		for i := 0; i < len(times); i += len(times)/8 + 1 {
			if sift(t, wire.Filter{Since: times[i], Tail: 5000}, text).Lines == 0 {
				t.Errorf("%s has nothing since %v", log, times[i])
			}
		}
	}
}

func TestAStaleLineDoesNotEndTheSearch(t *testing.T) {
	text := strings.Repeat("2024-05-01T12:00:00Z new\n"+strings.Repeat("2020-01-01T00:00:00Z old\n", 99), 50)
	if got := sift(t, wire.Filter{Since: noon, Tail: 100}, text); got.Lines != 50 {
		t.Errorf("got %d of 50 lines", got.Lines)
	}
}

func TestUndatedLinesGoByTheirNeighbours(t *testing.T) {
	const text = "banner\nrule\n2020-01-01T00:00:00Z old\n  trace\n2024-05-01T12:00:00Z new\n  cause\n"
	for filter, want := range map[wire.Filter]string{
		{Since: noon, Head: 1}:        "2024-05-01T12:00:00Z new\n",
		{Since: noon, Tail: 9}:        "2024-05-01T12:00:00Z new\n  cause\n",
		{Until: noon.Add(-1)}:         "banner\nrule\n2020-01-01T00:00:00Z old\n  trace\n",
		{Until: noon, Head: 1}:        "banner\n",
		{Since: noon.Add(1), Tail: 9}: "",
	} {
		if got := sift(t, filter, text); string(got.Text) != want || got.Undated {
			t.Errorf("%+v: got %q, %+v", filter, got.Text, got.Excerpt)
		}
	}
}

// What a clock remembers must never change what it reads.
func FuzzTimeIn(f *testing.F) {
	for i, c := range stamps {
		f.Add(stamps[max(i-1, 0)].line, c.line)
	}
	f.Fuzz(func(t *testing.T, before, line string) {
		used, fresh := clock{now: newYearsEve}, clock{now: newYearsEve}
		used.timeIn([]byte(before))
		got, dated := used.timeIn([]byte(line))
		if want, _ := fresh.timeIn([]byte(line)); !got.Equal(want) || dated == got.IsZero() {
			t.Errorf("got %v, %v; want %v", got, dated, want)
		}
	})
}
