package warden

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/ladder"
	"aromba/warden/state"
)

// aboutLadder is the ladder's card, of which there is one at a time.
const aboutLadder = "ladder"

// trip tells the ladder of an event, and why is for the owner. Its caller must not hold w.changing.
func (w *Warden) trip(trigger ladder.Trigger, why string) {
	if w.tally.Reaches(trigger, "") {
		w.changing.Lock()
		defer w.changing.Unlock()
		w.climb(trigger, why)
	}
}

// climb takes a step. Alone among changes, it is made even if it can be neither journaled nor saved.
// Its caller holds w.changing.
func (w *Warden) climb(trigger ladder.Trigger, why string) {
	before := w.current.Load()
	from := before.state.Ladder
	to := ladder.Climb(from, trigger, why)
	// The Worker reads the journal, so the line has the kind of trigger and not its details.
	w.recordOwn("ladder", fmt.Sprintf("%s: %s", to.Step, trigger), nil)
	// A second /panic stops what root has begun since the first.
	if from.Step >= wire.Cut && to.Step == from.Step && trigger != ladder.Panic {
		w.tell("Aromba stays at %s. %s", from.Step, why)
		return
	}
	w.tellPublisher(to.Step, trigger, w.release.Version())
	w.balanceReserve()
	saved, unsaved := before.state.Edit(w.home.WardenState(), func(s *state.State) { s.Ladder = to })
	next := *before
	next.state, w.quietSince = saved, time.Now()
	stops := to.Step >= wire.Freeze
	if stops {
		next.calm, next.alarm = context.WithCancel(w.life)
	}
	w.current.Store(&next)
	if stops {
		before.alarm()
		w.desk.Withdraw("Aromba has stopped at " + to.Step.String())
	}
	if from.Step < wire.Cut && to.Step >= wire.Cut {
		w.keysMustGo.Store(true)
		w.leash.pull()
	}
	w.tellOfStep(wire.Ladder{Step: to.Step, Why: why}, unsaved)
}

// judge tells the ladder of a request's refusal, if that is of a kind that it counts.
func (c *call) judge(skillName string, refusal error) {
	offence, offends := errors.AsType[ladder.Offence](refusal)
	reason := fmt.Sprintf("%.300s", strings.Join(strings.Fields(refusal.Error()), " "))
	oversteps, denied := offence.Trigger == ladder.Overstep, errors.Is(refusal, wire.Denied)
	switch {
	case oversteps || denied && c.from == skill:
		c.judgeSkill(skillName, reason, oversteps, denied)
	case offence.Trigger == ladder.WrongPIN:
		c.trip(ladder.WrongPIN, "The PIN was wrong five times within an hour. If that was not you, someone else can use this chat, the terminal or the dashboard.")
	case offends:
		c.trip(offence.Trigger, "The part of Aromba that talks to the model did what it never should, and may have been taken over: "+reason+".")
	case denied:
		c.countDenial(reason)
	}
}

func (c *call) countDenial(reason string) {
	c.trip(ladder.Denial, "Three requests were denied within an hour. The last was from "+c.line.Who()+": "+reason+".")
}

// judgeSkill has a stranger's skill pay for its own faults, its denials too, so that one cannot stop all of Aromba.
func (c *call) judgeSkill(name, reason string, oversteps, denied bool) {
	skill, err := c.skill(name)
	saved := c.state.Skills[name]
	switch {
	case saved.Installed.Draft: // its author is finding out what it needs
	case err != nil && denied, err == nil && skill.Ours() && !oversteps: // no stranger is there to blame
		c.countDenial(reason)
	case err != nil || saved.Off:
	case skill.Ours():
		c.trip(ladder.OurOverstep, "One of Aromba's own skills asked for more than it declares: "+reason+".")
	case c.tally.Reaches(ladder.Overstep, name) && c.turnOff(name, reason):
		c.trip(ladder.SkillOff, "Two skills were turned off within a day, for asking for more than their manifests allow.")
	}
}

// turnOff reports false if another of the skill's requests has just had it turned off.
func (w *Warden) turnOff(name, reason string) (wasOn bool) {
	w.changing.Lock()
	defer w.changing.Unlock()
	c := w.ownCall(w.life)
	if c.state.Skills[name].Off {
		return false
	}
	c.editSkill(name, func(saved *state.Skill) { saved.Off = true })
	if c.announceStep(string(wire.SwitchSkill), name+" off") == nil && c.change() == nil {
		c.post(notice("Turned the %s skill off: three times within an hour it asked for more than its manifest allows. The last time, %s.\n"+
			"\"aromba skill on %[1]s\" turns it on again.", name, reason))
	}
	return true
}

func (w *Warden) tellOfStep(now wire.Ladder, unsaved error) {
	card := w.ladderCard(now)
	if unsaved != nil {
		card.Text += "\nThis could not be saved, so a restart would end it: " + unsaved.Error()
	}
	card.Ladder = true
	w.postThen(card, func() {
		w.working.Go(func() { w.remember(func(s *state.State) { s.Ladder.Told = now.Step }) })
	})
}

// ladderCard says what has happened and what follows. Below Cut, it has the ways on.
func (w *Warden) ladderCard(now wire.Ladder) wire.Card {
	var text chore.Text
	text.Say("Safety step %d of 4: %s.", now.Step, now.Step)
	text.Say("%s", now.Why)
	text.Gap()
	const stopped = "Nothing is being watched, so no alert will come. The assistant and chores have stopped, and the open cards are withdrawn. " +
		"A chore that was running is interrupted, and can still be undone."
	resume := choice{Label: "Resume", Act: comeDown(now.Step)}
	stay := choice{Label: "Stay frozen", Act: func(*call) (wire.Card, error) { return notice("%s.", wire.Freeze.Holds()), nil }}
	var choices []choice
	switch now.Step {
	case wire.Slow:
		text.Say("Aromba now takes one command a minute, and goes on watching the server. This ends by itself after 24 quiet hours.")
		resume.Label = "Carry on"
		choices = []choice{resume, {Label: "Freeze", Act: (*call).freeze}}
	case wire.Freeze:
		text.Say(stopped)
		text.Say("Commands that only read still work, and so does /undo. This ends by itself after 24 quiet hours.")
		choices = []choice{resume, stay}
	case wire.Cut:
		text.Say(stopped)
		text.Say("The model's key is removed from this server. /status and /disk still work.")
		text.Say(`To end this, run "aromba resume" at the server's terminal. It asks for the key again.`)
		return notice("%s", &text)
	case wire.Disarm:
		text.Say("Aromba has removed the model's key, and is stopping. Nothing is being watched, and this chat will not answer. Your data is kept.")
		text.Say("To start it again, %s.", w.wayBack())
		return notice("%s", &text)
	}
	text.Say("/resume shows these buttons again.")
	// No choice declines it, so a yes or no that was meant for another card cannot answer it.
	return w.desk.Add(&card{About: aboutLadder, Text: text.String(), Choices: choices, Stays: true, Harmless: true})
}

func (c *call) panic(wire.None) (wire.None, error) {
	c.announce(c.line)
	c.climb(ladder.Panic, "/panic was sent"+c.byWhom()+".")
	return wire.None{}, nil
}

func (c *call) freeze() (wire.Card, error) {
	c.changing.Lock()
	defer c.changing.Unlock()
	c.climb(ladder.Chosen, "Freeze was chosen"+c.byWhom()+".")
	return notice("Frozen."), nil
}
