package chore

import (
	"fmt"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/manifests"
	"aromba/warden/state"
)

func TestStartingColour(t *testing.T) {
	for _, c := range []struct {
		origin Origin
		header manifests.Chore
		on     bool
	}{
		{Ours, manifests.Chore{Touches: []string{"/srv/a"}}, true},
		{Strangers, manifests.Chore{}, true},
		{Strangers, manifests.Chore{Touches: []string{"/srv/a"}}, false},
		{Strangers, manifests.Chore{Network: new(true)}, false},
		{Strangers, manifests.Chore{Does: [][]string{{"apt-get", "update"}}}, false},
		{Owners, manifests.Chore{Network: new(false)}, true},
		{Owners, manifests.Chore{}, false},
		{Assistants, manifests.Chore{}, false},
	} {
		c.header.Safety = manifests.Green
		want := map[bool]manifests.Colour{true: manifests.Green, false: manifests.Red}[c.on]
		if got := (&Chore{Chore: &c.header, Origin: c.origin}).Standing(state.Chore{}); got.Colour != want || got.On != c.on {
			t.Errorf("of the %s, with %v %v %v: got %+v", c.origin, c.header.Touches, c.header.Does, c.header.Network, got)
		}
	}
}

// These are the verdicts alone: nothing is run.
func TestWhoMayAskForWhichAction(t *testing.T) {
	const allowed, sync, restart = "<nil>", "timedatectl set-ntp true", "systemctl restart shop"
	for _, c := range []struct {
		origin            Origin
		name              string
		colour            manifests.Colour
		does, asked, want string
	}{
		{Ours, "any", manifests.Red, restart, restart, allowed},
		{Strangers, "any", manifests.Red, restart, restart, allowed},
		{Ours, "any", manifests.Red, restart, "systemctl stop shop", `not in the chore's "does"`},
		{Ours, "any", manifests.Yellow, sync, sync, "a yellow chore may not"},
		{Ours, "any", manifests.Green, sync, sync, allowed},
		{Ours, "any", manifests.Green, restart, restart, "a green chore may not"},
		{Strangers, "any", manifests.Green, sync, sync, "a green chore may not"},
		{Ours, "reboot", manifests.Red, "reboot", "reboot", allowed},
		{Ours, "any", manifests.Red, "reboot", "reboot", "only the reboot chore"},
		{Strangers, "reboot", manifests.Red, "reboot", "reboot", "only the reboot chore"},
	} {
		header := &manifests.Chore{Name: c.name, Safety: c.colour, Does: [][]string{strings.Fields(c.does)}}
		_, err := Job{Chore: &Chore{Chore: header, Origin: c.origin}}.Action(c.asked)
		testbed.Has(t, fmt.Sprintf("%s %s %s, %s: %v", c.origin, c.colour, c.name, c.asked, err), c.want)
	}
}
