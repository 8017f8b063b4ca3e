package warden

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"aromba/internal/wire"
)

// maxWaiting is how many notices wait for the owner. The journal has the rest.
const maxWaiting = 20

// An outbox holds the Warden's words until a terminal takes them.
type outbox struct {
	mutex   sync.Mutex
	waiting []wire.Card
	dropped int
	// filled is closed while anything is waiting.
	filled chan struct{}
}

func notice(format string, values ...any) wire.Card {
	return wire.Card{Time: time.Now(), Text: fmt.Sprintf(format, values...)}
}

func (w *Warden) tell(format string, values ...any) { w.post(notice(format, values...)) }

func (w *Warden) post(card wire.Card) {
	box := &w.outbox
	box.mutex.Lock()
	defer box.mutex.Unlock()
	if len(box.waiting) == 0 {
		close(box.filled)
	}
	// The first are kept, so that a flood cannot push out the one that began it. There is room
	// beyond them for what has buttons.
	if len(box.waiting) >= maxWaiting && card.ID == "" || len(box.waiting) == 3*maxWaiting {
		box.dropped++
		return
	}
	box.waiting = append(box.waiting, card)
}

func (c *call) cards(ask wire.Fetch) ([]wire.Card, error) {
	box := &c.outbox
	box.mutex.Lock()
	if ask.Wait {
		// Nothing is taken here, since the terminal may have gone by the time there is a card.
		filled := box.filled
		box.mutex.Unlock()
		select {
		case <-filled:
		case <-c.ctx.Done():
		}
		return nil, nil
	}
	defer box.mutex.Unlock()
	taken := box.waiting
	if box.dropped > 0 {
		taken = append(taken, notice("There were %d more; \"aromba log\" has them.", box.dropped))
	}
	if len(taken) > 0 {
		box.waiting, box.dropped, box.filled = nil, 0, make(chan struct{})
	}
	// A question is shown only while it is open, and after the notices.
	cards := slices.DeleteFunc(slices.Clone(taken), func(card wire.Card) bool { return card.No() >= 0 })
	for i, card := range cards {
		if _, kept := c.resultOf(card.ID); !kept {
			cards[i].Choices = nil // it has been undone or freed since
		}
	}
	for _, open := range c.desk.Open() {
		if ask.Open || slices.ContainsFunc(taken, func(card wire.Card) bool { return card.ID == open.ID }) {
			cards = append(cards, open)
		}
	}
	return cards, nil
}
