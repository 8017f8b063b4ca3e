package main

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/testbed"
	"aromba/sdk"
	"aromba/sdk/abi"
	"aromba/sdk/sdktest"
)

func TestToolsLeaveRoomInThePrompt(t *testing.T) {
	offer, err := sdk.Offer()
	if tools, _ := json.Marshal(offer.Tools); len(tools) > 1100 || err != nil {
		t.Errorf("the tools take %d bytes of every request to the model: %v", len(tools), err)
	}
}

// found returns what a pattern's groups of one name hold.
func found(pattern, name, line string) (text string) {
	compiled := regexp.MustCompile(pattern)
	parts := compiled.FindStringSubmatch(line)
	if parts == nil {
		return "unread"
	}
	for i, part := range parts {
		if compiled.SubexpNames()[i] == name {
			text += part
		}
	}
	return text
}

func TestOddRequests(t *testing.T) {
	const at = " [10/Oct/2026:13:55:36 -0700] "
	unread := strings.Repeat("unread|", len(fields)-1) + "unread"
	for line, want := range map[string]string{
		`::1 ident frank` + at + `"GET /a?b HTTP/1.0" 200 23`:                     `/a?b|/a|200|::1|GET|||10/Oct/2026:13`,
		`a.example:80 192.0.2.1 - -` + at + `"GET / HTTP/2.0" 304 - "r" "a b" 12`: `/|/|304|192.0.2.1|GET|a b|r|10/Oct/2026:13`,
		`192.0.2.1 - Ann Lee [2026-10-10T13:55:36+02:00] "GET /a b HTTP/1.1" 400`: `/a|/a|400|192.0.2.1|GET|||2026-10-10T13`,
		`192.0.2.1 - -` + at + `"\x16\x03\x01" 400 157 "-" "-"`:                   `||400|192.0.2.1|\x16\x03\x01|-|-|10/Oct/2026:13`,
		`192.0.2.1 - -` + at + `"" 400 0 "-" "-"`:                                 `||400|192.0.2.1||-|-|10/Oct/2026:13`,
		`192.0.2.1 - -` + at + `"GET /\" 200 1" 404 0 "-" "a \"b\" c"`:            `/\"|/\"|404|192.0.2.1|GET|a \"b\" c|-|10/Oct/2026:13`,
		`192.0.2.1 - -` + at + `"GET / HTTP/1.1" 2000 1`:                          unread,
		`192.0.2.1 - -` + at + `"GET / HT`:                                        unread,
		`{"status": 200, "request": "GET / HTTP/1.1"}`:                            unread,
	} {
		var got []string
		for _, f := range fields {
			got = append(got, found(requestPattern(f.name), f.name, line))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %s", line, strings.Join(got, "|"))
		}
	}
}

func TestTimesMessagesAndAddresses(t *testing.T) {
	for line, want := range map[string]string{
		`Feb  2 16:45:20 web sshd[2]: Invalid user a from 10.0.0.1 from 192.0.2.1 port 5`: `Feb  2 16:45:20|sshd[2]: Invalid user a from 10.0.0.1 from 192.0.2.1 port 5|192.0.2.1`,
		`2027-01-02T03:04:05.1+01:00 web sshd[2]: failure; rhost=2001:db8::1  user=root`:  `2027-01-02T03:04:05.1+01:00|sshd[2]: failure; rhost=2001:db8::1  user=root|2001:db8::1`,
		`2027/01/02 03:04:05 [error] 1#0: lost, client: 192.0.2.1, server: 10.0.0.1`:      `2027/01/02 03:04:05|[error] 1#0: lost|192.0.2.1`,
		`[Sat Jan 02 03:04:05.123456 2027] [core:error] [client 192.0.2.1:80] denied`:     `Sat Jan 02 03:04:05.123456 2027|[core:error] [client 192.0.2.1:80] denied|192.0.2.1`,
		`[02-Jan-2027 03:04:05 UTC] PHP Fatal error: in PDO::query`:                       `02-Jan-2027 03:04:05 UTC|PHP Fatal error: in PDO::query|unread`,
		`panic: no time here`: `|panic: no time here|unread`,
	} {
		time, text := timeAndMessage(line)
		if got := time + "|" + text + "|" + found(addressPattern, "address", line); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func lastScan(t *testing.T, machine *sdktest.Machine) (scan sdk.Scan) {
	t.Helper()
	testbed.Must(t, json.Unmarshal(machine.Requests[len(machine.Requests)-1].Arguments, &scan))
	return scan
}

func TestFindingTheLog(t *testing.T) {
	machine := &sdktest.Machine{Settings: map[string][]string{"folders": {"/srv/logs"}}}
	if _, err := machine.Chat("/traffic 1,5h /var/log/v.log"); !errors.Is(err, sdk.ErrInvalid) || !strings.Contains(err.Error(), `"1,5h"`) {
		t.Errorf("the odd word is not named: %v", err)
	}
	if _, err := machine.Chat("/traffic"); !errors.Is(err, sdk.ErrMissing) || !strings.Contains(err.Error(), "give its path") {
		t.Errorf("with no log: got %v", err)
	}
	file := func(name string, bytes int64) sdk.Entry {
		return sdk.Entry{Name: name, Kind: "file", Bytes: bytes, Modified: time.Unix(bytes, 0)}
	}
	machine.Folder("/var/log", file("auth.log", 1), file("auth.log.1", 9))
	machine.Folder("/var/log/nginx", file("access.log", 0), file("access.log.1", 9), file("error.log", 1), file("shop.error.log", 9))
	machine.Folder("/var/log/apache2", file("other_vhosts_access.log", 1))
	machine.Folder("/srv/logs", file("shop_access_log", 2))
	machine.File("/var/log/auth.log", "x")
	for message, want := range map[string]string{
		"/traffic":                "/srv/logs/shop_access_log",
		"/traffic nginx":          "/var/log/nginx/access.log",
		"/traffic apache 5xx":     "/var/log/apache2/other_vhosts_access.log",
		"/errors":                 "/var/log/nginx/error.log",
		"/errors auth":            "/var/log/auth.log",
		"/errors by address":      "/var/log/auth.log",
		"/errors nginx addresses": "/var/log/nginx/error.log",
	} {
		if machine.Chat(message); lastScan(t, machine).Path != want {
			t.Errorf("%s: got %s", message, lastScan(t, machine).Path)
		}
	}
}

func TestWhateverIsLeftOutIsSaid(t *testing.T) {
	var machine sdktest.Machine
	machine.Folder("/var/log/nginx", sdk.Entry{Name: "access.log", Bytes: 1}, sdk.Entry{Name: "shop.access.log", Bytes: 1})
	machine.Reply(abi.ScanRequest, "/var/log/nginx/access.log", sdk.Tally{Lines: 1200, Unmatched: 2, FirstUnmatched: "odd\x07",
		Groups: []sdk.Group{{Key: []string{"/a\r"}, Count: 1199}, {Key: []string{""}, Count: 1}}, Rough: true, Missed: true, Partial: true, Undated: true}, "")
	got, err := machine.Chat("/traffic 5xx 404 since 1999-12-31")
	testbed.Must(t, err)
	if diff := cmp.Diff(`/var/log/nginx/access.log
and its rotated files
1,200 requests with status 5xx,404 since 1999-12-31

Top paths
1,199× /a\r
1× (none)

Unread: 2 lines in another format, such as: odd\a

Time ran out, so the newest lines are not counted. Name one file, or give a shorter time.

Some lines may be missing: a rotated file is closed or damaged, or a line is too long to read whole.

There were too many different ones to keep, so counts may be too low.

It has no times that I can read, so these may be from any time.

Other logs, not counted
/var/log/nginx/shop.access.log`, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadInputSaysWhatToDo(t *testing.T) {
	for input, want := range map[string]string{
		`{"status": "5.*"}`:  "write it like 404",
		`{"limit": 1001}`:    "from 1 to 1000",
		`{"since": "30"}`:    "no unit",
		`{"path": "absent"}`: "give its full path",
	} {
		if _, err := new(sdktest.Machine).Tool("top", input, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", input, err)
		}
	}
}
