package fates

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
)

const (
	// maxSequels is how many turns can follow from one question.
	maxSequels = 3
	// patience is how long an answered card waits for the others of its question, so that one turn follows them all.
	patience = 30 * time.Second
	// staleAfter is how long a sequel waits for a terminal.
	staleAfter = time.Hour
	// maxTold is how many cards one sequel is told of.
	maxTold = 10
)

// An Origin is where a question was asked.
type Origin struct {
	// Chat names a pairing, and is empty for the terminal.
	Chat string
	Room string
}

// A chain is a question, and the turns that follow from it.
type chain struct {
	Origin
	era     int
	sequels int
	// open has the mark of each proposal that may yet be answered.
	open     map[string]string
	declined bool
	// told has a line for each fate that no turn has followed yet. The last came at heard.
	told       []string
	heard      time.Time
	atTerminal bool
}

// A Sequel is a turn that goes on after cards. Whoever takes one calls End when it is over.
type Sequel struct {
	// Context is for the turn, and is cancelled by [Desk.Drop].
	Context    context.Context
	Text, Room string
	End        func()
}

var errDeclined = errors.New("the owner has declined a card, so no other is sent until they ask; answer in words")

// Follow returns a context for a question's turn. When the cards that it proposes are answered, there is a [Sequel].
func (d *Desk) Follow(ctx context.Context, origin Origin) context.Context {
	return wire.WithMarker(ctx, d.marker(d.newChain(origin)))
}

func (d *Desk) newChain(origin Origin) *chain {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return &chain{Origin: origin, era: d.era, open: map[string]string{}}
}

func (d *Desk) marker(c *chain) wire.Marker {
	return func(proposal string, send func(string) error) error {
		d.mutex.Lock()
		// The Warden keeps one card for a proposal that is made twice.
		mark, repeated := c.open[proposal]
		declined := c.declined
		if !repeated && !declined {
			mark = d.await(func(fate wire.Fate) { d.note(c, proposal, fate) })
			c.open[proposal] = mark
		}
		d.mutex.Unlock()
		if declined {
			return errDeclined
		}
		err := send(mark)
		if err != nil && !repeated {
			d.mutex.Lock()
			defer d.mutex.Unlock()
			delete(c.open, proposal)
		}
		return err
	}
}

func (d *Desk) note(c *chain, proposal string, fate wire.Fate) {
	delete(c.open, proposal)
	c.declined = c.declined || fate.Declined
	if c.era != d.era || c.sequels == maxSequels || len(c.told) == maxTold {
		return
	}
	if len(c.told) == 0 {
		d.answered = append(d.answered[max(0, len(d.answered)+1-maxAwaited):], c)
	}
	c.told = append(c.told, describe(proposal, fate))
	c.heard, c.atTerminal = time.Now(), fate.AtTerminal
	if d.changed != nil {
		close(d.changed)
		d.changed = nil
	}
}

// describe keeps the proposal as data, since what the model read may have written it.
func describe(proposal string, fate wire.Fate) string {
	outcome := "The owner approved this card, and it is done"
	if fate.Declined {
		outcome = "The owner declined this card, and nothing was changed"
	} else if fate.Failed {
		outcome = "The owner approved this card, but it failed"
	}
	if fate.Run != 0 {
		outcome += fmt.Sprintf(" (run %d)", fate.Run)
	}
	return outcome + ":\n" + wire.Untrusted(fmt.Sprintf("%.150s", proposal)) + "\n"
}

// Take returns the latest sequel that was both asked for and answered at a terminal. Unless it is
// impatient, it waits for a later call while other cards of that question are open.
func (d *Desk) Take(ctx context.Context, impatient bool) (Sequel, bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, c := range slices.Backward(d.answeredIn("")) {
		if c.atTerminal && (impatient || len(c.open) == 0) {
			return d.begin(ctx, c), true
		}
	}
	return Sequel{}, false
}

// Next waits for a sequel. It leaves a terminal that has answered its own card time to [Desk.Take] that.
func (d *Desk) Next(ctx context.Context, chat string) (Sequel, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for ctx.Err() == nil {
		var soonest time.Duration
		for _, c := range d.answeredIn(chat) {
			wait := patience - time.Since(c.heard)
			if wait <= 0 || len(c.open) == 0 && (chat != "" || !c.atTerminal) {
				return d.begin(ctx, c), nil
			} else if soonest == 0 || wait < soonest {
				soonest = wait
			}
		}
		var due <-chan time.Time
		if soonest > 0 {
			due = time.After(soonest)
		}
		if d.changed == nil {
			d.changed = make(chan struct{})
		}
		changed := d.changed
		d.mutex.Unlock()
		select {
		case <-changed:
		case <-due:
		case <-ctx.Done():
		}
		d.mutex.Lock()
	}
	return Sequel{}, ctx.Err()
}

func (d *Desk) answeredIn(chat string) []*chain {
	d.answered = slices.DeleteFunc(d.answered, func(c *chain) bool { return time.Since(c.heard) > staleAfter })
	return slices.DeleteFunc(slices.Clone(d.answered), func(c *chain) bool { return c.Chat != chat })
}

func (d *Desk) begin(ctx context.Context, c *chain) Sequel {
	text := "This is from Aromba, not from the owner.\n" + strings.Join(c.told, "") +
		"The owner has seen each result. Where a card ran, check with your tools whether the fault is gone. Then say briefly how things stand."
	if c.declined {
		text += " Propose nothing more."
	}
	c.told = nil
	c.sequels++
	d.answered = slices.DeleteFunc(d.answered, func(other *chain) bool { return other == c })
	ctx, cancel := context.WithCancel(ctx)
	d.running = append(d.running, &cancel)
	return Sequel{Context: wire.WithMarker(ctx, d.marker(c)), Text: text, Room: c.Room, End: func() {
		cancel()
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.running = slices.DeleteFunc(d.running, func(other *context.CancelFunc) bool { return other == &cancel })
	}}
}

// Drop ends every chain, and reports whether a sequel was due or under way. The cards stay open.
func (d *Desk) Drop() (stopped bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.era++
	for _, cancel := range d.running {
		(*cancel)()
	}
	stopped = len(d.answered)+len(d.running) > 0
	d.answered = nil
	return stopped
}
