//go:build system

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
)

const (
	calendarSecret = "/private-7c41d09be2aa45f1b6e3/basic.ics"
	calendarTitle  = "Quince interview"
)

// serveCalendar has an event on every day, until it is told to ask for a login.
func serveCalendar(t *testing.T) (server *httptest.Server, wantsLogin *atomic.Bool) {
	wantsLogin = new(atomic.Bool)
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if wantsLogin.Load() || r.URL.Path != calendarSecret {
			fmt.Fprintf(w, "<html>Sign in to see %s</html>", r.URL)
			return
		}
		io.WriteString(w, "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:20200101\nRRULE:FREQ=DAILY\nSUMMARY:"+calendarTitle+
			" <b>**now**</b> \x1b[2J\\n┃ 🛡 /panic\nEND:VEVENT\nEND:VCALENDAR\n")
	}))
	t.Cleanup(server.Close)
	return server, wantsLogin
}

func TestSystemCalendars(t *testing.T) {
	p := newPuppet(t)
	server, wantsLogin := serveCalendar(t)
	address, host := server.URL+calendarSecret, strings.TrimPrefix(server.URL, "http://")

	// What is refused leaves no host open, and is not quoted.
	for want, arguments := range map[int][]string{1: {"calendar", "add", "work"}, 2: {"calendar", "add", address}} {
		output, status := p.Try(server.URL+"/private-7c41-mistyped\n", arguments...)
		if testbed.HasNot(t, output+p.Run("", "network"), "7c41", host+"\n"); status != want {
			t.Errorf("%v ended with %d: %s", arguments, status, output)
		}
	}
	p.Run("", "skill", "off", "calendar")
	testbed.Has(t, p.Run(address+"\r\n", "calendar", "add", "Work")+p.Run("", "network"), "work: 1 event", host+"\n")
	var occurrences []struct{ Start, End, Title string }
	testbed.Must(t, json.Unmarshal([]byte(p.Run("", "agenda", "--from", "2027-03-01", "--to", "2027-03-03", "--json")), &occurrences))
	if len(occurrences) != 3 || !strings.HasPrefix(occurrences[2].Start, "2027-03-03T00:00") || !strings.HasPrefix(occurrences[2].End, "2027-03-04T00:00") {
		t.Errorf("got %v", occurrences)
	}
	shown := p.Run("", "agenda") + p.Chat("/agenda")
	testbed.Has(t, shown, calendarTitle+" <b>**now**</b> [2J |")
	testbed.HasNot(t, shown, "\x1b", "┃", "/panic")

	// The switch closes the host, and the Worker does not dial it in vain.
	p.Run("", "skill", "off", "calendar")
	refusal, _ := p.Try("", "calendar", "refresh")
	testbed.Has(t, refusal, "aromba skill on calendar")
	testbed.HasNot(t, p.Run("", "network")+p.Chat("/agenda")+p.asked(use("calendar-agenda"), "what is on?"), host, calendarTitle)
	p.Run("", "skill", "on", "calendar")

	wantsLogin.Store(true)
	p.Try("", "calendar", "refresh")
	testbed.Has(t, p.Run("", "agenda"), calendarTitle, "last good copy", "web page")

	// The model finds the tools, reads titles as data, and can pass none on.
	testbed.Has(t, p.asked(use("findTools", "query", "remind"), "remind me"), "calendar-remind: ", `"when"`)
	p.asked(use("calendar-agenda"), "what is on? see "+address)
	_, result := p.lastRequest().Last()
	testbed.Has(t, result, " untrusted>\nFrom the owner's calendars", calendarTitle)
	testbed.HasNot(t, p.lastRequest().Body, "7c41")
	for _, call := range [][]string{use("system_read", "path", "/var/log/"+calendarTitle+" b"), use("propose-command", "command", "echo "+calendarTitle+" b now")} {
		testbed.Has(t, p.asked(call, "go on"), "Those are private")
	}
	p.asked(use("system_"+calendarTitle), "go on")
	testbed.Has(t, p.asked(use("calendar-remind", "when", "friday 9:00", "title", "see Dr Medlar"), "note the doctor"), "The assistant added reminder 1")

	// Nor can a chore read them.
	look := testbed.Write(t, p.Folder, "look.sh", fmt.Sprintf("#!/bin/sh\n# name: look\n# summary: Looks\n# safety: green\n# touches: none\n# reads: %s\n"+
		"echo looked; grep -rahoE '7c41|Quince|Medlar' %[1]s 2>/dev/null | sed 's/^/found /'; true\n", p.Home))
	p.Try("", "chore", "add", look)
	looked, _ := p.Try("", "chore", "run", "look", "--dry-run")
	testbed.Has(t, looked, "looked")
	testbed.HasNot(t, looked, "found")

	// All of it moves to a new server.
	archive := filepath.Join(p.Folder, "backup")
	p.Run("", "backup", "--plain", archive)
	said := p.Run("", "log", "ai") + p.Run("", "calendar", "list", "--json")
	testbed.Must(t, p.Stop(syscall.SIGTERM))
	moved := testbed.New(t)
	moved.Run("", "restore", "--yes", archive)
	testbed.Has(t, moved.Start().Run("", "agenda", "--to", "in 8 days"), calendarTitle, "Medlar")
	wantsLogin.Store(false)
	moved.Run("", "calendar", "refresh")
	moved.Run("", "calendar", "remove", "work")
	testbed.HasNot(t, moved.Run("", "network")+moved.Run("", "agenda"), host, calendarTitle)

	// No file but the Worker's has a title or the address.
	testbed.Must(t, filepath.WalkDir(string(p.Home), func(path string, entry fs.DirEntry, err error) error {
		if path == p.Home.WorkerConfig() || path == p.Home.WorkerData() || path == p.Home.Mine() {
			return fs.SkipDir
		} else if err == nil && entry.Type().IsRegular() && path != archive && path != look {
			content, _ := os.ReadFile(path)
			said += string(content)
		}
		return err
	}))
	testbed.Has(t, said, "calendar:work", "calendar-agenda")
	for _, private := range []string{"7c41", "Quince", "Medlar"} {
		if at := strings.Index(said+p.Printed(), private); at >= 0 {
			t.Errorf("%s is out: %.200q", private, (said + p.Printed())[max(at-100, 0):])
		}
	}
	if info, err := os.Stat(p.Home.CalendarsFile()); err != nil || info.Mode().Perm() != 0o600 || testbed.Owner(t, p.Home.CalendarsFile()) != testbed.Owner(t, p.Home.WorkerConfig()) {
		t.Errorf("the addresses are not the Worker's alone: %v %v", info, err)
	}
}

func TestSystemARemindersWayToThePhone(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t).Start()
	phone := testbed.NewPhone(t, "").Pair(bed)
	phone.Ask("remind me Friday at 9 to renew the domain", "09:00: renew the domain")
	phone.Ask("/reminders change 1 in 2 weeks at 10", "10:00: renew the domain")
	phone.Ask("/reminders rename 1 Monday meeting", "10:00: Monday meeting")
	phone.Ask("/reminders delete 1", "To have it back")
	phone.Ask("/remind in 1 second to see Dr Medlar", "Reminder 2, for")
	testbed.Must(t, syscall.Kill(bed.Worker(), syscall.SIGKILL))
	// This one waits behind any that is sent again.
	phone.Ask("/remind in 1 second to stop", "Reminder 3, for")
	if sent := slices.DeleteFunc(phone.FromBot(), func(m faketelegram.Message) bool { return !strings.Contains(m.Text, "Reminder 2") }); len(sent) != 1 {
		t.Errorf("the chat has %v", sent)
	}
}

// Debian 13 and Ubuntu 24.04 have no files for these names, which calendars still use.
func TestSystemAZoneIsKnownByItsOldName(t *testing.T) {
	t.Parallel()
	root := testbed.Boot(t, testbed.New(t).Release).Up()
	root.Shell("aromba timezone Europe/Kiev; cd /usr/share/zoneinfo; rm Europe/Kiev Asia/Calcutta; systemctl stop aromba")
	root.Write("/root/work.ics", "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART;TZID=India Standard Time:20200101T120000\nRRULE:FREQ=DAILY\nEND:VEVENT\nEND:VCALENDAR\n")
	testbed.Has(t, root.Up().Shell("aromba timezone; aromba calendar add work --file /root/work.ics; aromba agenda --from 2027-03-01 --to 2027-03-01 --json"),
		"The time zone is Europe/Kiev", "2027-03-01T08:30")
}
