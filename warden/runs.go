package warden

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"aromba/cage"
	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/ladder"
	"aromba/warden/state"
	"aromba/warden/undo"
)

// inTurn waits for the first scan, and until nothing else is at work on a job's paths, and then gives work a runner.
func (c *call) inTurn(job chore.Job, doing string, work func(chore.Runner) error) error {
	if err := c.awaitFirstSurvey(job); err != nil {
		return err
	}
	done, err := c.takeTurn(job.Paths())
	if err != nil {
		return err
	}
	defer done()
	runner, err := c.runnerFor(job)
	if err != nil {
		return err
	}
	runner.Progress = func(how string) { c.progress(doing + ": " + how) }
	c.progress(doing)
	return work(runner)
}

// runnerFor returns a runner that has the answers to a job's asks.
func (c *call) runnerFor(job chore.Job) (chore.Runner, error) {
	runner := chore.Runner{Release: c.release, Fences: c.fencedPlaces(), Trail: c.trail, Decoys: c.state.Decoys.Files, Redactor: c.redactor, Bare: !c.isolated}
	for _, command := range job.Asks {
		// An ask is a request of the chore's skill, and is judged and journaled as one.
		arguments, err := json.Marshal(wire.RunArguments{Command: command})
		if err != nil {
			return runner, err
		}
		reply := (&call{Warden: c.Warden, ctx: c.ctx, forChore: true}).dispatch(worker, wire.Envelope{Name: string(wire.Run), Skill: job.Skill, Hide: c.hidden}, arguments)
		if reply.Error != nil && reply.Error.Kind != wire.Missing {
			return runner, fmt.Errorf("it asks for %q, but %w", strings.Join(command, " "), reply.Error)
		}
		runner.Answers = append(runner.Answers, reply.Text)
	}
	return runner, nil
}

// takeTurn also brings the call up to date, since the wait may be long.
func (c *call) takeTurn(paths []string) (done func(), err error) {
	done, err = c.turns.Take(c.ctx, paths, func() { c.progress("waiting for another run on the same files") })
	c.standing = c.current.Load()
	if err != nil {
		return nil, wire.Errorf(wire.Failed, "the wait for another run on the same files was interrupted, so nothing was changed; ask again")
	}
	return done, nil
}

// perform runs a job for real, and then the actions that it asks for. stillGood, if given, is the
// last word on whether the owner's yes holds.
func (c *call) perform(job chore.Job, keep bool, stillGood func(*call) error) (wire.Card, error) {
	var outcome chore.Outcome
	var kept undo.Run
	var number int
	var text chore.Text
	done, err := c.lull.begin()
	if err != nil {
		return wire.Card{}, err
	}
	defer done()
	err = c.inTurn(job, "running", func(runner chore.Runner) (err error) {
		if stillGood != nil {
			if err := stillGood(c); err != nil {
				return err
			}
		}
		if err := c.checkProbation(job); err != nil {
			return err
		}
		if err := c.commit("chore.start", job.String(), func(s *state.State) { number = started(s, job, keep) }); err != nil {
			return err
		}
		if !keep {
			outcome, err = runner.Run(c.ctx, job, nil)
			return err
		}
		keeper := c.runs.Begin(number, job.String(), job.Paths())
		keeper.Rebuilds(job.Rebuilds())
		outcome, err = runner.Run(c.ctx, job, keeper)
		var unsealed error
		if kept, keep, unsealed = keeper.Finish(outcome.Changes.Files > 0); unsealed != nil {
			c.recordOwn("undo.seal", fmt.Sprint("run ", number), unsealed)
		}
		return err
	})
	if err != nil {
		return wire.Card{}, err
	}
	c.recordVisits(job, outcome.Visits)
	line := runLine("chore.run", c.line.Actor, job, outcome)
	line.Subject = fmt.Sprintf("run %d: %s", number, job)
	if outcome.Stopped == cage.Violation {
		line.Violations = 1
	}
	freed := max(0, outcome.Changes.Released-kept.Held)
	line.Freed, line.Held = freed, kept.Held
	c.record(line, nil)
	switch outcome.Stopped {
	case cage.Violation:
		c.trip(ladder.Violation, fmt.Sprintf("Run %d (%s) tried to write outside the places that it had named, and was stopped.", number, job.Name))
	case cage.TooManyFiles, cage.TooManyBytes:
		c.trip(ladder.DamageCap, fmt.Sprintf("Run %d (%s) reached the cap on how much it may change, and was stopped.", number, job.Name))
	}

	name := ", " + job.Name + ","
	if job.Origin == chore.OneOff {
		name = ""
	}
	ending := "is done"
	if !outcome.Clean() {
		ending = "did not finish"
	}
	text.Say("Run %d%s %s.", number, name, ending)
	text.Result(job, outcome)
	succeeded := outcome.Clean() && c.actAll(&text, job, outcome.Asked)
	text.Gap()
	result := wire.Card{Time: time.Now()}
	if keep {
		until := kept.Started.Add(undo.Kept).In(c.zone).Format("2 Jan")
		if c.state.Prod.On {
			until += " at least"
		}
		if freed+kept.Held > 0 {
			text.Say("Freed now: %s. Held for Undo until %s: %s.", chore.Size(freed), until, chore.Size(kept.Held))
		} else {
			text.Say("It can be undone until %s.", until)
		}
		result = c.resultCard(kept).Shown()
	} else if outcome.Changes.Files > 0 {
		text.Say("Freed now: %s. There is no Undo.", chore.Size(freed))
	}
	result.Text, result.Failed, result.Report = text.String(), !succeeded, report(outcome)
	result.Report.Run, result.Report.Freed, result.Report.Held = number, freed, kept.Held
	c.keepReport(job, line, result)
	c.balanceReserve()
	return result, nil
}

// started notes a run's start, and returns its number.
func started(s *state.State, job chore.Job, keep bool) int {
	s.Runs++
	if !keep && len(job.Touches) > 0 {
		s.LastWithoutUndo = s.Runs
	}
	if job.Origin != chore.OneOff {
		standing := job.Standing(s.Chores[job.Name])
		// A run with other values does not make the owner forget the one that is saved.
		if saved, err := job.Chore.Values(standing.Values); err != nil || standing.Seen != job.Digest(saved) {
			standing.Seen, standing.Rehearsed = job.Digest(job.Values), state.Rehearsal{}
		}
		if job.RaisesCap() {
			standing.RaisedCap = true
		}
		s.Chores[job.Name] = standing
	}
	return s.Runs
}

func runLine(action, actor string, job chore.Job, outcome chore.Outcome) wire.JournalLine {
	line := wire.JournalLine{Actor: actor, Action: action, Subject: job.String(), Changes: outcome.Changes.Files, Reason: outcome.Failure(job)}
	switch outcome.Stopped {
	case "", cage.Cancelled, cage.Unsaved:
		if !outcome.Clean() {
			line.Result = string(wire.Failed)
		}
	case cage.Violation:
		line.Result = string(wire.Refused)
	default:
		line.Result = string(wire.Limit)
	}
	return line
}

func report(outcome chore.Outcome) *wire.Report {
	report := &wire.Report{Files: outcome.Changes.Files, Status: outcome.Status, Stopped: string(outcome.Stopped)}
	for _, change := range outcome.Changes.Largest {
		report.Changes = append(report.Changes, wire.Change{Kind: string(change.Kind), Path: chore.Shown(change.Path), From: chore.Shown(change.From), Bytes: change.Bytes})
	}
	return report
}
