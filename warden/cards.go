package warden

import (
	"fmt"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/warden/approval"
)

// An act carries out the owner's choice, and returns the card that tells how it went. It is made
// with its card, from what the card showed, so an answer can add nothing to it.
type act func(*call) (wire.Card, error)

type (
	card   = approval.Card[act]
	choice = approval.Choice[act]
)

var cancel = choice{Label: "Cancel", Declines: true, Act: func(*call) (wire.Card, error) { return notice("Nothing was changed."), nil }}

const setAPIN = `that needs a PIN, and none is set; set one at the terminal with "aromba pin"`

// ask opens a card, with a last choice that declines it.
func (c *call) ask(about, text string, choices ...choice) wire.Card {
	return c.open(&card{About: about, Text: text, Choices: choices})
}

// askAtTerminal opens a card that only the command which asked for it is shown.
func (c *call) askAtTerminal(about, text string, choices ...choice) wire.Card {
	return c.open(&card{About: about, Text: text, Choices: choices, Unlisted: true, AtTerminal: true})
}

func (c *call) open(asking *card) wire.Card {
	if asking.Choices[len(asking.Choices)-1].NeedsPIN && c.state.Guard.Name() == "" {
		return refusal("%s\n\nRefused: %s.", asking.Text, setAPIN)
	}
	asking.Choices, asking.Mark, asking.Harmless = append(asking.Choices, cancel), c.mark, c.upTo >= freeze
	asking.Proposed = c.from == worker
	return c.desk.Add(asking)
}

// refusal is a card, not an error, where it holds what the Worker must not learn.
func refusal(format string, values ...any) wire.Card {
	card := notice(format, values...)
	card.Failed = true
	return card
}

// present sends a card to the owner: as the reply if the owner asked, and otherwise by the
// Warden's own links, so that the Worker can neither read, reword nor withhold it.
func (c *call) present(card wire.Card, err error) (wire.Step, error) {
	switch {
	case err != nil:
		return wire.Step{}, err
	case c.from&(root|telegram) == 0:
		c.postAsked(card)
		return wire.Step{Done: true}, nil
	}
	c.unheard = func() { c.post(card) }
	return wire.Step{Done: true, Card: &card}, nil
}

// find returns an open card, if this caller may make that choice of it.
func (c *call) find(pick wire.Pick) (*card, error) {
	c.reopenResult(pick.Card)
	card, choice, err := c.desk.Find(pick)
	switch pairing := c.state.Pairing; {
	case err != nil || c.from == root:
		return card, err
	case card.AtTerminal:
		return nil, wire.Errorf(wire.Denied, "that card is answered only at the terminal")
	case c.state.Ladder.Step >= wire.Freeze && !card.Harmless:
		return nil, wire.Errorf(wire.Refused, "%s", c.state.Ladder.Step.Holds())
	case card.OwnersOnly && c.by.ID != pairing.Owner.ID:
		return nil, wire.Errorf(wire.Refused, "only %s can answer that card", pairing.Owner)
	case choice.Private && pairing.Group != "":
		return nil, wire.Errorf(wire.Refused, `everyone in this group would see the key; set the code up at the terminal, with "aromba totp --new"`)
	}
	return card, nil
}

func (c *call) findCard(pick wire.Pick) (wire.Card, error) {
	card, err := c.find(pick)
	if err != nil {
		return wire.Card{}, err
	}
	return card.Shown(), nil
}

func (c *call) openCards(wire.None) ([]wire.Card, error) { return c.desk.Open(), nil }

// byWhom is for after a verb. It is empty where that can only be the chat's reader.
func (c *call) byWhom() string {
	switch {
	case c.from == root:
		return " at the terminal"
	case c.state.Pairing.Group != "":
		return " by " + c.by.String()
	}
	return ""
}

func (c *call) answerCard(ask wire.Answer) (wire.Step, error) {
	if _, err := c.find(ask.Pick); err != nil {
		return wire.Step{}, err
	}
	card, choice, err := c.desk.Answer(ask)
	if err != nil {
		return wire.Step{}, err
	}
	c.chat.Load().Close(card.ID, "Answered"+c.byWhom()+": "+choice.Label+".")
	c.line.Subject = card.About + ": " + strings.ToLower(choice.Label)
	if err := c.announce(c.line); err != nil {
		return wire.Step{}, err
	}
	if card.Mark != "" {
		return c.concludeMarked(card.Mark, choice)
	}
	return c.present(choice.Act(c))
}

// concludeMarked presents the result of a card that the Worker has marked, along with its fate.
// The phone tells that only once the relay has the result, so that no answer to it can come first.
func (c *call) concludeMarked(mark string, chosen choice) (wire.Step, error) {
	result, err := chosen.Act(c)
	if err != nil {
		c.record(c.line, err)
		result = refusal("%s", wire.Sentence(err.Error()))
	}
	result.Fate = &wire.Fate{Mark: mark, Declined: chosen.Declines, Failed: result.Failed, AtTerminal: c.from == root}
	if result.Report != nil {
		result.Fate.Run = result.Report.Run
	}
	if c.from == root {
		c.tellFate(*result.Fate)
	}
	return c.present(result, nil)
}

// tellFate does not wait, so the Worker can hold nothing up. One that has restarted knows no mark, so it is not repeated.
func (w *Warden) tellFate(fate wire.Fate) {
	go askWorker(w.life, w, wire.TellFate, fate)
}

func notice(format string, values ...any) wire.Card {
	return wire.Card{Time: time.Now(), Text: fmt.Sprintf(format, values...)}
}
