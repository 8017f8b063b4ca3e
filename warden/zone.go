package warden

import (
	"cmp"
	"fmt"
	"os"
	"time"
	_ "time/tzdata" // for the old names of zones, which Debian 13 and Ubuntu 24.04 lack

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/schedule"
	"aromba/warden/state"
)

func (c *call) timeZone(wire.None) (wire.TimeZone, error) {
	return wire.TimeZone{Name: c.state.Zone}, nil
}

// proposeZone needs a card unless the terminal asks, since the zone says when chores run.
func (c *call) proposeZone(ask wire.TimeZone) (wire.Step, error) {
	name, err := schedule.FindZone(os.DirFS(layout.TimeZones), ask.Name)
	if err != nil {
		return wire.Step{}, wire.Errorf(wire.Invalid, "%v", err)
	}
	c.line.Subject = cmp.Or(name, "server")
	described := func(name string) string {
		return fmt.Sprintf("%s, where it is %s", cmp.Or(name, "the server's own"), time.Now().In(schedule.Zone(name)).Format("15:04"))
	}
	set := func(c *call) (wire.Card, error) {
		return notice("The time zone is %s.", described(name)), c.commit("zone.set", cmp.Or(name, "server"), func(s *state.State) { s.Zone = name })
	}
	if c.from == root {
		return c.present(set(c))
	}
	text := fmt.Sprintf("Set the time zone to %s?\nNow it is %s.\nSchedules, the receipt and the times in messages follow it. The server's clock stays as it is.",
		described(name), described(c.state.Zone))
	return c.present(c.ask("time zone", text, choice{Label: "Set it", Act: set}), nil)
}
