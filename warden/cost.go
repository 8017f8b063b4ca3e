package warden

import (
	"cmp"
	"fmt"

	"aromba/internal/wire"
	"aromba/warden/state"
)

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
	if c.from == root {
		return c.present(set(c))
	}
	text := fmt.Sprintf("Let the model cost up to %v a day?\nNow the cap is %v.\nIt holds until you change it. A month at this cap would come to %v.",
		ask.Daily, cmp.Or(c.state.DailyCap, wire.UsualCap), 30*ask.Daily)
	return c.present(c.ask("daily cap", text, choice{Label: "Set it", Act: set}), nil)
}
