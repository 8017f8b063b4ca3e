package warden

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"aromba/internal/layout"
	"aromba/internal/link"
	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/gate"
	"aromba/warden/phone"
	"aromba/warden/state"
)

const maxApprovers = 50

// A chat is the Warden's end of one pairing. With none, its phone leads nowhere.
type chat struct {
	*phone.Phone
	// ctx ends with the pairing.
	ctx context.Context
	end context.CancelFunc
}

func actorOf(person wire.Person) string { return fmt.Sprint("telegram:", person.ID) }

// openChat takes up the pairing that is saved, in place of any other.
func (w *Warden) openChat() {
	pairing := w.current.Load().state.Pairing
	from := &entrance{caller: telegram, limiter: rate.NewLimiter(requestRate, requestBurst)}
	next := &chat{}
	next.ctx, next.end = context.WithCancel(w.life)
	next.Phone = phone.New(phone.Warden{
		Ask: func(by wire.Person, name string, arguments []byte) wire.Reply {
			if err := w.pace(from); err != nil {
				return wire.Reply{Error: wire.AsError(err)}
			}
			defer w.resting.Reset(restAfter)
			return (&call{Warden: w, ctx: w.life, by: by, progress: func(string) {}}).dispatch(telegram, wire.Envelope{Name: name}, arguments)
		},
		Tell: w.tellFate,
		Owe:  func(owes bool) { w.noteOwing(owes && pairing.Exists()) },
		Hear: func(chat link.Chat) error {
			if err := w.pace(from); err != nil {
				return err
			}
			err := w.hearOwner(pairing.WardenToken, chat)
			if err != nil {
				w.turnAway(from, err)
			} else if pairing.URL != "" {
				w.working.Go(func() { w.noteAddresses(next.ctx) })
			}
			return err
		},
	}, pairing.Approvers, w.lastingCards())
	next.Resend(w.takeUnsent(w.chat.Load() == nil))
	if old := w.chat.Swap(next); old != nil {
		old.end()
	}
	if pairing.Exists() {
		relay := w.relayAt(pairing.URL, pairing.WardenToken, func() gate.Host { return w.current.Load().relayHost() })
		w.working.Go(func() { next.Run(next.ctx, relay) })
	}
	w.postReceipt()
}

// awaitChat returns once the relay has all that was posted, or patience has run out.
func (c *call) awaitChat(ctx context.Context, patience time.Duration) {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	for c.state.Pairing.Exists() && c.chat.Load().Behind() && sleep(ctx, 50*time.Millisecond) {
	}
}

// approvers lists them or, for a person, asks the owner whether to name or remove that one.
func (c *call) approvers(person wire.Person) (wire.Step, error) {
	pairing := c.state.Pairing
	var text chore.Text
	if person.ID == 0 || person.ID == pairing.Owner.ID {
		text.Say("%s paired this server, and can always approve.", pairing.Owner)
		for _, named := range pairing.Approvers {
			text.Say("%s can approve too.", named)
		}
		if pairing.Group != "" {
			text.Say("To name or remove someone, reply to a message of theirs with /approvers.")
		}
		return c.present(notice("%s", &text), nil)
	}
	c.line.Subject = actorOf(person)
	adds := !pairing.Heeds(person.ID)
	label, action, done := "Remove", "approver.remove", "%s can no longer ask or approve."
	if !adds {
		text.Say("Remove %s from the approvers?", person)
	} else if len(pairing.Approvers) < maxApprovers {
		label, action, done = "Name as approver", "approver.add", "%s can now ask and approve."
		text.Say("Name %s as an approver?", person)
		text.Say("They could ask about this server, give commands and answer cards, as you can. What needs the PIN would still need it.")
	} else {
		return wire.Step{}, wire.Errorf(wire.Limit, "there are %d approvers already; remove one first", maxApprovers)
	}
	text.Say("Only %s can answer this.", pairing.Owner)
	return c.present(c.open(&card{About: "approver " + actorOf(person), Text: text.String(), OwnersOnly: true, Choices: []choice{{Label: label, Act: func(c *call) (wire.Card, error) {
		c.pairing.Lock()
		defer c.pairing.Unlock()
		if c.current.Load().state.Pairing.WardenToken != pairing.WardenToken {
			return refusal("The server has been paired anew since that card."), nil
		}
		err := c.commit(action, actorOf(person), func(s *state.State) {
			s.Pairing.Approvers = slices.DeleteFunc(s.Pairing.Approvers, func(named wire.Person) bool { return named.ID == person.ID })
			if adds {
				s.Pairing.Approvers = append(s.Pairing.Approvers, person)
			}
		})
		c.chat.Load().SetApprovers(c.state.Pairing.Approvers)
		return notice(done, person), err
	}}}}), nil)
}

// saveUnsent keeps what the relay has not had for the next start. Among it is the result of any run
// that this stop has cut short.
func (w *Warden) saveUnsent() {
	posts := w.chat.Load().Unsent()
	if len(posts) == 0 || !w.current.Load().state.Pairing.Exists() {
		w.noteOwing(false)
		return
	}
	content, err := json.Marshal(posts)
	if err == nil {
		err = layout.Save(w.home.Unsent(), content, 0o600)
	}
	if err != nil {
		log.Printf("%d messages for the chat are lost: %v", len(posts), err)
	}
	w.noteOwing(err != nil)
}

// noteOwing leaves an empty file for as long as a crash would lose words that the chat is owed.
func (w *Warden) noteOwing(owes bool) {
	if owes {
		os.WriteFile(w.home.Owing(), nil, 0o600)
	} else {
		os.Remove(w.home.Owing())
	}
}

const lostWords = "Aromba stopped before it could send a card, a result or a notice. Before you ask again for a run, see in /receipt whether it took place."

// takeUnsent returns what was saved, once, and at a start owns up to what was not.
func (w *Warden) takeUnsent(starting bool) (posts []link.Post) {
	if content, err := os.ReadFile(w.home.Unsent()); err == nil && os.Remove(w.home.Unsent()) == nil {
		json.Unmarshal(content, &posts) // it was saved whole, or not at all
	}
	if _, err := os.Stat(w.home.Owing()); err == nil && starting {
		posts = append(posts, link.Post{ID: rand.Text(), Urgent: true, Content: link.Content{Text: lostWords}})
	}
	return posts
}
