package warden

import (
	"cmp"
	"fmt"
	"os"
	"time"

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
	text := fmt.Sprintf("Set the time zone to %s?\nNow it is %s.\nSchedules, the receipt and the times in messages follow it. The server's clock stays as it is.",
		described(name), described(c.state.Zone))
	return c.setOrAsk("time zone", text, set)
}

func (c *call) costCap(wire.None) (wire.CostCap, error) {
	return wire.CostCap{Daily: cmp.Or(c.state.DailyCap, wire.UsualCap)}, nil
}

// proposeCap needs a card unless the terminal asks, since the Worker is what the cap holds back.
func (c *call) proposeCap(ask wire.CostCap) (wire.Step, error) {
	if err := ask.Check(); err != nil {
		return wire.Step{}, err
	}
	c.line.Subject = ask.Daily.String()
	set := func(c *call) (wire.Card, error) {
		return notice("The daily cap is %v.", ask.Daily), c.commit("cap.set", ask.Daily.String(), func(s *state.State) { s.DailyCap = ask.Daily })
	}
	text := fmt.Sprintf("Let the model cost up to %v a day?\nNow the cap is %v.\nIt holds until you change it. A month at this cap would come to %v.",
		ask.Daily, cmp.Or(c.state.DailyCap, wire.UsualCap), 30*ask.Daily)
	return c.setOrAsk("daily cap", text, set)
}

// setOrAsk needs no card if the terminal asks.
func (c *call) setOrAsk(about, question string, set act) (wire.Step, error) {
	if c.from == root {
		return c.present(set(c))
	}
	return c.present(c.ask(about, question, choice{Label: "Set it", Act: set}), nil)
}
