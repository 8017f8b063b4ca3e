package warden

import (
	"fmt"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/state"
)

// Only proposed: nothing here is run.
func TestAHomeIsOneWhereverItLies(t *testing.T) {
	usual := layout.Accounts
	t.Cleanup(func() { layout.Accounts = usual })
	h := newHouse(t)
	h.stop()
	people := h.Folder + "/people"
	layout.Accounts = testbed.Write(t, h.Folder, "accounts", fmt.Sprintf("ann:x:1000:1000::%s/ann/:/bin/sh\nweb:x:33:33::%s/web:/bin/sh\n", people, h.Folder))
	h.start(func(*state.State) {})
	h.Run("1234\n", "pin")
	d := desk{&siege{Bed: h.Bed, t: t, client: wire.NewClient(h.Home.WardenForRoot())}, people + "/ann"}

	_, err := last(d, wire.ProposeCommand, wire.OneOff{Command: "rm -rf " + d.data, Touches: []string{people}})
	testbed.Has(t, fmt.Sprint(err), "never run", "or a home")
	saved := d.ask(d.as(worker), "", "chore.save", wire.Script{Script: []byte(d.script("wipe", "# author: mine", "cd "+d.data+"; rm -rf ./*"))})
	if !refused(saved, "or a home") {
		t.Errorf("a chore that empties it got %v", saved.Error)
	}

	for touch, needsPIN := range map[string]bool{people: true, d.data: true, d.data + "/.bashrc": true, d.data + "/reports": false, d.data + "ie": false, h.Folder + "/web": false} {
		card, err := last(d, wire.ProposeCommand, wire.OneOff{Command: "true", Touches: []string{touch}})
		if testbed.Must(t, err); card.Choices[card.Yes()].NeedsPIN != needsPIN {
			t.Errorf("%s:\n%s\n%+v", touch, card.Text, card.Choices)
		}
	}
}
