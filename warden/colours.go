package warden

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/state"
)

// proposeSwitch needs a card unless the terminal asks, and the PIN if it lowers the colour.
func (c *call) proposeSwitch(ask wire.ChoreSwitch) (wire.Step, error) {
	c.line.Subject = ask.Name
	job, before, err := c.job(ask.Name, ask.Values)
	if job.Chore == nil && !ask.On {
		// Turning one off needs no values.
		if job.Chore, err = c.findChore(ask.Name); err == nil {
			before = job.Standing(c.state.Chores[ask.Name])
		}
	}
	if err != nil {
		return wire.Step{}, err
	}
	after := before
	after.On = ask.On
	if ask.On && !maps.Equal(before.Values, job.Values) {
		// A lowered colour holds for exactly the values that it was given for.
		after.Values, after.Lowered = job.Values, false
		if chore.Lower(after.Colour, job.StartingColour()) {
			after.Colour = job.StartingColour()
		}
	}
	allowed := c.colour(job.Chore, after)
	if ask.Colour != "" {
		if after.Colour = manifests.Colour(strings.ToLower(ask.Colour)); !slices.Contains(chore.Colours, after.Colour) {
			return wire.Step{}, wire.Errorf(wire.Invalid, "%.20q is not a colour; use green, yellow or red", ask.Colour)
		}
	}
	lowers := ask.Colour != "" && chore.Lower(after.Colour, allowed)
	after.Lowered = (after.Lowered || lowers) && after.Colour != manifests.Red
	described := c.describe(job.Chore, after).String()
	carryOut := func(c *call) (wire.Card, error) {
		if now, err := c.findChore(ask.Name); err != nil || now.Digest(nil) != job.Digest(nil) || now.Standing(c.state.Chores[ask.Name]).Colour != before.Colour {
			return refusal("%s has changed since that card; ask again.", ask.Name), nil
		}
		return notice("%s\n%s", described, c.meaning(job.Chore, after)), c.commit("chore.set", described, func(s *state.State) { s.Chores[ask.Name] = after })
	}
	if c.from == root && !lowers {
		return c.present(carryOut(c))
	}
	var text chore.Text
	text.Say("Make %s %s and %s?", ask.Name, c.colour(job.Chore, after), onOrOff(ask.On))
	text.Say("%s", c.meaning(job.Chore, after))
	if ask.On {
		text.Gap()
		text.Introduce(job)
		c.saySchedule(&text, job.Chore)
		text.Gap()
		text.Bounds(job)
	}
	return c.present(c.ask("switch "+ask.Name, text.String(), choice{Label: "Yes", NeedsPIN: lowers, Act: carryOut}), nil)
}

func (s *standing) meaning(found *chore.Chore, decided state.Chore) string {
	meaning := "It asks before every run."
	if unasked := decided.On && decided.Colour != manifests.Red; unasked && s.colour(found, decided) == manifests.Red {
		meaning = fmt.Sprintf("Prod mode makes it ask before every run. With the PIN, /chores on %s %s lets it run unasked.", found.Name, decided.Colour)
	} else if unasked {
		meaning = "After its first run, which you see rehearsed, it runs by itself when its schedule is due, and needs no yes at the terminal. A change to its script or values ends that."
	}
	if decided.On && s.heldBack(found, decided) {
		meaning += fmt.Sprintf(" It cannot run until probation is over (%s).", s.probation().Left())
	}
	return meaning
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
