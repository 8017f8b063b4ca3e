package install

import (
	"os"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

// The stand-in for systemctl answers with an old version, so that the units show whose word was taken.
func TestWhatAWardenRunsAsItStartsInheritsNothing(t *testing.T) {
	usual := systemPath
	t.Cleanup(func() { systemPath = usual })
	systemPath = t.TempDir()
	seen := systemPath + "/seen"
	testbed.Must(t, os.Chmod(testbed.Write(t, systemPath, "systemctl",
		"#!/bin/sh\necho \"$1 in $PWD with [$NOTIFY_SOCKET]\" >> "+seen+"\necho a warning >&2\necho systemd 249\n"), 0o755))
	t.Setenv("NOTIFY_SOCKET", "the Warden's")

	testbed.HasNot(t, string(Units()[layout.WorkerUnit]), "-+/proc")
	testbed.Must(t, reloadUnits())
	calls, err := os.ReadFile(seen)
	testbed.Must(t, err)
	testbed.Has(t, string(calls), "--version in / with []", "daemon-reload in / with []")
}
