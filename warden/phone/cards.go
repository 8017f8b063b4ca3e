package phone

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"

	"aromba/internal/link"
	"aromba/internal/wire"
)

// maxShown bounds the cards whose words are kept. One that is forgotten can still be tapped.
const maxShown = 200

// choicePrefix and a number are the data of a card's own button.
const choicePrefix = "choose "

// A shown is a card with buttons, as it stands in the chat. The phone's mutex guards it.
type shown struct {
	wire.Card
	// key is the card's id, with a dot and more when the card is shown again.
	key string
	// firstPost is the id of the post that shows it.
	firstPost string
	// forgotten is set while the chat has fuller words than the card, from before a restart.
	forgotten bool
	// keypad is in place of the buttons while it is set.
	keypad *keypad
	// chosen is set while the Warden has a choice in hand.
	chosen bool
}

func (s *shown) post() link.Post {
	post := link.Post{Key: s.key, Content: link.Content{Text: s.Text}, Until: s.Until, Confirm: s.Confirm}
	s.forgotten = false
	if s.keypad != nil {
		post.Text += fmt.Sprintf("\n\n%q needs your PIN or code. Tap it in, then OK.", s.Choices[s.keypad.choice].Label)
		post.Buttons = s.keypad.buttons(keyBack)
		return post
	}
	for i, choice := range s.Choices {
		label := choice.Label
		if choice.NeedsPIN {
			label += " (PIN)"
		}
		post.Buttons = append(post.Buttons, []link.Button{{Label: label, Data: choicePrefix + strconv.Itoa(i)}})
	}
	return post
}

// Show sends a card or a notice to the chat. posted, if not nil, is called once the relay has it,
// and must not use the phone.
func (p *Phone) Show(card wire.Card, posted func()) {
	p.change(func() {
		add := p.queue.add
		if card.Ladder {
			add = p.queue.insist
		}
		if len(card.Choices) == 0 {
			post := link.Post{Content: link.Content{Text: card.Text}, Confirm: card.Confirm}
			if card.Confirm {
				post.Key = card.ID
			}
			add(post, posted)
		} else if !card.AtTerminal {
			s := p.keep(&shown{Card: card, key: card.ID})
			s.firstPost = add(s.post(), posted)
		}
	})
}

// Sheds reports whether the chat is so far behind that a notice which the Worker has caused is only
// counted. So a flood of them cannot crowd out the Warden's own.
func (p *Phone) Sheds() (sheds bool) {
	p.change(func() {
		if sheds = len(p.queue.waiting) >= maxAsked; sheds {
			p.queue.dropped++
		}
	})
	return sheds
}

// showAgain moves a card to the end of the chat.
func (p *Phone) showAgain(card wire.Card) {
	p.Close(card.ID, "Shown again below.")
	p.change(func() { p.queue.add(p.keep(&shown{Card: card, key: card.ID + "." + rand.Text()[:8]}).post(), nil) })
}

// Close takes a card's buttons away, and has it say what became of it.
func (p *Phone) Close(id, fate string) {
	p.change(func() {
		post := link.Post{Key: id, Final: true} // with no text, the words stay as they are
		if s := p.find(id); s != nil {
			post.Key, post.Delete = s.key, s.SetsUpCode
			if !s.forgotten && !s.SetsUpCode {
				post.Text = s.Text + "\n\n" + fate
			}
			p.shown = slices.DeleteFunc(p.shown, func(other *shown) bool { return other == s })
			// A question that ends before its turn is never shown, so no more of them wait than are open.
			if s.No() >= 0 && p.queue.retract(s.firstPost) {
				return
			}
		}
		p.queue.add(post, nil)
	})
}

func (p *Phone) keep(s *shown) *shown {
	if p.shown = append(p.shown, s); len(p.shown) > maxShown {
		p.shown = slices.Delete(p.shown, 0, 1)
	}
	return s
}

func (p *Phone) find(id string) *shown {
	if at := slices.IndexFunc(p.shown, func(s *shown) bool { return s.ID == id }); at >= 0 {
		return p.shown[at]
	}
	return nil
}

func (p *Phone) conclude(by link.Person, step wire.Step, err error) {
	if err == nil && step.Card != nil && step.Card.SetsUpCode {
		err = p.showCode(by, *step.Card)
	} else if err == nil && step.Card != nil {
		p.Show(*step.Card, func() {
			if fate := step.Card.Fate; fate != nil {
				p.warden.Tell(*fate)
			}
		})
	}
	if err != nil {
		p.Show(wire.Card{Text: wire.Sentence(err.Error())}, nil)
	}
}

func (p *Phone) obey(order link.Order) {
	var step wire.Step
	var err error
	switch order.Name {
	case "panic":
		_, _, err = ask(p, order.By, wire.Panic, wire.None{})
	case "approvers":
		step, _, err = ask(p, order.By, wire.Approvers, wire.Person(order.About))
	case "receipt":
		step, _, err = ask(p, order.By, wire.Receipt, wire.None{})
	case "cards":
		var cards []wire.Card
		if cards, _, err = ask(p, order.By, wire.OpenCards, wire.None{}); len(cards) == 0 {
			step.Card = &wire.Card{Text: "No card is waiting for an answer."}
		}
		for _, card := range cards {
			p.showAgain(card)
		}
	default:
		err = fmt.Errorf("this server's Aromba has no command %.40q; update it", order.Name)
	}
	p.conclude(order.By, step, err)
}
