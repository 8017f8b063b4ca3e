package wire

import (
	"fmt"
	"slices"
	"time"
)

// What leads to a change. Each of these ends in a card, which goes to the terminal if that asked,
// and never through the Worker.
const (
	ProposeChore   Request[ChoreRun, Step]    = "chore.propose"
	ProposeCommand Request[OneOff, Step]      = "command.propose"
	ProposeSwitch  Request[ChoreSwitch, Step] = "chore.switch"
	ProposeUndo    Request[RunNumber, Step]   = "undo.propose"
	ProposeFence   Request[Path, Step]        = "fence.propose"
	Security       Request[None, Step]        = "security"
)

// What only the owner sends, on the Warden's own link.
const (
	Cards      Request[Fetch, []Card]  = "cards"
	Rehearsals Request[Stop, Step]     = "rehearsals" // those that the Worker asked for
	AnswerCard Request[Answer, Step]   = "card.answer"
	TryPIN     Request[Digits, Ticket] = "pin.try"
	SetPIN     Request[NewPIN, None]   = "pin.set"
	CodeKey    Request[Pick, None]     = "code.key" // the reply's text is the otpauth line
	SaveCode   Request[Digits, Step]   = "code.save"
	RemoveCode Request[None, None]     = "code.remove"

	FindCard  Request[Pick, Card]   = "card.find" // if that choice can be made now
	Approvers Request[Person, Step] = "approvers" // the list or, for a person, a card that names or removes them
	OpenCards Request[None, []Card] = "cards.open"
)

// A Card is the Warden's own word to the owner. With no choices it is only a notice.
type Card struct {
	ID      string    `json:"id,omitempty"`
	Time    time.Time `json:"time"`
	Text    string    `json:"text"`
	Choices []Choice  `json:"choices,omitempty"`
	// Until is when its choices end.
	Until time.Time `json:"until,omitzero"`
	// AtTerminal is set on a card that is neither shown nor answered anywhere else.
	AtTerminal bool `json:"at_terminal,omitempty"`
	// SetsUpCode is set on a card that is answered by a code from a new authenticator.
	SetsUpCode bool `json:"sets_up_code,omitempty"`
	// Confirm is set on a card whose being shown the Warden must hear of.
	Confirm bool `json:"confirm,omitempty"`
	// Ladder is set on word of a step, which no flood of other messages can push aside.
	Ladder bool `json:"ladder,omitempty"`
	// Failed is set when it tells of a refusal or a failure.
	Failed bool    `json:"failed,omitempty"`
	Report *Report `json:"report,omitempty"`
	// Fate is set on the result of a card that the Worker has marked.
	Fate *Fate `json:"fate,omitempty"`
}

// A Choice is one of a card's buttons.
type Choice struct {
	Label    string `json:"label"`
	NeedsPIN bool   `json:"needs_pin,omitempty"`
	Declines bool   `json:"declines,omitempty"`
}

// No returns the choice that declines a card. One that has none asks nothing, and gives -1.
func (c Card) No() int {
	return slices.IndexFunc(c.Choices, func(choice Choice) bool { return choice.Declines })
}

// Yes returns the mildest choice that agrees to a card, or -1 if the card asks nothing.
func (c Card) Yes() int {
	// Choices run from the gravest to the one that declines.
	return max(c.No()-1, -1)
}

// A Report holds the facts of a run, a rehearsal or an undoing.
type Report struct {
	Run   int `json:"run,omitempty"`
	Files int `json:"files"`
	// Changes names the biggest 1,000.
	Changes []Change `json:"changes,omitempty"`
	Status  int      `json:"status"`
	Stopped string   `json:"stopped,omitempty"`
	Freed   int64    `json:"freed,omitempty"`
	Held    int64    `json:"held,omitempty"`
	// Left names what an undoing did not put back.
	Left []string `json:"left,omitempty"`
}

// A Change is what became of one file. A path that is not plain text is quoted as in Go.
type Change struct {
	Kind  string `json:"kind"`
	Path  string `json:"path"`
	From  string `json:"from,omitempty"`
	Bytes int64  `json:"bytes"`
}

// A Step is a reply to a request that may take long: progress, until one is Done.
type Step struct {
	Progress string `json:"progress,omitempty"`
	Done     bool   `json:"done,omitempty"`
	Card     *Card  `json:"card,omitempty"`
}

// Fetch asks for the cards that no terminal has shown yet.
type Fetch struct {
	// Wait waits until there is one, and takes none.
	Wait bool `json:"wait,omitempty"`
	// Open adds those that were shown but not answered.
	Open bool `json:"open,omitempty"`
	// First leaves out those that the phone has had.
	First bool `json:"first,omitempty"`
}

// A Person is a Telegram user.
type Person struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// String quotes the name, which is the person's own choice and proves nothing.
func (p Person) String() string { return fmt.Sprintf("%.64q (id %d)", p.Name, p.ID) }

type Stop struct {
	Stop bool `json:"stop,omitempty"`
}

// A Pick is one choice of one card.
type Pick struct {
	Card   string `json:"card"`
	Choice int    `json:"choice"`
}

// An Answer is a pick, with the ticket for it if it needs the PIN.
type Answer struct {
	Pick
	Ticket
}

type Ticket struct {
	Ticket string `json:"ticket,omitempty"`
}

// Digits are a PIN or a code, given for one pick.
type Digits struct {
	Pick
	Digits string `json:"digits"`
}

type NewPIN struct {
	PIN string `json:"pin"`
}
