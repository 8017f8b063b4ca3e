package main

import (
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/sdk"
	"aromba/sdk/abi"
	"aromba/sdk/sdktest"
)

func ill(name string, age time.Duration) sdk.App {
	return sdk.App{Name: name, State: failing, Faults: []string{"its web process ended with status 1"}, Version: 2, Back: 1, Applied: time.Now().Add(-age)}
}

func TestTheWatcherOffersTheLikeliestFix(t *testing.T) {
	roots, busy := ill("roots", time.Minute), ill("busy", time.Minute)
	roots.AtTerminal, busy.Busy = true, true
	machine := &sdktest.Machine{}
	machine.Apps("", ill("new", time.Minute), ill("old", 48*time.Hour), roots, busy, sdk.App{Name: "well", State: "running"}, sdk.App{Name: "off", State: "stopped"})
	testbed.Must(t, machine.Watch("apps"))
	fixes := map[string]string{}
	for _, alert := range machine.Alerts {
		if fixes[alert.Subject] = "none"; alert.Fix != nil {
			fixes[alert.Subject] = alert.Fix.Chore + " " + alert.Fix.Values["app"]
		}
	}
	if len(fixes) != 3 || fixes["new"] != abi.RollBackApp+" new" || fixes["old"] != abi.RestartApp+" old" || fixes["roots"] != "none" {
		t.Errorf("the alerts and their fixes are %v", fixes)
	}
}

func TestTheCommand(t *testing.T) {
	machine := &sdktest.Machine{}
	machine.Apps("12:00:00 web: no \x1b[2Jdatabase\n", sdk.App{Name: "blog", State: "running", Addresses: []string{"https://blog.example"}}, ill("shop", time.Minute))
	listed, err := machine.Chat("/apps")
	testbed.Must(t, err)
	testbed.Has(t, listed, "shop is failing: its web process ended with status 1\nblog is running at https://blog.example")
	shown, err := machine.Chat("/apps blog")
	testbed.Must(t, err)
	testbed.Has(t, shown, "database")
	testbed.HasNot(t, shown, "\x1b")
	for _, message := range []string{"/apps Shop restart", "/apps restart shop", "/apps shop start"} {
		machine.Proposals = nil
		if _, err := machine.Chat(message); err != nil || len(machine.Proposals) != 1 || machine.Proposals[0].Values["app"] != "shop" {
			t.Errorf("%s proposed %v, %v", message, machine.Proposals, err)
		}
	}
	if _, err := machine.Chat("/apps shop remove"); err == nil {
		t.Error("an app's removal was taken for a proposal")
	} else {
		testbed.Has(t, err.Error(), "NAME and one of restart")
	}
}
