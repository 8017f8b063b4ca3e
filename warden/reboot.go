package warden

import (
	"time"

	"aromba/warden/chore"
	"aromba/warden/policy"
)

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
		if later.awaitChat(later.ctx, rebootPatience); later.ctx.Err() != nil {
			return
		}
		var text chore.Text
		// If Aromba is being stopped, that is the reboot at work.
		if !later.act(&text, action) && c.life.Err() == nil {
			later.post(refusal("The server was not rebooted.\n%s", &text))
		}
	})
}
