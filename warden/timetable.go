package warden

import (
	"maps"
	"time"

	"aromba/cage"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/receipt"
	"aromba/warden/schedule"
	"aromba/warden/state"
)

// keepTimetable returns a look at the clock, which sees to one chore that is due.
func keepTimetable() func(*call) error {
	var keeper schedule.Keeper
	return func(c *call) error {
		if c.state.Ladder.Step >= freeze || !c.state.Survey.Done() || c.lull.wanted() {
			return nil
		}
		schedules := map[string]schedule.Schedule{}
		chores, _ := c.allChores()
		for _, found := range chores {
			if found.Schedule != "" && found.Standing(c.state.Chores[found.Name]).On && c.canRun(found) == nil {
				schedules[found.Name] = found.Next
			}
		}
		table, due := keeper.Look(c.state.Timetable, schedules, c.now())
		if maps.EqualFunc(table, c.state.Timetable, time.Time.Equal) {
			return nil
		}
		action := "chore.due"
		if due == "" {
			action = "timetable"
		}
		if err := c.commit(action, due, func(s *state.State) { s.Timetable = table }); err != nil || due == "" {
			return err
		}
		return c.seeTo(due)
	}
}

// seeTo deals with a chore that is due. A failure is told only if the time before went well.
func (c *call) seeTo(name string) error {
	found, err := c.findChore(name)
	if err != nil {
		return err
	}
	var told wire.Card
	err = safely("running "+name, func() (err error) {
		told, err = c.runDue(name)
		return err
	})
	if err == errChanged || err == errRestarting || c.ctx.Err() != nil { // what a freeze or a stop cuts short has not failed
		return nil
	} else if err != nil {
		told = refusal("%s was due, but could not be run: %v.", name, err)
	}
	if told.Failed && (told.Report == nil || told.Report.Run == 0) {
		c.skip(name, "it cannot run; /run says why")
	}
	wasFailing := found.Standing(c.state.Chores[name]).Failing
	if told.Failed {
		told.Text += "\n\nUntil it has worked again, only the receipt will mention it."
	}
	if told.Text != "" && !(told.Failed && wasFailing) {
		c.post(told)
	}
	if told.Failed == wasFailing {
		return nil
	}
	return c.amend(found, func(standing *state.Chore) { standing.Failing = told.Failed })
}

// skip leaves a note for the receipt.
func (c *call) skip(name, why string) error {
	return c.record(wire.JournalLine{Actor: "warden", Action: receipt.Skipped, Subject: name, Result: string(wire.Refused), Reason: why}, nil)
}

// runDue returns what the owner is to be told at once, if anything.
func (c *call) runDue(name string) (none wire.Card, err error) {
	job, standing, err := c.job(name, nil)
	switch {
	case err != nil:
		return none, err
	case !standing.On || c.state.Ladder.Step >= freeze:
		return none, errChanged
	case c.heldBack(job.Chore, standing):
		return none, c.skip(name, "on probation, with "+c.probation().Left())
	case standing.Colour == manifests.Red:
		return c.rehearse(job, false, sameJob(job, nil)), nil
	case c.colour(job.Chore, standing) == manifests.Red:
		return c.askInstead(job, standing.Asked)
	case c.needsPIN(job):
		return none, c.skip(name, "it needs the PIN; use /run")
	case c.mayRunUnasked(job):
	case c.fitsUsualCap(job):
		job = job.UnderUsualCap()
	default:
		return c.rehearseFirst(job, standing)
	}
	result, err := c.performUnasked(job)
	// A cleanup that found nothing has nothing to report.
	if err == nil && !result.Failed && (standing.Colour == manifests.Green || job.IsCleanup() && result.Report.Files == 0) {
		return none, nil
	}
	return result, err
}

// fitsUsualCap reports whether all that a job lacks is a yes to its higher cap, and a rehearsal does without that.
func (c *call) fitsUsualCap(job chore.Job) bool {
	usual := job.UnderUsualCap()
	if !c.mayRunUnasked(usual) {
		return false
	}
	outcome, err := c.dryRun(usual)
	_, overCap := outcome.OverCap(usual)
	return err == nil && !overCap
}

// rehearseFirst is for a chore that the owner has not agreed to. The receipt shows a green one for the
// first time, and any other gets its card.
func (c *call) rehearseFirst(job chore.Job, standing state.Chore) (none wire.Card, err error) {
	outcome, err := c.dryRun(job)
	if err != nil {
		return none, err
	}
	_, overCap := outcome.OverCap(job)
	would := state.Rehearsal{Removed: outcome.Changes.Kinds[cage.Removed], Bytes: outcome.Changes.Released, Actions: outcome.Asked}
	would.Changed = outcome.Changes.Files - would.Removed
	switch {
	case job.HasNetwork(): // a rehearsal has none, so it does not tell what the run would do
	case overCap || !outcome.Clean():
		return c.rehearsalCard(job, outcome, true, nil), nil
	case outcome.Idle():
		return none, nil
	case standing.Colour == manifests.Green && !c.state.Receipts.Off && standing.Seen != job.Digest(job.Values):
		would.Digest = job.Digest(job.Values)
		return none, c.amend(job.Chore, func(standing *state.Chore) { standing.Rehearsed = would })
	}
	return c.rehearsalCard(job, outcome, false, sameJob(job, nil)), nil
}

// amend saves a note on a chore, unless that has been replaced meanwhile.
func (c *call) amend(noted *chore.Chore, note func(*state.Chore)) error {
	defer c.takeState()()
	if now, err := c.findChore(noted.Name); err != nil || now.Digest(nil) != noted.Digest(nil) {
		return nil
	}
	return c.save(func(s *state.State) {
		standing := noted.Standing(s.Chores[noted.Name])
		note(&standing)
		s.Chores[noted.Name] = standing
	})
}
