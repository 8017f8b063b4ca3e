package warden

import (
	"cmp"
	"fmt"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/policy"
	"aromba/warden/state"
)

// saveChore asks whether to keep a chore that the assistant wrote. Nothing is written before the
// tap, so no words that the owner has not seen outlive their turn.
func (c *call) saveChore(ask wire.Script) (wire.Step, error) {
	if err := c.checkShowable(string(ask.Script)); err != nil {
		return wire.Step{}, err
	}
	written, err := parseChore("", ask.Script, nil, chore.Assistants)
	if err != nil {
		return wire.Step{}, err
	}
	c.line.Subject = written.Name
	job := chore.Job{Chore: written}
	if job.Values, err = written.Values(map[string]string{}); err != nil {
		return wire.Step{}, wire.Errorf(wire.Invalid, "%v", err)
	}
	if err := cmp.Or(c.checkPlace(written), c.judgeScript(written), c.canCage()); err != nil {
		return wire.Step{}, err
	}
	return c.behindTheScenes(func(c *call) wire.Card {
		return c.rehearsed(job, func(outcome chore.Outcome) wire.Card { return c.offerToSave(job, outcome) })
	})
}

// judgeScript holds a script to the rules for a command, or a chore would be the way around them.
func (c *call) judgeScript(written *chore.Chore) error {
	if verdict := c.checkShell(string(written.Script)); verdict.Decision == policy.Deny {
		return wire.Errorf(wire.Denied, "that is never run, even with a yes: %s", verdict.Reason)
	}
	if program, ok := policy.NeedsHost(string(written.Script)); ok {
		return wire.Errorf(wire.Refused, "%s does not work in a cage, so no new chore can use it; propose it as a command", chore.Shown(program))
	}
	for _, paths := range [][]string{written.Touches, written.Reads} {
		for _, path := range paths {
			if standing := c.policy.Path(path, true); standing != policy.Open {
				return wire.Errorf(wire.Denied, "%s is %s, so no chore gets it", path, standing)
			}
		}
	}
	return nil
}

func (c *call) offerToSave(job chore.Job, rehearsal chore.Outcome) wire.Card {
	var text chore.Text
	text.Say("Save the new chore %s? It is saved red and off, so nothing runs yet.", job.Name)
	text.Introduce(job)
	c.saySchedule(&text, job.Chore)
	text.Gap()
	text.Rehearsal(job, rehearsal)
	text.Gap()
	text.Bounds(job)
	_, overCap := rehearsal.OverCap(job)
	return c.ask("save "+job.Name, text.String(), choice{Label: "Save", Act: func(c *call) (wire.Card, error) {
		if err := c.keepAssistants(job.Chore); err != nil {
			return wire.Card{}, err
		} else if job.Schedule == "" {
			return notice("%s is saved. \"/run %[1]s\" rehearses it, and asks before it runs.", job.Name), nil
		}
		return c.offerSchedule(job, rehearsal.Clean() && !overCap), nil
	}})
}

func (c *call) keepAssistants(written *chore.Chore) error {
	defer c.takeState()()
	if err := c.checkPlace(written); err != nil {
		return err
	}
	if err := c.announceStep("chore.add", written.Name); err != nil {
		return err
	}
	return c.writeChore(written)
}

// offerSchedule follows the saving of a chore. The owner has just seen that rehearsed, so with the
// PIN its very first run needs no card.
func (c *call) offerSchedule(job chore.Job, wentWell bool) wire.Card {
	turnOn := func(colour manifests.Colour, how string) act {
		return func(c *call) (wire.Card, error) {
			if err := sameJob(job, nil)(c); err != nil {
				return wire.Card{}, err
			}
			standing := job.Standing(c.state.Chores[job.Name])
			standing.On, standing.Colour = true, colour
			if colour != manifests.Red {
				standing.Lowered, standing.Seen = true, job.Digest(job.Values)
			}
			var text chore.Text
			text.Say("%s is %s and on: %s. \"/chores off %[1]s\" ends that.", job.Name, colour, how)
			c.sayWhen(&text, job)
			return notice("%s", &text), c.commit("chore.set", c.describe(job.Chore, standing).String(), func(s *state.State) { s.Chores[job.Name] = standing })
		}
	}
	choices := []choice{{Label: "Ask me each time", Act: turnOn(manifests.Red, "when it is due, you get a card, and it runs only on your yes")}}
	var text chore.Text
	text.Say("%s is saved, red and off. Turn its schedule on?", job.Name)
	c.sayWhen(&text, job)
	switch lower := fmt.Sprintf("/chores on %s yellow", job.Name); {
	case c.needsPIN(job):
		text.Say("It cannot run by itself, since each of its runs needs the PIN.")
	case !wentWell:
		text.Say("Its rehearsal did not go well, so for now it can only ask.")
	case c.state.Guard.Name() == "":
		text.Say("To let it run by itself, set a PIN at the terminal with \"aromba pin\", and then send %q.", lower)
	default:
		text.Say("With the PIN it turns yellow: it runs by itself, exactly as you just saw it, and tells you after each run.")
		choices = append([]choice{{Label: "Run by itself", NeedsPIN: true, Act: turnOn(manifests.Yellow, "it runs by itself, and tells you after each run")}}, choices...)
	}
	return c.ask("switch "+job.Name, text.String(), choices...)
}

func (c *call) sayWhen(text *chore.Text, job chore.Job) {
	c.saySchedule(text, job.Chore)
	if c.heldBack(job.Chore, job.Standing(c.state.Chores[job.Name])) {
		text.Say("It is skipped until probation is over (%s).", c.probation().Left())
	}
}

func (c *call) saySchedule(text *chore.Text, scheduled *chore.Chore) {
	if next := scheduled.Next(c.now()); !next.IsZero() {
		text.Say("It is due %s, next on %s.", scheduled.ScheduleInWords(), next.Format("Mon 2 Jan at 15:04 MST"))
	}
}
