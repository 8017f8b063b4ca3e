package manifests

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"
)

const choreHeading = "# name: old-reports\n# summary: Deletes old reports\n# safety: red\n# touches: none\n"

const fullChore = `#!/bin/bash
# name: old-reports
# summary: Deletes old reports
# risk: One thing: they are gone

# Written for the shop: see the notes at
# https://example.com/notes
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2086
## touches: /srv/turned-off
# safety: yellow
# verb: clean
# author: mine
# touches: /srv/reports/, "/srv/old, reports"
# touches: /srv/bob's /srv/al's /srv//reports
# reads: /var/log
# asks: journalctl --since="1 hour ago"
# does: systemctl restart {unit}
# network: no
# max_changes: 5,000 files, 50GB
# timeout: 1h
# schedule: daily
# takes: a minute
# param: days int 030
# param: unit text
# param: note text ""
echo
# verb: ignored
`

func mustParseChore(t *testing.T, text string) *Chore {
	t.Helper()
	chore, err := ParseChore([]byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return chore
}

func TestChoreInEverySpelling(t *testing.T) {
	want := &Chore{
		Name: "old-reports", Summary: "Deletes old reports", Risk: "One thing: they are gone", Verb: "clean", Author: "mine",
		Takes: "a minute", Schedule: "daily", Safety: Yellow, Network: new(false), Shell: "/bin/bash",
		Touches: []string{"/srv/reports", "/srv/old, reports", "/srv/bob's", "/srv/al's"}, Reads: []string{"/var/log"},
		Asks: [][]string{{"journalctl", "--since=1 hour ago"}}, Does: [][]string{{"systemctl", "restart", "{unit}"}},
		MaxFiles: 5000, MaxBytes: 50e9, Timeout: time.Hour,
		Params: []Param{{"days", "int", "30", false}, {"unit", "text", "", true}, {"note", "text", "", false}},
	}
	for name, changes := range map[string][]string{
		"as it is": nil,
		"Windows":  {"\n", "\r\n", "#!", "\ufeff#!"},
		"tight":    {"# ", "#", "name: ", "name:"},
		"loose":    {"# ", " #\t ", "name: ", "name \t:\u00a0 ", "\n", " \n", "int ", "int\t"},
		"capitals": {"name", "NAME", "yellow", "Yellow", "clean", "Clean", "k: no", "k: FALSE", "daily", "@Daily", "days int", "Days INT"},
		"env":      {"#!/bin/bash", "#! /usr/bin/env bash"},
		"a dash":   {"max_changes", "max-changes"},
		"a space":  {"max_changes", "Max changes"},
	} {
		text := strings.NewReplacer(changes...).Replace(fullChore)
		if want.Script = []byte(text); name == "Windows" {
			want.Script = []byte(fullChore)
		}
		if diff := cmp.Diff(want, mustParseChore(t, text)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestChoreDefaults(t *testing.T) {
	want := &Chore{Name: "old-reports", Summary: "Deletes old reports", Safety: Red, MaxFiles: 1000, MaxBytes: 20e9,
		Timeout: 10 * time.Minute, Shell: "/bin/sh", Script: []byte(choreHeading)}
	if diff := cmp.Diff(want, mustParseChore(t, choreHeading)); diff != "" {
		t.Error(diff)
	}
	for value, want := range map[string]string{
		"5000": "5000 20000000000", "5_000 Files": "5000 20000000000", "1 file": "1 20000000000", "1.5 GB": "1000 1500000000",
		"10,000,000 files,1KiB": "10000000 1024", "2MB, 7": "7 2000000",
	} {
		if chore := mustParseChore(t, choreHeading+"# max_changes: "+value); fmt.Sprint(chore.MaxFiles, chore.MaxBytes) != want {
			t.Errorf("%s: got %d and %d", value, chore.MaxFiles, chore.MaxBytes)
		}
	}
}

// choreFaults are fifth lines, and what the error must say of each.
var choreFaults = map[string]string{
	"# tuoches: /srv":                `nearest is "touches"`,
	"# read: /srv":                   `nearest is "reads"`,
	"# max_change: 5":                `nearest is "max_changes"`,
	"# Note: it is slow":             "a remark needs no colon",
	"# Safety: green":                "also given on line 3",
	"# risk:":                        "it is empty",
	"# risk: none\u202e":             "control character",
	"# risk: a\rb":                   "control character",
	"# \x1b[1;32mnetwork\x1b[0m: no": "colour codes",
	"\x1b[90m# a remark\x1b[0m":      "colour codes",
	"# verb: clean up":               "one word",
	"# touches: //":                  "whole server",
	"# reads: /.":                    "whole server",
	"# touches: /srv/../etc":         `".."`,
	"# touches: ~/reports":           "not a full path",
	"# touches: none /srv":           "not a full path",
	"# touches: /srv/*.log":          "wildcard",
	"# touches: /home/$USER":         "variable",
	"# touches: /srv/a;/srv/b":       "semicolon",
	"# touches: '/srv/a":             "not closed",
	"# touches: ,":                   "names nothing",
	"# network: maybe":               "yes or no",
	"# max_changes: 0":               "not a cap",
	"# max_changes: 5k":              "not a cap",
	"# max_changes: 5.000":           "not a cap",
	"# max_changes: 1,500GB":         "not a cap",
	"# max_changes: 5, 6":            "not a cap",
	"# max_changes: 1GB, 2GB":        "not a cap",
	"# max_changes: 10000001":        "at most 10,000,000",
	"# timeout: 30":                  "length of time",
	"# timeout: 361m":                "at most 6 hours",
	"# schedule: nightly":            "five cron fields",
	"# schedule: @every 1s":          "five cron fields",
	"# schedule: * * * * * *":        "five cron fields",
	"# schedule: 0 0 30 2 *":         "five cron fields",
	"# schedule: TZ=UTC 0 0 * * *":   "five cron fields",
	"# param: days":                  "a name, a type",
	"# param: note text two words":   "needs quotes",
	"# param: days float":            "int, text, path or bool",
	"# param: days int -1":           "whole number",
	"# param: a=b text":              "not a name",
	"# param: Home path":             "AROMBA_HOME",
	"# param: asks text":             "AROMBA_ASKS",
	"# does: docker stop {name}":     "# param: name text",
	"# does: systemctl stop {a}.b":   "a word of its own",
	"# does: systemctl * nginx":      "last word",
	"# does: systemctl restart php*": "last word",
	"# param: a text “b”":            "straight quotes",
	"# network： no":                  "colon is missing",
	"# network\u00a0no":              "colon is missing",
	"# Network - no":                 "colon is missing",
	"# max changes 5":                "colon is missing",
	"# does: *":                      "not a program",
}

func TestChoreFaults(t *testing.T) {
	expect := func(text string, phrases ...string) {
		t.Helper()
		_, err := ParseChore([]byte(text))
		for _, phrase := range phrases {
			if !strings.Contains(fmt.Sprint(err), phrase) {
				t.Errorf("%.200q: got %v; want %q", text, err, phrase)
			}
		}
	}
	for line, phrase := range choreFaults {
		expect(choreHeading+line, "line 5: ", phrase)
	}
	expect("", "name is missing")
	expect(strings.Replace(choreHeading, "# summary", "\x1b[36m# summary", 1), "line 2: it has colour codes")
	mustParseChore(t, choreHeading+"# It prints \x1b[32mgreen\nprintf '\x1b[32m'")
	expect(strings.Replace(choreHeading, "old-reports", "../up", 1), "line 1: name")
	expect(strings.Replace(choreHeading, "red", "blue", 1), "line 3: safety", "green, yellow or red")
	expect(strings.Replace(choreHeading, "# touches", "set -e\n# touches", 1), "line 5: touches", "below line 4", "move it up")
	expect(choreHeading+"# param: a int\n# param: A text", "line 6", "twice")
	expect(choreHeading+"# risk: "+strings.Repeat("a", 201), "shorten")
	expect(choreHeading+strings.Repeat("# asks: df\n", 65), "line 69", "more than 64")
	expect("#!/usr/bin/python3\n"+choreHeading, "#!/bin/sh or #!/bin/bash")
	expect("#!/bin/shy\n"+choreHeading, "#!/bin/sh or #!/bin/bash")
	expect("#!/bin/sh -e\n"+choreHeading, `"set -e"`)
	expect(strings.ReplaceAll(fullChore, "\n", "\r"), "Unix line ends")
	expect("\xff\xfe#\x00", "UTF-8")
	expect(choreHeading+strings.Repeat("#", MaxSize), "64 KiB")
}

func TestChoreValues(t *testing.T) {
	chore := mustParseChore(t, choreHeading+"# param: days int 30\n# param: unit text\n# param: in path /srv/\n# param: all bool no")
	got, err := chore.Values(map[string]string{"UNIT": "a b", "Days": "010", "all": "Yes"})
	if diff := cmp.Diff(map[string]string{"unit": "a b", "days": "10", "all": "true", "in": "/srv"}, got); diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	for given, phrase := range map[[2]string]string{
		{"day", "1"}: "it takes days (int), unit (text)", {"days", "-1"}: "whole number", {"days", "+1"}: "whole number",
		{"days", "1 -o -true"}: "whole number", {"days", "9223372036854775808"}: "whole number", {"days", ""}: "whole number",
		{"unit", "a\nb"}: "one line", {"in", "/srv/../etc"}: `".."`, {"in", "/a\nb"}: "one line", {"all", "2"}: "yes or no",
		{"Unit", "b"}: "twice",
	} {
		values := map[string]string{"unit": "a"}
		values[given[0]] = given[1]
		if _, err := chore.Values(values); !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("%q: got %v; want %q", given, err, phrase)
		}
	}
	if _, err := chore.Values(nil); !strings.Contains(fmt.Sprint(err), "needs unit=") {
		t.Errorf("without a required value: %v", err)
	}
}

func TestChoreDeclares(t *testing.T) {
	chore := mustParseChore(t, choreHeading+"# does: systemctl restart {Unit}\n# does: apt-get install *\n# param: unit text")
	want := [][]string{{"systemctl", "restart", "a {unit}"}, {"apt-get", "install", "*"}}
	if diff := cmp.Diff(want, chore.Actions(map[string]string{"unit": "a {unit}"})); diff != "" {
		t.Error(diff)
	}
	for _, c := range []struct {
		unit, action string
		want         bool
	}{
		{"nginx", "systemctl restart nginx", true},
		{"nginx", "systemctl restart ssh", false},
		{"nginx", "systemctl stop nginx", false},
		{"nginx", "systemctl restart nginx ssh", false},
		{"nginx ssh", "systemctl restart nginx ssh", false},
		{"*", "systemctl restart ssh", false},
		{"", "apt-get install curl git", true},
		{"", "apt-get install --purge curl", false},
		{"", "apt-get remove curl", false},
		{"", "apt-get", false},
	} {
		if got := chore.Declares(map[string]string{"unit": c.unit}, strings.Fields(c.action)); got != c.want {
			t.Errorf("%s with unit=%s: got %t", c.action, c.unit, got)
		}
	}
}

func TestChoreDue(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	at := func(text string) time.Time {
		moment, err := time.Parse("2006-01-02 15:04 -07", text)
		if err != nil {
			t.Fatal(err)
		}
		return moment
	}
	for _, c := range []struct {
		schedule, last, now string
		want                bool
	}{
		{"", "2020-01-01 00:00 +01", "2026-01-01 00:00 +01", false},
		{"daily", "2026-01-01 23:59 +01", "2026-01-02 00:00 +01", true},
		{"daily", "2026-01-01 22:59 +00", "2026-01-02 00:00 +01", true},
		{"daily", "2026-01-02 00:00 +01", "2026-01-02 23:59 +01", false},
		{"daily", "2026-01-05 00:00 +01", "2026-01-02 00:00 +01", false},
		{"weekly", "2026-01-01 00:00 +01", "2026-01-03 23:00 +01", false},
		{"weekly", "2026-01-01 00:00 +01", "2026-01-04 00:00 +01", true},
		{"monthly", "2026-01-01 00:00 +01", "2026-01-31 23:00 +01", false},
		{"0 0 13 * fri", "2026-01-01 00:00 +01", "2026-01-02 00:00 +01", true}, // a Friday, and not the 13th
		{"30 2 * * *", "2026-03-28 02:30 +01", "2026-03-29 04:00 +02", true},   // that night has no 2:30
		{"30 2 * * *", "2026-10-25 02:00 +02", "2026-10-25 02:30 +02", true},   // and this one has two
		{"30 2 * * *", "2026-10-25 02:30 +02", "2026-10-25 12:00 +01", false},
		{"30 2 * * *", "2026-10-25 02:30 +02", "2026-10-26 02:30 +01", true},
		{"hourly", "2026-10-25 02:00 +02", "2026-10-25 02:00 +01", true},
	} {
		if next := (&Chore{Schedule: c.schedule}).Next(at(c.last).In(berlin)); (!next.IsZero() && !next.After(at(c.now))) != c.want {
			t.Errorf("%+v: the next is at %v", c, next)
		}
	}
}

// Whatever a header holds, what the owner is then shown is one plain line, within the limits, and
// true of the script that runs.
func FuzzParseChore(f *testing.F) {
	f.Add(fullChore)
	for line := range choreFaults {
		f.Add(choreHeading + line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		chore, err := ParseChore([]byte(text))
		if err != nil {
			if !IsLine(err.Error()) {
				t.Errorf("the error is %q", err)
			}
			return
		}
		if diff := cmp.Diff(chore, mustParseChore(t, string(chore.Script))); diff != "" {
			t.Errorf("its own script reads differently:\n%s", diff)
		}
		if shown := fmt.Sprint(*chore); !IsLine(shown) || chore.MaxFiles < 1 || chore.MaxFiles > MaxChoreFiles ||
			chore.MaxBytes < 1 || chore.Timeout <= 0 || chore.Timeout > MaxChoreTime {
			t.Errorf("accepted %q", shown)
		}
		for _, path := range append(chore.Touches, chore.Reads...) {
			if clean, err := CleanPath(path); err != nil || clean != path || path == "/" {
				t.Errorf("accepted the path %q", path)
			}
		}
		chore.Declares(nil, nil)
		chore.Next(time.Unix(1e9, 0))
	})
}

func TestAFieldWithoutItsColonIsNoRemark(t *testing.T) {
	const header = "# name: tidy\n# summary: Tidies\n# safety: red\n# touches: none\n"
	for line, slip := range map[string]bool{
		"# network no": true, "# Network = no": true, "#timeout=5m": true, "# param days int 30": true, "# reads /var/log": true,
		"# network is not needed": false, "# takes care of old files": false, "# reads the log first": false, "## network no": false,
	} {
		if _, err := ParseChore([]byte(header + line + "\ntrue\n")); slip != (err != nil) || slip && !strings.Contains(err.Error(), "line 5") {
			t.Errorf("%q gave %v", line, err)
		}
	}
}
