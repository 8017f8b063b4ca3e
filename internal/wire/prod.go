package wire

import (
	"fmt"
	"strings"
)

// The terminal's requests about prod mode and probation. [WardenStatus] says how each stands.
const (
	ProdOn       Request[None, Prod]      = "prod.on"
	ProdOff      Request[None, Step]      = "prod.off"
	EndProbation Request[None, Probation] = "probation.end"
)

// Prod says whether prod mode is on. Why has the latest scan's reasons for it, even if it is off.
type Prod struct {
	On  bool     `json:"on"`
	Why []string `json:"why,omitempty"`
}

func (p Prod) String() string {
	text := "Prod mode is off."
	if p.On {
		text = "Prod mode is on: every chore asks first, and no saved file is removed unasked."
	}
	if len(p.Why) > 0 {
		text += " The scan saw: " + strings.Join(p.Why, "; ") + "."
	}
	return text
}

// Probation says whether only green chores run, and for how many more days without a safety step.
type Probation struct {
	On       bool `json:"on"`
	DaysLeft int  `json:"days_left"`
	// EndedEarly is set if the owner ended it.
	EndedEarly bool `json:"ended_early,omitempty"`
}

// Left is as in "3 days left".
func (p Probation) Left() string { return Count(p.DaysLeft, "day") + " left" }

func (p Probation) String() string {
	switch {
	case p.On:
		return fmt.Sprintf("Aromba is on probation, with %s: only green chores run.", p.Left())
	case p.EndedEarly:
		return "Probation is over: it was ended early, at the terminal."
	}
	return "Probation is over."
}
