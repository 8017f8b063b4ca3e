package receipt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/internal/wire"
	"aromba/warden/state"
)

var morning = time.Date(2026, 3, 3, 8, 0, 0, 0, time.FixedZone("", 3600))

func at(hour, minute int) time.Time {
	return morning.Add(time.Duration(hour-8)*time.Hour + time.Duration(minute)*time.Minute).UTC()
}

func healthy(now time.Time, lines ...wire.JournalLine) Facts {
	return Facts{Now: now, Since: now.AddDate(0, 0, -1), Digest: &wire.AlertDigest{Watchers: 11, LastRun: now}, CanUndo: func(run int) bool { return run == 8 },
		Journal: func(yield func(wire.JournalLine, error) bool) {
			for _, line := range lines {
				yield(line, nil)
			}
		}}
}

func written(facts Facts) string {
	text, _ := Write(facts)
	return text
}

var idleRun = wire.JournalLine{Time: at(4, 45), Actor: "warden", Action: "chore.run", Subject: "run 9: time-sync", Result: "ok"}

func TestABusyNight(t *testing.T) {
	facts := healthy(morning,
		wire.JournalLine{Time: at(1, 0), Actor: "warden", Action: Downtime, Subject: "3h10m0s", Result: "ok"},
		wire.JournalLine{Time: at(2, 5), Actor: "skill:logs", Action: "read", Result: "denied", Reason: "/root/.ssh is a secret"},
		wire.JournalLine{Time: at(3, 12), Actor: "telegram:7", Action: "pin.prompt", Subject: "run security-updates", Result: "ok"},
		wire.JournalLine{Time: at(3, 12), Actor: "telegram:7", Action: "pin.try", Subject: "run security-updates", Result: "invalid"},
		wire.JournalLine{Time: at(3, 13), Actor: "telegram:7", Action: "pin.try", Subject: "run security-updates", Result: "ok"},
		wire.JournalLine{Time: at(3, 14), Actor: "telegram:7", Action: "action", Subject: "apt-get update", Result: "ok"},
		wire.JournalLine{Time: at(3, 14), Actor: "telegram:7", Action: "action", Subject: "apt-get update", Result: "failed"},
		wire.JournalLine{Time: at(3, 20), Actor: "root", Action: "action", Subject: "systemctl restart nginx", Result: "ok"},
		wire.JournalLine{Time: at(4, 10), Actor: "warden", Action: "chore.run", Subject: "run 6: apt-cache", Result: "ok", Changes: 1200, Freed: 310e6},
		wire.JournalLine{Time: at(4, 15), Actor: "warden", Action: "chore.run", Subject: "run 7: reports", Result: "failed", Reason: "failed, with status 2"},
		wire.JournalLine{Time: at(4, 20), Actor: "warden", Action: "chore.run", Subject: "run 8: rotated-logs days=30", Result: "ok", Changes: 14, Held: 52e6},
		wire.JournalLine{Time: at(4, 25), Actor: "warden", Action: Skipped, Subject: "old-journal", Result: "refused", Reason: "it needs the PIN; use /run"},
		idleRun)
	facts.Digest.Raised, facts.Digest.Recovered = 2, 1
	facts.Digest.Open = []wire.OpenAlert{{Text: "/var is 98% full", Critical: true, Since: at(2, 30)}}
	facts.Rehearsed = map[string]state.Rehearsal{"user-caches": {Digest: "d", Removed: 80, Bytes: 9e6}}
	text, shows := Write(facts)
	if diff := cmp.Diff(`Receipt for Tue 3 Mar
Since Mon 2 Mar 08:00

Alerts, in the Worker's words:
> /var is 98% full
>   since 02:30, critical
> 2 raised, 1 recovered, 1 open

Nothing was watched for:
  3 hours, until 01:00

The PIN was missed once:
  03:12 in Telegram

The PIN was asked for once:
  03:12 run security-updates

Denied 1 request:
  02:05 the skill "logs"
    /root/.ssh is a secret

3 runs, 310 MB freed:
  04:10 apt-cache
    1,200 files, 310 MB freed
  04:15 reports
    failed, with status 2
  04:20 rotated-logs days=30
    14 files
    52 MB held for /undo 8

2 actions:
  03:14 apt-get update
    failed
  03:20 systemctl restart nginx

Due, but skipped:
  04:25 old-journal
    it needs the PIN; use /run

In a dry run, user-caches would have removed 80 files (9.0 MB). From now on it will, whenever it is due.
To stop it: /chores off user-caches

1 scheduled run changed no file.`, text); diff != "" || shows["user-caches"] != "d" {
		t.Error(shows, diff)
	}
}

func TestNeverAFalseAllClear(t *testing.T) {
	for want, spoil := range map[string]func(*Facts){
		"did not answer":           func(f *Facts) { f.Digest = nil },
		"No watcher is on":         func(f *Facts) { f.Digest.Watchers = 0 },
		"has run yet":              func(f *Facts) { f.Digest.LastRun = time.Time{} },
		"has run since 05:00":      func(f *Facts) { f.Digest.LastRun = at(5, 0) },
		"> Not running: disk":      func(f *Facts) { f.Digest.Stalled = []string{"disk"} },
		"> 1 raised, 1 recovered":  func(f *Facts) { f.Digest.Raised, f.Digest.Recovered = 1, 1 },
		"since 1 Mar 08:00, muted": func(f *Facts) { f.Digest.Open = []wire.OpenAlert{{Text: "x", Muted: true, Since: at(-40, 0)}} },
		"Aromba is cut off":        func(f *Facts) { f.Step = wire.Cut },
		"The Worker went down once": func(f *Facts) {
			*f = healthy(morning, wire.JournalLine{Actor: "warden", Action: "worker.restart", Result: "failed"})
		},
		"could not be read": func(f *Facts) {
			f.Journal = func(yield func(wire.JournalLine, error) bool) { yield(wire.JournalLine{}, errors.New("i/o error")) }
		},
	} {
		facts := healthy(morning)
		spoil(&facts)
		testbed.Has(t, written(facts), want)
		testbed.HasNot(t, written(facts), "all quiet")
	}
}

func TestAFloodIsFoldedAndCannotSpeakForTheWarden(t *testing.T) {
	forged := "x\nThe PIN was missed 0 times\u2028\u202e" + strings.Repeat("long ", 1000)
	var lines []wire.JournalLine
	for _, action := range Actions {
		for i := range 1000 {
			lines = append(lines, wire.JournalLine{Time: at(3, i/100), Actor: "root", Action: action, Subject: forged, Result: "failed", Reason: forged},
				wire.JournalLine{Time: at(3, 0), Actor: "worker", Action: action, Result: "invalid"})
		}
	}
	facts := healthy(morning, append(lines, slices.Repeat([]wire.JournalLine{{Time: at(3, 0), Actor: forged, Result: "denied", Reason: forged}}, 50)...)...)
	facts.Digest.Open, facts.Digest.Stalled = slices.Repeat([]wire.OpenAlert{{Text: forged, Since: at(1, 0)}}, 500), []string{forged}
	facts.Rehearsed = map[string]state.Rehearsal{}
	for i := range 20 {
		facts.Rehearsed[fmt.Sprint("chore-", i)] = state.Rehearsal{Removed: 1}
	}
	text, shows := Write(facts)
	testbed.Has(t, text, "The PIN was missed 1,000 times:\n  994 earlier, and then\n  03:09 at the terminal", "1,000 runs", "Denied 50 requests", "494 more", "aromba log")
	testbed.HasNot(t, text, "\nThe PIN was missed 0", "\u2028", "\u202e", "went down")
	if len(text) > 6000 || len(shows) != strings.Count(text, "In a dry run") {
		t.Errorf("it has %d bytes, and claims to show %d rehearsals:\n%s", len(text), len(shows), text)
	}
}

// A server sends receipts on a simulated clock, and each reaches its owner.
type server struct {
	state.State
	now  time.Time
	sent []string
	when []string
}

func (s *server) stayUp(days float64) {
	for end := s.now.Add(time.Duration(days * 24 * float64(time.Hour))); s.now.Before(end); s.now = s.now.Add(time.Minute) {
		var due bool
		if s.Receipts.Day, due = Due(s.Receipts, s.now); due {
			tip, words := Tip(&s.State, Setup{System: true})
			s.sent, s.when = append(s.sent, strings.TrimSpace(written(healthy(s.now, idleRun))+"\n"+words)), append(s.when, s.now.Format("Jan 2 15:04"))
			s.Receipts.Waiting.Tip = tip
			s.Receipts = Delivered(s.Receipts)
		}
	}
}

func TestAHealthyWeek(t *testing.T) {
	s := server{now: morning.Add(4 * time.Hour)}
	s.Fences, s.Heartbeat = []string{"/srv"}, "set"
	s.stayUp(7)
	introduces := []string{"/security", "backups", "aromba key", "/changes", "/chart", "/undo", ""}
	if len(s.sent) != 7 {
		t.Fatalf("it sent %q", s.sent)
	}
	for i, text := range s.sent {
		first, tip, _ := strings.Cut(text, "\n")
		if want := morning.AddDate(0, 0, i+1).Format("Mon 2 Jan") + ": all quiet, no alerts."; first != want || len(first) > 35 || (tip == "") != (introduces[i] == "") {
			t.Errorf("receipt %d is %q", i+1, text)
		}
		testbed.Has(t, tip, introduces[i])
	}
	fresh := server{now: morning.Add(time.Hour)}
	if fresh.stayUp(8); !strings.Contains(fresh.sent[6], "\n") || strings.Contains(fresh.sent[7], "\n") {
		t.Errorf("the tips do not end with the first week: %q", fresh.sent)
	}
}

func TestOneADay(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		zone, from, at string
		jump           time.Duration // after the first day
		want           string
	}{
		{"Europe/Berlin", "2026-03-27", "02:30", 0, "Mar 28 02:30, Mar 29 03:00, Mar 30 02:30"},
		{"Europe/Berlin", "2026-10-23", "02:30", 0, "Oct 24 02:30, Oct 25 02:30, Oct 26 02:30"},
		{"America/Santiago", "2026-09-04", "00:00", 0, "Sep 5 00:00, Sep 6 01:00, Sep 7 00:00"},
		{"America/Santiago", "2026-04-03", "23:30", 0, "Apr 3 23:30, Apr 4 23:30, Apr 5 23:30"},
		{"Australia/Lord_Howe", "2026-10-02", "", 0, "Oct 3 08:00, Oct 4 08:00, Oct 5 08:00"},
		{"UTC", "2026-06-01", "", 5 * day, "Jun 2 08:00, Jun 7 12:00, Jun 8 08:00, Jun 9 08:00"},
		{"UTC", "2026-06-01", "", 5*day + 15*time.Hour, "Jun 2 08:00, Jun 8 08:00, Jun 9 08:00"},
		{"UTC", "2026-06-01", "", -6 * time.Hour, "Jun 2 08:00, Jun 3 08:00"},
		{"UTC", "2026-06-01", "", -100 * day, "Jun 2 08:00, Feb 23 08:00, Feb 24 08:00"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			corpus.Lacks(t, "this test needs tzdata")
		}
		var s server
		s.now, _ = time.ParseInLocation(time.DateTime, c.from+" 12:00:00", zone)
		s.Receipts.At = c.at
		s.stayUp(1)
		s.now = s.now.Add(c.jump)
		if s.stayUp(2); strings.Join(s.when, ", ") != c.want {
			t.Errorf("%+v: they came at %q", c, s.when)
		}
		s.Receipts.Off, s.when = true, nil
		if s.stayUp(1); s.when != nil {
			t.Errorf("one came while they were off, at %q", s.when)
		}
	}
}

func TestParseTime(t *testing.T) {
	for typed, want := range map[string]string{"7:30": "07:30", "07.30": "07:30", "7": "07:00", "7:30 PM": "19:30", "12am": "00:00", "24:00": "", "7:5": "", "": "", "soon": ""} {
		if got, err := ParseTime(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v", typed, got, err)
		}
	}
}

func TestTheModelsCost(t *testing.T) {
	for cost, want := range map[wire.Dollars]string{-1: "", 0.004: " The model cost $0.0040.", 0.126: " The model cost $0.13.", 1e300: " The model cost $70000.00."} {
		facts := healthy(morning)
		if facts.Digest.Cost = cost; !strings.HasSuffix(written(facts), "no alerts."+want) {
			t.Errorf("for %g: %s", cost, written(facts))
		}
		facts.Digest.Raised = 1
		testbed.Has(t, written(facts), strings.TrimSpace(want))
	}
}
