package wire

import (
	"fmt"
	"time"
)

// The ladder's requests.
const (
	Panic         Request[None, None] = "panic"
	Disarming     Request[None, Step] = "disarm"
	Resume        Request[None, None] = "resume"
	ProposeResume Request[None, Step] = "resume.propose"
)

// A Rung is a step of the ladder, which Aromba climbs when it behaves strangely. Each takes rights away.
type Rung int

const (
	Calm Rung = iota
	Slow
	Freeze
	Cut
	Disarm
)

func (r Rung) String() string {
	if r < Calm || r > Disarm {
		return fmt.Sprint("step ", int(r))
	}
	return [...]string{"Calm", "Slow", "Freeze", "Cut", "Disarm"}[r]
}

// A Ladder is where Aromba stands.
type Ladder struct {
	Step Rung `json:"step"`
	// Why is for the owner alone, since it may name a decoy.
	Why string `json:"why,omitempty"`
	// Quiet is for how long Aromba has run since the last trigger. No change of the clock adds to it.
	Quiet time.Duration `json:"quiet,omitempty"`
	// Told is the step that the chat has heard of.
	Told Rung `json:"told,omitempty"`
}

// Holds says what a step stops, for how long, and what ends it.
func (r Rung) Holds() string {
	switch r {
	case Slow:
		return "Aromba is slowed to one command a minute, until 24 quiet hours have passed or you send /resume"
	case Freeze:
		return "Aromba is frozen: no assistant, no chore, and nothing is being watched, until 24 quiet hours have passed or you send /resume"
	case Cut:
		return `Aromba is cut off: no assistant, no chore, and nothing is being watched, until you run "aromba resume" at the server's terminal`
	case Disarm:
		return "Aromba is disarmed, and stays off until it is set up again at the server's terminal"
	}
	return ""
}
