package warden

import (
	"strings"

	"aromba/internal/wire"
	"aromba/warden/state"
)

// noteProd takes all of a scan's reasons for prod mode, and reports whether they turned it on.
// The scan tells the owner.
func (c *call) noteProd(reasons []state.Reason) (turnedOn bool, err error) {
	c.changing.Lock()
	defer c.changing.Unlock()
	c.standing = c.current.Load()
	after := c.state.Prod.Noting(reasons)
	if turnedOn = after.On && !c.state.Prod.On; turnedOn {
		if err := c.announce(wire.JournalLine{Actor: c.line.Actor, Action: "prod.on", Subject: strings.Join(after.Why, "; ")}); err != nil {
			return false, err
		}
	}
	return turnedOn, c.save(func(s *state.State) { s.Prod = after })
}
