package warden

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"aromba/internal/wire"
)

// maxWaiting is how many notices wait for the owner. The journal has the rest.
const maxWaiting = 20

// An outbox holds the Warden's words until a terminal takes them. The chat gets each of them too.
type outbox struct {
	mutex   sync.Mutex
	waiting []*letter
	dropped int
	// filled is closed while anything is waiting.
	filled chan struct{}
	// telling keeps a flood of notices from standing between the chat and its cards.
	telling *rate.Limiter
	// reshowing bounds how often the Worker has the ladder's card replaced, which voids the owner's buttons.
	reshowing *rate.Limiter
	receipt   atomic.Pointer[letter]
}

func newOutbox() outbox {
	return outbox{filled: make(chan struct{}), telling: rate.NewLimiter(rate.Every(time.Minute), maxWaiting/2), reshowing: rate.NewLimiter(rate.Every(time.Minute), 5)}
}

type letter struct {
	wire.Card
	// phoned is set once the relay has it.
	phoned atomic.Bool
}

// tell posts a notice that nobody asked for.
func (w *Warden) tell(format string, values ...any) {
	card := notice(format, values...)
	if !w.outbox.telling.Allow() {
		w.outbox.add(&letter{Card: card})
		return
	}
	if w.outbox.telling.Tokens() < 1 && w.current.Load().state.Pairing.Exists() {
		card.Text += "\nFor now Telegram gets one such notice a minute; \"aromba log\" has them all."
	}
	w.post(card)
}

// postAsked posts what the Worker has asked for.
func (w *Warden) postAsked(card wire.Card) {
	if len(card.Choices) == 0 && w.chat.Load().Sheds() {
		w.outbox.add(&letter{Card: card})
		return
	}
	w.post(card)
}

func (w *Warden) post(card wire.Card) { w.postThen(card, func() {}) }

// postThen calls phoned once the relay has the card. That must not wait for anything.
func (w *Warden) postThen(card wire.Card, phoned func()) {
	letter := &letter{Card: card}
	w.outbox.add(letter)
	card.Text, _ = w.current.Load().redactor.String(card.Text)
	w.chat.Load().Show(card, func() {
		letter.phoned.Store(true)
		phoned()
	})
}

// replaceReceipt keeps a new terminal from being shown any receipt but this one, which may be nil.
func (box *outbox) replaceReceipt(latest *letter) {
	if earlier := box.receipt.Swap(latest); earlier != nil {
		earlier.phoned.Store(true)
	}
}

func (box *outbox) dropPhoned() {
	box.waiting = slices.DeleteFunc(box.waiting, func(letter *letter) bool { return letter.phoned.Load() })
}

func (box *outbox) add(letter *letter) {
	box.mutex.Lock()
	defer box.mutex.Unlock()
	if len(box.waiting) == 0 {
		close(box.filled)
	} else if len(box.waiting) >= maxWaiting {
		box.dropPhoned()
	}
	// The first are kept, so that a flood cannot push out the one that began it. There is room
	// beyond them for what has buttons.
	if !letter.Ladder && (len(box.waiting) >= maxWaiting && letter.ID == "" || len(box.waiting) >= 3*maxWaiting) {
		box.dropped++
		return
	}
	box.waiting = append(box.waiting, letter)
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
	if len(box.waiting) > 0 {
		box.filled = make(chan struct{})
	}
	if ask.First {
		box.dropPhoned()
	}
	var taken []wire.Card
	for _, letter := range box.waiting {
		taken = append(taken, letter.Card)
	}
	if box.dropped > 0 {
		taken = append(taken, notice("There were %d more; \"aromba log\" has them.", box.dropped))
	}
	box.waiting, box.dropped = nil, 0
	// A question is shown only while it is open, and after the notices.
	questions := c.desk.Open()
	cards := slices.DeleteFunc(slices.Clone(taken), func(card wire.Card) bool {
		return card.No() >= 0 || slices.ContainsFunc(questions, func(open wire.Card) bool { return open.ID == card.ID })
	})
	for i, card := range cards {
		if _, kept := c.resultOf(card.ID); !kept {
			cards[i].Choices = nil // it has been undone or freed since
		}
	}
	for _, open := range questions {
		if ask.Open || slices.ContainsFunc(taken, func(card wire.Card) bool { return card.ID == open.ID }) {
			cards = append(cards, open)
		}
	}
	return cards, nil
}
