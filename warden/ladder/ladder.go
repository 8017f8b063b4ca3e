// Package ladder decides how far Aromba's rights are taken away when it behaves strangely, and when
// they come back. It only counts: the Warden tells it what happened, and acts on the answer.
package ladder

import (
	"time"

	"aromba/internal/release"
	"aromba/internal/wire"
)

const (
	// Rest is the quiet time after which Slow and Freeze end.
	Rest = 24 * time.Hour
	// Probation is the quiet time after which a new instance may run more than green chores.
	Probation = 7 * 24 * time.Hour
)

// A Trigger is something that an Aromba in good order does seldom or never.
type Trigger string

const (
	Decoy        Trigger = "decoy"
	Integrity    Trigger = "integrity"
	UnlistedHost Trigger = "unlisted host"
	OwnersOnly   Trigger = "owner's request"
	Panic        Trigger = "panic"
	Disarm       Trigger = "disarm"
	Chosen       Trigger = "the owner's choice"
	Publisher    Trigger = release.PublishersFreeze

	Denial    Trigger = "denials"
	Violation Trigger = "cage violation"
	DamageCap Trigger = "damage cap"
	WrongPIN  Trigger = "wrong PINs"
	Flood     Trigger = "flood"
	Memory    Trigger = "runaway memory"
	// OurOverstep is by a skill of the release, and SkillOff is another's being turned off for its Oversteps.
	OurOverstep Trigger = "overstep"
	SkillOff    Trigger = "skills turned off"
	Overstep    Trigger = "oversteps"
)

// A rule says how often something must happen to count, and where it then leads. With no step, that is one up.
type rule struct {
	times  int
	within time.Duration
	step   wire.Rung
}

var rules = map[Trigger]rule{
	Decoy:        {step: wire.Cut},
	Integrity:    {step: wire.Cut},
	UnlistedHost: {step: wire.Cut},
	OwnersOnly:   {step: wire.Cut},
	Panic:        {step: wire.Cut},
	Disarm:       {step: wire.Disarm},
	Chosen:       {step: wire.Freeze},
	Publisher:    {step: wire.Freeze},
	Denial:       {times: 3, within: time.Hour},
	WrongPIN:     {times: 5, within: time.Hour},
	Overstep:     {times: 3, within: time.Hour},
	SkillOff:     {times: 2, within: 24 * time.Hour},
}

// Climb returns where a trigger leads. Only the owner's own word leads past Cut.
func Climb(from wire.Ladder, trigger Trigger, why string) wire.Ladder {
	step := rules[trigger].step
	if step == wire.Calm {
		step = min(from.Step+1, wire.Cut)
	}
	if step <= from.Step {
		step, why = from.Step, from.Why
	}
	return wire.Ladder{Step: step, Why: why}
}

// Pass returns the ladder after a time with no trigger. Time at Cut earns nothing.
func Pass(from wire.Ladder, quiet time.Duration) wire.Ladder {
	if from.Step >= wire.Cut {
		return from
	}
	if from.Quiet = min(from.Quiet+quiet, Probation); from.Quiet >= Rest {
		from.Step, from.Why = wire.Calm, ""
	}
	return from
}

// An Offence is a refusal that the ladder hears of.
type Offence struct {
	Trigger Trigger
	Err     error
}

func (o Offence) Error() string { return o.Err.Error() }
func (o Offence) Unwrap() error { return o.Err }
