package warden

import (
	"os"
	"time"

	"aromba/internal/credential"
	"aromba/internal/wire"
	"aromba/warden/approval"
	"aromba/warden/chore"
	"aromba/warden/ladder"
	"aromba/warden/state"
)

const aboutSecurity, aboutNewCode = "security", "new code"

func (c *call) setPIN(ask wire.NewPIN) (none wire.None, err error) {
	if approval.CheckDigits(ask.PIN) != nil {
		return none, wire.Errorf(wire.Invalid, "a PIN is 4 to 6 digits; try again")
	}
	// A set-up that began before this PIN has not been asked for it.
	c.desk.Withdraw("a new PIN was set", aboutSecurity, aboutNewCode)
	c.edit(func(s *state.State) { s.Guard = s.Guard.WithPIN(ask.PIN) })
	return none, nil
}

func (c *call) tryPIN(ask wire.Digits) (ticket wire.Ticket, err error) {
	card, err := c.find(ask.Pick)
	if err != nil {
		return ticket, err
	}
	c.line.Subject = card.About
	if err := c.checkDigits(ask.Digits); err != nil {
		return ticket, err
	}
	return wire.Ticket{Ticket: c.desk.Ticket(ask.Pick)}, nil
}

// turnCodeOff makes no ticket, so the digits that the dashboard was given are good for nothing else.
func (c *call) turnCodeOff(ask wire.Digits) (none wire.None, err error) {
	if !c.state.Guard.HasCode() {
		return none, wire.Errorf(wire.Missing, "no authenticator code is set; /security in the chat sets one up")
	}
	// The receipt lists this prompt and its miss as it does any other.
	asked := c.line
	c.line.Action, c.line.Subject = string(wire.TryPIN), "code off, by dashboard"
	c.record(wire.JournalLine{Actor: asked.Actor, Action: string(wire.PromptPIN), Subject: c.line.Subject}, nil)
	if err := c.checkDigits(ask.Digits); err != nil {
		return none, err
	}
	c.line, c.change = asked, func() (err error) {
		c.desk.Withdraw("the code was turned off", aboutSecurity)
		if err = c.save(withoutCode); err == nil {
			c.tell("The authenticator code was turned off at the dashboard. /security sets up a new one.")
		}
		return err
	}
	return none, nil
}

// checkDigits counts a try as a miss, on disk, before it looks at the digits. So no crash and no full
// disk gives a free one.
func (c *call) checkDigits(digits string) error {
	guard, now := c.state.Guard, time.Now()
	keep := func(guard approval.Guard) error { return c.save(func(s *state.State) { s.Guard = guard }) }
	if guard.Name() == "" {
		return wire.Errorf(wire.Refused, setAPIN)
	}
	if err := approval.CheckDigits(digits); err != nil {
		return wire.Errorf(wire.Invalid, "%v; try again", err)
	}
	if wait := guard.Wait(now); wait > 0 {
		if guard.Missed.After(now) { // the clock was set back
			guard.Missed = now
			keep(guard)
		}
		return wire.Errorf(wire.Limit, "too many wrong tries; try again in %s", (wait + time.Second - 1).Truncate(time.Second))
	}
	missed := guard.WithMiss(now)
	if err := keep(missed); err != nil {
		return err
	}
	guard, right := guard.Try(digits, now)
	if !right {
		err := wire.Errorf(wire.Invalid, "that is not the %s; try again", guard.Name())
		if wait := missed.Wait(now); wait > 0 {
			err = wire.Errorf(wire.Limit, "that is not the %s; after %d wrong tries, the next must wait %s", guard.Name(), missed.Misses, wait)
		}
		return ladder.Offence{Trigger: ladder.WrongPIN, Err: err}
	}
	return keep(guard)
}

func (c *call) security(wire.None) (wire.Step, error) {
	guard := c.state.Guard
	var text chore.Text
	if guard.HasPIN() {
		text.Say("A PIN is set.")
	} else {
		text.Say(`A PIN is not set: "aromba pin" at the terminal sets one.`)
	}
	if guard.HasCode() {
		text.Say("An authenticator code is set.")
	} else {
		text.Say("An authenticator code is not set.")
	}
	text.Say("Either one approves what cannot be undone.")
	setUp := setUpCode(guard)
	if !guard.HasCode() {
		return c.present(c.ask(aboutSecurity, text.String(), setUp), nil)
	}
	turnOff := choice{Label: "Turn the code off", NeedsPIN: true, Act: func(c *call) (wire.Card, error) {
		return notice("The authenticator code is off."), c.commit("code.remove", "", withoutCode)
	}}
	return c.present(c.ask(aboutSecurity, text.String(), turnOff, setUp), nil)
}

func setUpCode(guard approval.Guard) choice {
	return choice{Label: "Set up a new code", NeedsPIN: guard.Name() != "", Private: true, Act: func(c *call) (wire.Card, error) {
		return c.beginCode(), nil
	}}
}

func (c *call) beginCode() wire.Card {
	var text chore.Text
	text.Say("Scan this with an authenticator app, then give the six digits that it shows. Nothing is stored until they are right.")
	text.Say("An app on the same phone as this chat is no second factor: whoever has the phone has both.")
	if c.state.Guard.Name() == "" {
		text.Say("No PIN is set, so this code will be the only guard.")
	}
	return c.desk.Add(&card{About: aboutNewCode, Text: text.String(), Choices: []choice{cancel}, CodeKey: credential.NewCodeKey(), Unlisted: true, AtTerminal: c.from == root})
}

func (c *call) newCodeKey(pick wire.Pick) (string, error) {
	card, err := c.find(pick)
	if err == nil && card.CodeKey == "" {
		err = wire.Errorf(wire.Invalid, "that card sets up no code")
	}
	if err != nil {
		return "", err
	}
	return card.CodeKey, nil
}

func (c *call) codeKey(ask wire.Pick) (none wire.None, err error) {
	key, err := c.newCodeKey(ask)
	server, _ := os.Hostname()
	c.text = []byte(credential.CodeAddress(key, server))
	return none, err
}

func (c *call) saveCode(ask wire.Digits) (wire.Step, error) {
	key, err := c.newCodeKey(ask.Pick)
	if err != nil {
		return wire.Step{}, err
	}
	step, right := credential.CodeStep(key, ask.Digits, time.Now())
	if !right {
		return wire.Step{}, wire.Errorf(wire.Invalid, "that is not the app's code; try the one that it shows now, and check that both clocks are right")
	}
	c.desk.Withdraw("a new code was set", aboutSecurity, aboutNewCode)
	c.edit(func(s *state.State) { s.Guard.CodeKey, s.Guard.SpentStep = key, step })
	return c.present(notice("The authenticator code is set. It works wherever the PIN does, once each."), nil)
}

func (c *call) removeCode(wire.None) (wire.None, error) {
	c.edit(withoutCode)
	return wire.None{}, nil
}

func withoutCode(s *state.State) { s.Guard.CodeKey = "" }
