//go:build system

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestSystemUpdateAndRollBackUnderSystemd(t *testing.T) {
	t.Parallel()
	good, err := testbed.CopyRelease(testbed.Folder(t))
	testbed.Must(t, err, os.Remove(string(good)+"/aromba-release"))
	publisher := testbed.NewPublisher(t)
	publisher.Host = testbed.ServedAt
	publisher.Link(string(good), "1.0.0", "aromba-warden")
	host := testbed.Boot(t, good).Bare()
	host.Serve(publisher.Handler)
	host.Install("")
	host.Shell("aromba reports on")

	patch := 0
	next := func(folder layout.Release) string {
		patch++
		publisher.Release(string(folder), fmt.Sprint("1.0.", patch))
		return fmt.Sprint("1.0.", patch)
	}
	const unit = layout.WardenUnit
	isUp := func(version string) {
		t.Helper()
		testbed.Await(t, version+" is up", func() bool {
			var status wire.UpdateStatus
			said, _ := host.Try("", "aromba", "reports", "--json")
			return json.Unmarshal([]byte(said), &status) == nil && status.Running == version && status.Ready
		})
	}
	running := next(good)
	// The units stand in for an older release's.
	host.Shell("cd " + layout.UnitFolder + "; sed -i 's/^Description=/&Older /' " + unit + " " + layout.WorkerUnit + "; systemctl daemon-reload")
	testbed.Has(t, host.Shell("aromba update"), "Aromba "+running+" is running")
	testbed.Has(t, host.Chat("/disk"), "updated from 1.0.0 to "+running, "% full")
	testbed.HasNot(t, host.Shell("systemctl show -P Description "+layout.WorkerUnit+" "+unit), "Older")
	testbed.Has(t, host.Shell("journalctl --sync; journalctl -u "+unit), "under its new unit")

	// None of this is a failure.
	host.Shell("for i in 1 2 3; do systemctl restart " + unit + "; done")
	for range 3 {
		host.Shell("systemctl stop " + layout.WorkerUnit + " || true")
		testbed.Await(t, "the Worker is back", func() bool { _, status := host.Try("", "aromba", "notes"); return status == 0 })
	}
	host.Try("", "systemctl", "reboot")
	host.AwaitBoot()
	host.Serve(publisher.Handler)
	isUp(running)
	testbed.Has(t, host.Shell("ls /opt/aromba/trials"), running+"=on-trial")

	isRolledBack := func(bad string) {
		t.Helper()
		isUp(running)
		testbed.Has(t, host.Chat("/disk"), bad+" failed three times, so "+running+" is back", "% full")
		testbed.Has(t, host.Shell("aromba update; aromba integrity; aromba status"), running+" is the newest", "Nothing differs")
		testbed.HasNot(t, host.Shell("ls /opt/aromba/releases; aromba log"), bad+"\n", "ladder")
		testbed.Await(t, "the rollback is reported", func() bool { return strings.Contains(fmt.Sprint(publisher.Reports()), `"rollback","version":"`+bad) })
	}
	with := func(settings string) {
		host.Unit(unit+".d/test.conf", "[Service]\n"+settings)
	}
	// A release whose Warden is a script needs no other file.
	scripted := func(script string) layout.Release {
		folder := layout.Release(t.TempDir())
		testbed.Must(t, os.WriteFile(folder.Warden(), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
		return folder
	}
	neverStarts := func(folder layout.Release) {
		t.Helper()
		bad := next(folder)
		said, status := host.Try("", "aromba", "update")
		if testbed.Has(t, said, bad+" failed three times"); status != 1 {
			t.Errorf("the update ended with %d", status)
		}
		with("")
		isRolledBack(bad)
	}
	fallsLater := func(victim string) {
		t.Helper()
		bad := next(good)
		host.Shell("aromba update")
		testbed.Await(t, bad+" is rolled back", func() bool {
			// A release that has been rolled back meanwhile is left alone.
			host.Try("", "sh", "-c", fmt.Sprintf(`pid=$(systemctl show -P MainPID %s); readlink /proc/$(systemctl show -P MainPID %s)/exe | grep -q /%s/ && [ $pid != 0 ] && kill -KILL $pid`,
				victim, unit, bad))
			return !strings.Contains(host.Shell("readlink /opt/aromba/current"), bad)
		})
		isRolledBack(bad)
	}
	neverStarts(scripted("exit 2"))
	// This one leaves a unit under which no release can start.
	neverStarts(scripted("sed -i '/^ExecStart=/i ExecStartPre=/bin/false' " + layout.UnitFolder + "/" + unit + "; systemctl daemon-reload; exit 2"))
	with("TimeoutStartSec=2")
	neverStarts(scripted("exec sleep infinity"))
	with("WatchdogSec=2\nNotifyAccess=all")
	neverStarts(scripted("systemd-notify --ready; exec sleep infinity"))
	fallsLater(unit)
	fallsLater(layout.WorkerUnit)

	// By hand, with the Warden running and without.
	for _, first := range []string{"true", "systemctl stop " + unit} {
		next(good)
		testbed.Has(t, host.Shell("aromba update; "+first+"; aromba update --rollback"), "Aromba "+running+" is running")
		testbed.Has(t, host.Chat(), "back at "+running+", as you asked")
	}
}
