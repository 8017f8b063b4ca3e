package assistant

import (
	"context"
	"encoding/json"
	"sync"

	"aromba/internal/wire"
	"aromba/worker/model"
)

// A Question begins a turn.
type Question struct {
	Text string
	// Aside comes ahead of the text, and is not remembered. Its turn is never saved, and is forgotten at the next that has none.
	Aside string
	// OwnersWords is set when the owner typed the text: not for a forwarded message, an alert or a card's fate.
	OwnersWords bool
	Skills      []wire.Skill
	// Working hears what the owner is waiting for, and Streaming the answer so far, which can start anew.
	Working   func(what string)
	Streaming func(soFar string)
}

// A Turn is a question being answered. It does not change while tools run.
type Turn struct {
	Question
	// Messages has all that the model has been shown of the conversation, uncut. This turn's start at Begins.
	Messages []model.Message
	Begins   int
	// sought has the abilities that findTools can find.
	sought []Ability
}

// An Ability is a tool of the Worker's own.
type Ability struct {
	model.Tool
	// Offered says whether the model may use it, and is asked again when the Warden's state has changed. Without one it always may.
	Offered func() bool
	// Private arguments can be the owner's very words, and stay out of the log of turns.
	Private bool
	// Sought is set for one that is not at hand, but found by findTools.
	Sought bool
	// Use can run beside other calls. Its result or its error goes to the model, labelled as data.
	Use func(ctx context.Context, turn *Turn, arguments json.RawMessage) (string, error)
}

// Hooks are set before the first turn. Each is optional.
type Hooks struct {
	Abilities []Ability
	// Notes returns the owner's notes as the model is to read them. It is called once a turn, and should change only when they do.
	Notes func() string
	// Check can refuse any call, a skill's or an ability's. The model is told why.
	Check func(turn *Turn, tool string, arguments json.RawMessage) error
	// Confide is like Check, for arguments that no record may have. They also stay out of the log of turns.
	Confide func(turn *Turn, tool string, arguments json.RawMessage) error
}

// An Allowance counts something within the running turn. Its zero value is ready, and safe for concurrent use.
type Allowance struct {
	mutex sync.Mutex
	turn  *Turn
	used  int
}

// Take counts one more, and reports whether the turn has had no more than most.
func (a *Allowance) Take(turn *Turn, most int) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.turn != turn {
		a.turn, a.used = turn, 0
	}
	a.used++
	return a.used <= most
}
