package warden

import (
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/state"
	"aromba/warden/undo"
)

// askAgainAfter is how long a chore that is due, and that only prod mode holds up, waits for another card.
const askAgainAfter = 30 * 24 * time.Hour

func (s *standing) prod() wire.Prod { return wire.Prod{On: s.state.Prod.On, Why: s.state.Prod.Why} }

// colour is the one that decides whether a chore asks.
func (s *standing) colour(found *chore.Chore, decided state.Chore) manifests.Colour {
	// Before prod mode existed, a lowered colour was not marked as such.
	lowered := decided.Lowered || chore.Lower(decided.Colour, found.StartingColour())
	if s.state.Prod.On && !lowered && !found.IsWatcher() {
		return manifests.Red
	}
	return decided.Colour
}

// outright reports whether a job removes what it does without saving it, and without being told to.
func (s *standing) outright(job chore.Job) bool { return job.Rebuilds() && !s.state.Prod.On }

// askInstead is for a chore that is due, and would have run by itself but for prod mode. If it has
// work to do, it gets a card now and then, and otherwise a line in the receipt.
func (c *call) askInstead(job chore.Job, asked time.Time) (none wire.Card, err error) {
	outcome, err := c.dryRun(job)
	switch {
	case err != nil || outcome.Clean() && outcome.Idle() && !job.HasNetwork():
		return none, err
	case time.Since(asked).Abs() < askAgainAfter:
		return none, c.skip(job.Name, "prod mode makes it ask; use /run")
	}
	card := c.rehearsalCard(job, outcome, false, sameJob(job, nil))
	return card, c.amend(job.Chore, func(standing *state.Chore) { standing.Asked = time.Now() })
}

// noteProd takes all of a scan's reasons for prod mode, and reports whether they turned it on.
// The scan tells the owner.
func (c *call) noteProd(reasons []state.Reason) (turnedOn bool, err error) {
	defer c.takeState()()
	after := c.state.Prod.Noting(reasons)
	if turnedOn = after.On && !c.state.Prod.On; turnedOn {
		if err := c.announceStep(string(wire.ProdOn), strings.Join(after.Why, "; ")); err != nil {
			return false, err
		}
	}
	return turnedOn, c.save(func(s *state.State) { s.Prod = after })
}

func (c *call) turnProdOn(wire.None) (wire.Prod, error) {
	c.edit(func(s *state.State) { s.Prod.On = true })
	return wire.Prod{On: true, Why: c.state.Prod.Why}, nil
}

func (c *call) turnProdOff(wire.None) (wire.Step, error) {
	if !c.state.Prod.On {
		c.line.Subject = "it was off already"
		return c.present(notice("Prod mode is off already."), nil)
	}
	// Only the yes is journaled under the request's own name.
	c.line.Action += ".propose"
	var text chore.Text
	text.Say("Turn prod mode off?")
	text.List("The scan took this server to be in real use:", c.state.Prod.Why)
	text.Gap()
	var freed []string
	chores, _ := c.allChores()
	for _, found := range chores {
		if decided := found.Standing(c.state.Chores[found.Name]); decided.On && decided.Colour != c.colour(found, decided) {
			freed = append(freed, found.Name)
		}
	}
	text.Say("Green chores, and yellow ones that you turn on, will run without asking.")
	text.List("Now those are:", freed)
	text.Say("Caches will be removed outright, with no Undo.")
	text.Say("Files that are saved for Undo will be removed after %d days, unasked.", undo.KeptDays)
	if overdue := c.overdueRuns(); len(overdue) > 0 {
		text.Say("Those of %s (%s) are older, and will go within the hour.", wire.Count(len(overdue), "run"), chore.Size(heldBy(overdue)))
	}
	text.Say("A scan turns prod mode on again only for a new reason.")
	return c.present(c.askAtTerminal("prod mode", text.String(), choice{Label: "Turn it off", NeedsPIN: true, Act: func(c *call) (wire.Card, error) {
		return notice("Prod mode is off."), c.commit(string(wire.ProdOff), "", func(s *state.State) { s.Prod.On = false })
	}}), nil)
}
