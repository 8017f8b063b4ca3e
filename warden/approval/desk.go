package approval

import (
	"cmp"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"aromba/internal/wire"
)

const (
	// CardLife is how long a card can be answered, and ticketLife how long a right PIN is good for.
	CardLife   = 24 * time.Hour
	ticketLife = 2 * time.Minute
	// maxOpen bounds the cards that wait for an answer: those that are Proposed, and apart from them the rest.
	maxOpen = 20
)

// A Card asks the owner one thing. Act is whatever its holder needs to carry a choice out.
type Card[Act any] struct {
	// About names what is asked, so that asking it again replaces this card.
	About   string
	Text    string
	Choices []Choice[Act]
	// Mark is set if its proposer would hear how it is answered.
	Mark string
	// CodeKey is set on the card that sets up an authenticator.
	CodeKey string
	// Unlisted keeps a card that asks nothing new out of [Desk.Open].
	Unlisted bool
	// Proposed marks one that the Worker asked for. However many of those come, they push out no other.
	Proposed bool
	// Stays keeps it open however many others come.
	Stays bool
	// Harmless marks one that starts no chore, and so can be answered while Aromba is frozen.
	Harmless bool
	// AtTerminal and OwnersOnly narrow who may answer it, for its holder to check.
	AtTerminal, OwnersOnly bool
	// ID is drawn at random unless it is set. A card that its holder can make again has that, and an Until.
	ID    string
	Until time.Time

	written time.Time
}

// A Choice is one of a card's buttons.
type Choice[Act any] struct {
	Label    string
	NeedsPIN bool
	// Declines marks the choice that leaves all as it is.
	Declines bool
	// Private marks one that shows a secret.
	Private bool
	Act     Act
}

// A Desk holds the open cards and tickets, in memory only: a restart voids them all.
// It is safe for concurrent use.
type Desk[Act any] struct {
	// Ended, if set, hears what became of each card that closes unanswered. It must not use the desk.
	Ended func(id, fate string)

	mutex   sync.Mutex
	cards   []*Card[Act]
	tickets map[string]ticket
}

// A ticket is a right PIN, given for one choice of one card.
type ticket struct {
	wire.Pick
	given time.Time
}

// older goes by both clocks, so that neither a suspended machine nor one set back keeps a yes good.
func older(moment time.Time, life time.Duration) bool {
	return time.Since(moment) > life || time.Now().Round(0).Sub(moment) > life
}

// Add opens a card, and returns it as it is shown.
func (d *Desk[Act]) Add(card *Card[Act]) wire.Card {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	card.ID, card.written = cmp.Or(card.ID, rand.Text()[:16]), time.Now()
	d.end("Replaced by a newer card.", func(open *Card[Act]) bool { return open.About == card.About })
	if alike := slices.DeleteFunc(slices.Clone(d.cards), func(open *Card[Act]) bool { return open.Proposed != card.Proposed }); len(alike) == maxOpen {
		oldest := alike[slices.IndexFunc(alike, func(open *Card[Act]) bool { return !open.Stays })]
		d.end("Withdrawn: too many cards were waiting.", func(open *Card[Act]) bool { return open == oldest })
	}
	d.cards = append(d.cards, card)
	return card.Shown()
}

func (d *Desk[Act]) end(fate string, ends func(*Card[Act]) bool) {
	for _, card := range d.cards {
		if ends(card) && card.Until.IsZero() && d.Ended != nil {
			d.Ended(card.ID, fate)
		}
	}
	d.cards = slices.DeleteFunc(d.cards, ends)
}

// Withdraw closes the cards about some things, or all if none is named.
func (d *Desk[Act]) Withdraw(why string, about ...string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.end("Withdrawn: "+why+".", func(open *Card[Act]) bool { return len(about) == 0 || slices.Contains(about, open.About) })
}

// Open returns the cards that still wait for an answer, oldest first.
func (d *Desk[Act]) Open() (cards []wire.Card) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, card := range d.cards {
		if !card.Unlisted && !older(card.written, CardLife) {
			cards = append(cards, card.Shown())
		}
	}
	return cards
}

// Abouts names what the cards that can still be answered are about.
func (d *Desk[Act]) Abouts() (abouts []string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, card := range d.cards {
		if !older(card.written, CardLife) {
			abouts = append(abouts, card.About)
		}
	}
	return abouts
}

// Shown returns what the owner sees of a card.
func (c *Card[Act]) Shown() wire.Card {
	shown := wire.Card{ID: c.ID, Time: cmp.Or(c.written, time.Now()), Text: c.Text, SetsUpCode: c.CodeKey != "", AtTerminal: c.AtTerminal}
	shown.Until = cmp.Or(c.Until, shown.Time.Add(CardLife))
	for _, choice := range c.Choices {
		shown.Choices = append(shown.Choices, wire.Choice{Label: choice.Label, NeedsPIN: choice.NeedsPIN, Declines: choice.Declines})
	}
	return shown
}

// Find returns an open card and one of its choices, and leaves it open.
func (d *Desk[Act]) Find(pick wire.Pick) (*Card[Act], Choice[Act], error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.find(pick)
}

func (d *Desk[Act]) find(pick wire.Pick) (*Card[Act], Choice[Act], error) {
	at := slices.IndexFunc(d.cards, func(card *Card[Act]) bool { return card.ID == pick.Card })
	switch {
	case at < 0:
		return nil, Choice[Act]{}, wire.Errorf(wire.Missing, "that card has been answered, replaced or ended by a restart; ask again for a new one")
	case older(d.cards[at].written, CardLife):
		return nil, Choice[Act]{}, wire.Errorf(wire.Refused, "that card is over 24 hours old; ask again for a new one")
	case pick.Choice < 0 || pick.Choice >= len(d.cards[at].Choices):
		return nil, Choice[Act]{}, wire.Errorf(wire.Invalid, "that card has no such choice")
	}
	return d.cards[at], d.cards[at].Choices[pick.Choice], nil
}

// Ticket returns the ticket for a right PIN.
func (d *Desk[Act]) Ticket(pick wire.Pick) string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if len(d.tickets) == 0 || len(d.tickets) >= maxOpen {
		d.tickets = map[string]ticket{}
	}
	name := rand.Text()
	d.tickets[name] = ticket{pick, time.Now()}
	return name
}

// Answer closes a card, and returns it with the choice made. It does so once.
func (d *Desk[Act]) Answer(answer wire.Answer) (*Card[Act], Choice[Act], error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	ticket, given := d.tickets[answer.Ticket.Ticket]
	delete(d.tickets, answer.Ticket.Ticket)
	card, choice, err := d.find(answer.Pick)
	if err != nil {
		return nil, choice, err
	}
	if choice.NeedsPIN && (!given || ticket.Pick != answer.Pick || older(ticket.given, ticketLife)) {
		return nil, Choice[Act]{}, wire.Errorf(wire.Refused, "that choice needs the PIN, given for it in the last two minutes; choose it again")
	}
	d.cards = slices.DeleteFunc(d.cards, func(open *Card[Act]) bool { return open == card })
	return card, choice, nil
}
