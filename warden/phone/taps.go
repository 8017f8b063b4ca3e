package phone

import (
	"cmp"
	"strconv"
	"strings"

	"aromba/internal/link"
	"aromba/internal/wire"
)

func alert(err error) link.Toast { return link.Toast{Text: wire.Sentence(err.Error()), Alert: true} }

// tap does what a tap asks, and waits for no run.
func (p *Phone) tap(tap link.Tap) link.Toast {
	id, _, _ := strings.Cut(tap.Key, ".")
	var s *shown
	var pad *keypad
	var chosen bool
	p.change(func() {
		if s = p.find(id); s != nil {
			pad, chosen = s.keypad, s.chosen
		}
	})
	pick := wire.Pick{Card: id}
	key, onKeypad := pad.key(tap.Data)
	number, isChoice := strings.CutPrefix(tap.Data, choicePrefix)
	stale := link.Toast{Text: "That keypad is closed."}
	switch choice, err := strconv.Atoi(number); {
	case chosen:
		return link.Toast{Text: "That card has been answered."}
	case onKeypad:
		pick.Choice = pad.choice
	case isChoice && err == nil:
		pick.Choice = choice
	case isChoice || s != nil:
		return stale
	}
	// Each tap is judged anew, since the card, the approvers or a panic may have changed since the last.
	card, _, err := ask(p, tap.By, wire.FindCard, pick)
	if err != nil {
		return alert(err)
	}
	p.change(func() {
		if s = p.find(id); s == nil {
			s = p.keep(&shown{Card: card, key: tap.Key, forgotten: true})
		}
	})
	switch choice := card.Choices[pick.Choice]; {
	case !onKeypad && !isChoice: // a lasting card, whose keypad is from before a restart
		p.change(func() { p.queue.add(s.post(), nil) })
		return stale
	case !onKeypad && choice.NeedsPIN:
		// A second tap on the same button must not wipe what has been tapped in since the first.
		if pad == nil || pad.choice != pick.Choice {
			if _, _, err := ask(p, tap.By, wire.PromptPIN, pick); err != nil {
				return alert(err)
			}
			p.redraw(s, newKeypad(pick.Choice))
		}
		return link.Toast{Text: "Tap in your PIN or code."}
	case !onKeypad, key == keyBack && card.SetsUpCode:
		return p.choose(s, tap.By, wire.Answer{Pick: pick}, choice.Label)
	case key == keyBack:
		p.redraw(s, nil)
		return link.Toast{}
	case key != keyOK:
		return link.Toast{Text: cmp.Or(pad.press(tap.By.ID, key), "No digits.")}
	default:
		return p.submit(s, tap.By, wire.Digits{Pick: pick, Digits: pad.take(tap.By.ID)}, choice.Label)
	}
}

// redraw gives a card a keypad, or its own buttons, unless it has been closed meanwhile.
func (p *Phone) redraw(s *shown, pad *keypad) {
	p.change(func() {
		if changed := s.keypad != pad; p.find(s.ID) == s {
			s.keypad, s.chosen = pad, false
			if changed && !s.SetsUpCode {
				p.queue.add(s.post(), nil)
			}
		}
	})
}

func (p *Phone) submit(s *shown, by link.Person, digits wire.Digits, label string) link.Toast {
	if digits.Digits == "" {
		return link.Toast{Text: "Tap the digits first. They are kept for two minutes.", Alert: true}
	}
	if s.SetsUpCode {
		step, _, err := ask(p, by, wire.SaveCode, digits)
		if err != nil {
			return alert(err)
		}
		p.conclude(by, step, nil)
		return link.Toast{Text: "Right."}
	}
	ticket, _, err := ask(p, by, wire.TryPIN, digits)
	if err != nil {
		return alert(err)
	}
	return p.choose(s, by, wire.Answer{Pick: digits.Pick, Ticket: ticket}, label)
}

func (p *Phone) choose(s *shown, by link.Person, answer wire.Answer, label string) link.Toast {
	p.change(func() { s.chosen, p.inHand = true, p.inHand+1 })
	p.acting.Go(func() {
		defer p.change(func() { p.inHand-- })
		done := p.Busy()
		step, _, err := ask(p, by, wire.AnswerCard, answer)
		done()
		p.redraw(s, nil) // for an answer that was refused
		p.conclude(by, step, err)
	})
	return link.Toast{Text: label}
}
