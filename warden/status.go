package warden

import (
	"aromba/internal/wire"
	"aromba/warden/heartbeat"
	"aromba/warden/policy"
)

func (c *call) profile(wire.None) (string, error) { return c.state.Survey.Profile, nil }

func (c *call) lastIntegrity(wire.None) (wire.Integrity, error) {
	last, _ := c.lastCheck.Load().(wire.Integrity)
	return last, nil
}

func (c *call) policyText(wire.None) (wire.None, error) {
	c.text = []byte(policy.Render())
	return wire.None{}, nil
}

func (c *call) ladderStep(wire.None) (wire.Rung, error) { return c.state.Ladder.Step, nil }

func (c *call) status(wire.None) (wire.WardenStatus, error) {
	fault, _ := c.heartbeatFault.Load().(string)
	decoysFault, _ := c.decoysFault.Load().(string)
	ladder := c.state.Ladder
	if c.from == worker {
		ladder.Why = ""
	}
	return wire.WardenStatus{Version: wire.Version, Since: c.since, Root: c.users.root.uid == 0, Isolated: c.isolated, Fences: len(c.state.Fences),
		PIN: c.state.Guard.HasPIN(), Code: c.state.Guard.HasCode(), SkillsOn: c.shelf.CountOn(c.state.Skills), Panicked: ladder.Step >= cut, Ladder: ladder,
		Prod: c.prod(), Probation: c.probation(),
		Pairing: c.describePairing(), Heartbeat: heartbeat.Host(c.state.Heartbeat), HeartbeatFault: fault, DecoysFault: decoysFault}, nil
}
