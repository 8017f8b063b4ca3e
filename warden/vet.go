package warden

import (
	"time"

	"aromba/internal/wire"
	"aromba/warden/ladder"
)

// vet holds a request against its row: who sends it, and at which step of the ladder.
func (c *call) vet(row row, envelope wire.Envelope) error {
	step := c.state.Ladder.Step
	switch {
	case row.name == "":
		return wire.Errorf(wire.Invalid, "there is no request named %.40q", envelope.Name)
	case row.callers&c.from == 0:
		return notFor(c.from, row)
	case c.from == telegram && !c.state.Pairing.Heeds(c.by.ID):
		return wire.Errorf(wire.Denied, "only this server's approvers may do that")
	case c.from == root || c.forChore || step == wire.Calm:
		return nil
	case step > row.upTo, step >= freeze && c.line.Routine:
		return wire.Errorf(wire.Refused, "%s", step.Holds())
	case step == slow && c.isPaced(row, envelope):
		if wait := c.pacing.Wait(envelope.Command); wait > 0 {
			return wire.Errorf(wire.Limit, "%s; try again in %s", step.Holds(), (wait + time.Second - 1).Truncate(time.Second))
		}
	}
	return nil
}

// notFor refuses a caller that a row does not have. The Worker passes on whatever a module asks, so
// under a skill's name that is the skill's fault.
func notFor(from caller, row row) error {
	err := wire.Errorf(wire.Denied, "a %s may not ask for %s", from, row.name)
	switch from {
	case skill:
		return ladder.Offence{Trigger: ladder.Overstep, Err: err}
	case worker:
		return ladder.Offence{Trigger: ladder.OwnersOnly, Err: err}
	}
	return err
}

// isPaced reports whether a request is a command: a skill's, or the Worker's for a card that Freeze would refuse.
func (c *call) isPaced(row row, envelope wire.Envelope) bool {
	if c.from != skill {
		return c.from == worker && row.effect == acts && row.upTo == slow
	}
	found, err := c.skill(envelope.Skill)
	return err != nil || !found.Ours() || !c.line.Routine
}
