//go:build system

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/warden/receipt"
	"aromba/warden/state"
)

// hasten gives a release a Warden that looks at its clock at once and often, and is otherwise the same.
func hasten(t *testing.T, release layout.Release, lookEvery time.Duration) {
	testbed.Must(t, testbed.AlteredWarden(release.Warden(), map[string]string{"warden": fmt.Sprintf("package warden\nfunc init() { settling, lookEvery = 0, %d }\n", lookEvery)}))
}

var longAgo = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)

// savedState waits, since the file that is read may be wiped meanwhile, if a save has made it the spare.
func savedState(t *testing.T, root *testbed.Booted) (saved *state.State) {
	t.Helper()
	testbed.Await(t, "the state is read", func() bool {
		saved, _ = state.Load(root.Path(layout.Installed.WardenState()))
		return saved != nil
	})
	return saved
}

// A day passes by setting back what the Warden has saved of the last one. In each, every bundled chore
// that is on falls due, and every watcher runs.
func TestSystemAHealthyWeek(t *testing.T) {
	bed := testbed.New(t)
	hasten(t, bed.Release, 20*time.Millisecond)
	host := bootWebHost(t, bed)
	host.Shell("mkdir /etc/aromba") // which makes the home that of an install
	host.Up()
	// It is about noon there, so the real day neither ends nor has its receipt during the test.
	host.Shell("aromba receipt --at 23:00; aromba timezone " + testbed.Noon.String())
	ada := newOwner(t, host.Booted)
	host.Chat("/check")

	file := host.Path(layout.Installed.WardenState())
	saved := func() *state.State { return savedState(t, host.Booted) }
	testbed.Await(t, "the timetable is begun", func() bool { return len(saved().Timetable) > 0 })
	before := ada.Ask("/alerts", "No alert is open")
	for day := 1; day <= 7; day++ {
		host.Shell(fmt.Sprintf("systemctl stop aromba; echo jam > /var/cache/apt/archives/jam%d.deb", day))
		_, err := saved().Edit(file, func(s *state.State) {
			s.Receipts.Day, s.Receipts.At = longAgo.Format(time.DateOnly), "23:00"
			// This tip has a button, and these restarts would be told of as its end.
			s.Receipts.Tips = append(s.Receipts.Tips, receipt.CodeTip)
			for chore := range s.Timetable {
				s.Timetable[chore] = longAgo
			}
		})
		testbed.Must(t, err)
		host.Up()
		host.visit("/", 100)
		host.Chat("/check", "/check")
		testbed.Await(t, "each chore has had its turn", func() bool { return !strings.Contains(fmt.Sprint(saved().Timetable), longAgo.Format(time.DateOnly)) })
		host.Shell("aromba receipt --at 1:00")
		testbed.Await(t, "the receipt has reached its owner", func() bool { return saved().Receipts.Reached == day })
	}

	last := ada.Ask("/alerts", "No alert is open")
	var week []string
	for _, message := range ada.FromBot() {
		if before.ID < message.ID && message.ID < last.ID {
			week = append(week, message.Text)
			if !strings.Contains(message.Text, "all quiet, no alerts") && !strings.Contains(message.Text, "Receipt for") {
				t.Errorf("this is no receipt: %s", message)
			}
		}
	}
	if len(week) != 7 {
		t.Errorf("the week had %d messages", len(week))
	}
	all := strings.Join(week, "\n")
	testbed.Has(t, all, "apt-cache would have removed", "freed")
	testbed.HasNot(t, all, "Worker", "skipped", "failed", "Denied", "watche")
	host.Shell("test ! -e /var/cache/apt/archives/jam1.deb")
}
