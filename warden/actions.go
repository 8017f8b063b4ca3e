package warden

import (
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/warden/actions"
	"aromba/warden/chore"
	"aromba/warden/policy"
)

// actAll carries out the actions that a clean run asked for, up to the first that fails.
func (c *call) actAll(text *chore.Text, job chore.Job, asked []string) (done bool) {
	if len(asked) > chore.MaxActions {
		text.Say("It asked for more than %d actions, so none was run. Have it ask for fewer at a time.", chore.MaxActions)
		return false
	}
	for _, line := range asked {
		action, err := job.Action(line)
		if err != nil {
			c.record(wire.JournalLine{Actor: "chore:" + job.Name, Action: "action", Subject: line}, wire.Errorf(wire.Refused, "%v", err))
			text.Say("It asked for %.200q, which is refused: %v.", line, err)
			return false
		}
		if c.ctx.Err() != nil {
			text.Say("It was interrupted before %s.", strings.Join(action.Words, " "))
			return false
		}
		if action.Reboot {
			c.rebootSoon(text, action)
		} else if !c.act(text, action) {
			return false
		}
	}
	return true
}

// act runs one row of the action table, outside the cage.
func (c *call) act(text *chore.Text, action policy.Action) (done bool) {
	line := wire.JournalLine{Actor: c.line.Actor, Action: "action", Subject: strings.Join(action.Words, " ")}
	c.progress("running " + line.Subject)
	said, err := "", c.announce(line)
	if err == nil {
		said, err = actions.Run(c.life, action, c.redactor)
	}
	if err != nil {
		c.record(line, err)
		text.Quote(line.Subject+" failed:", err.Error())
		return false
	}
	text.Say("Ran %s.", line.Subject)
	text.Quote("It printed:", said)
	return true
}

// A reboot waits for its card to reach the owner: rebootDelay in any case, and up to rebootPatience
// more for a chat that is behind.
const (
	rebootDelay    = 5 * time.Second
	rebootPatience = 25 * time.Second
)

// rebootSoon returns at once, since a result that waited for the reboot would never be sent.
// A panic meanwhile calls it off.
func (c *call) rebootSoon(text *chore.Text, action policy.Action) {
	text.Say("The server goes down in a few seconds.")
	later := &call{Warden: c.Warden, standing: c.standing, ctx: c.calm, from: c.from, line: c.line, progress: func(string) {}}
	done := c.lull.extend()
	c.working.Go(func() {
		defer done()
		sleep(later.ctx, rebootDelay)
		later.awaitChat(later.ctx, rebootPatience)
		if later.ctx.Err() != nil {
			return
		}
		var text chore.Text
		// If Aromba is being stopped, that is the reboot at work.
		if !later.act(&text, action) && c.life.Err() == nil {
			later.post(refusal("The server was not rebooted.\n%s", &text))
		}
	})
}
