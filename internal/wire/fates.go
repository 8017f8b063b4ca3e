package wire

import "context"

// What the Worker is told and asked once a card of its own has been answered.
const (
	TellFate Request[Fate, None] = "card.fate"
	// GoOn takes the turn that follows the answered cards of a question asked at a terminal, if there are any.
	GoOn Request[Sequel, Event] = "go.on"
)

// A Fate is what became of a marked card. It holds nothing that the journal does not. A card that
// is never answered has none, so it cannot be told from a rehearsal that ended in a refusal.
type Fate struct {
	Mark string `json:"mark"`
	// Declined and Failed are both unset if it was approved and is done.
	Declined bool `json:"declined,omitempty"`
	Failed   bool `json:"failed,omitempty"`
	// Run is the number of the run that it led to, if any.
	Run        int  `json:"run,omitempty"`
	AtTerminal bool `json:"at_terminal,omitempty"`
}

// A Sequel asks for the turn that follows a question's cards, if all of them have been answered.
type Sequel struct {
	// Wait waits for one, such as after a tap on the phone. Now takes one although some of its cards are open.
	Wait bool `json:"wait,omitempty"`
	Now  bool `json:"now,omitempty"`
}

// A Marker stands before each request for a card, which it is given as its name and arguments.
// It may send that with a mark, or refuse it.
type Marker func(proposal string, send func(mark string) error) error

// MaxMark is the most bytes of a mark that the Warden keeps.
const MaxMark = 64

type markerKey struct{}

// WithMarker returns a context whose requests for cards pass through marker.
func WithMarker(ctx context.Context, marker Marker) context.Context {
	return context.WithValue(ctx, markerKey{}, marker)
}

// marked sends a request, through its context's marker if it is one that ends in a card.
func (r Request[Arguments, Data]) marked(ctx context.Context, arguments []byte, send func(mark string) error) error {
	marker, _ := ctx.Value(markerKey{}).(Marker)
	if _, endsInCard := any((*Data)(nil)).(*Step); !endsInCard || marker == nil {
		return send("")
	}
	return marker(string(r)+" "+string(arguments), send)
}
