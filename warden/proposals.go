package warden

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/cage"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/disk"
	"aromba/warden/undo"
)

// crowded is how full a disk is, in percent, when a card offers to free the space at once.
const crowded = 90

func (c *call) canCage() error {
	switch {
	case !c.isolated && c.users.root.uid != 0:
		return wire.Errorf(wire.Refused, "your user cannot make a cage here, and nothing is changed without one; start Aromba with sudo")
	case !c.isolated:
		return wire.Errorf(wire.Refused, "no cage can be made on this machine, as in most containers, and beyond the system skill's green chores nothing is changed without one; run it yourself over SSH")
	case !cage.HasBubblewrap():
		return wire.Errorf(wire.Missing, "a cage needs bubblewrap; install it with \"sudo apt-get install bubblewrap\"")
	}
	return nil
}

func (c *call) canRun(found *chore.Chore) error {
	if !c.isolated && c.users.root.uid == 0 && found.RunsBare() {
		return nil
	}
	return c.canCage()
}

func (c *call) proposeChore(ask wire.ChoreRun) (wire.Step, error) {
	c.line.Subject = ask.Name
	if wire.IsAppAction(ask.Name) {
		return c.proposeApp(ask)
	}
	job, _, err := c.job(ask.Name, ask.Values)
	if err == nil {
		err = c.canRun(job.Chore)
	}
	if err == nil && ask.OrDryRun && c.heldBack(job.Chore, c.state.Chores[job.Name]) {
		ask.DryRun = true
	}
	if err == nil && !ask.DryRun {
		err = c.checkProbation(job)
	}
	if err == nil && c.from == root { // what the scan finds may make it ask
		err = c.awaitFirstSurvey(job)
	}
	if err != nil {
		return wire.Step{}, err
	}
	c.line.Subject = job.String()
	// The Warden cannot tell the owner's /run from the Worker's own wish, so that always asks.
	if !ask.DryRun && c.from == root && c.mayRunUnasked(job) {
		return c.present(c.performUnasked(job))
	}
	return c.stage(job, ask.DryRun, sameJob(job, ask.Values))
}

// sameJob returns the check that a chore, with the given values, is still the job that a card showed.
func sameJob(job chore.Job, given map[string]string) func(*call) error {
	return func(c *call) error {
		now, _, err := c.job(job.Name, given)
		if err != nil || now.Digest(now.Values) != job.Digest(job.Values) {
			return wire.Errorf(wire.Refused, "%s or its values have changed since that card; ask again to see what it would do now", job.Name)
		}
		return nil
	}
}

// mayRunUnasked holds only for exactly the run that the owner has saved, and has seen rehearsed.
// Only the terminal and the clock start one.
func (c *call) mayRunUnasked(job chore.Job) bool {
	saved, standing, err := c.job(job.Name, nil)
	digest := job.Digest(job.Values)
	isCapAgreed := !job.RaisesCap() || standing.RaisedCap || job.HasNetwork() // only a card introduces one with the network
	return err == nil && saved.Digest(saved.Values) == digest && standing.Seen == digest && isCapAgreed &&
		standing.On && c.colour(job.Chore, standing) != manifests.Red && !c.needsPIN(job)
}

var errChanged = wire.Errorf(wire.Refused, "the chore was changed while it waited for its turn; ask again")

func (c *call) performUnasked(job chore.Job) (wire.Card, error) {
	outright := c.outright(job)
	return c.perform(job, !outright, func(c *call) error {
		if !c.mayRunUnasked(job) || c.outright(job) != outright {
			return errChanged
		}
		return nil
	})
}

func (c *call) needsPIN(job chore.Job) bool {
	return len(c.gravity(job)) > 0 || c.roomToSave(job, 0) != nil
}

// gravity lists why a job needs the PIN, whatever room there is.
func (c *call) gravity(job chore.Job) (reasons []string) {
	if lasting := job.Lasting(); len(lasting) > 0 {
		reasons = append(reasons, "Undo cannot take all of it back: "+strings.Join(lasting, "; ")+".")
	}
	fences, touches := c.fencedPlaces(), job.Paths()
	if at := slices.IndexFunc(fences, func(fence string) bool {
		return slices.ContainsFunc(touches, func(touch string) bool { return fence != touch && manifests.Within(fence, touch) })
	}); at >= 0 {
		reasons = append(reasons, fmt.Sprintf("It works in a folder that holds the fence %s, which stays hidden from it.", chore.Shown(fences[at])))
	}
	if job.HasNetwork() && job.Proposed() {
		reasons = append(reasons, "With the network, it could send what it reads anywhere.")
	}
	return reasons
}

func (c *call) roomToSave(job chore.Job, edited int64) error {
	if c.outright(job) || len(job.Touches) == 0 {
		return nil
	}
	c.balanceReserve()
	return c.runs.CanSave(job.Paths(), edited)
}

// rehearse shows what a job would do and, unless that is all that was asked, asks whether to run it.
// unchanged is asked again after the yes.
func (c *call) rehearse(job chore.Job, dryRun bool, unchanged func(*call) error) wire.Card {
	return c.rehearsed(job, func(outcome chore.Outcome) wire.Card { return c.rehearsalCard(job, outcome, dryRun, unchanged) })
}

// rehearsed returns the card that write makes of a job's rehearsal.
func (c *call) rehearsed(job chore.Job, write func(chore.Outcome) wire.Card) (card wire.Card) {
	// It may be running after its request has been answered.
	if err := safely("a rehearsal", func() error {
		outcome, err := c.dryRun(job)
		if err == nil {
			card = write(outcome)
		}
		return err
	}); err != nil {
		return refusal("%s could not be rehearsed, so it will not run: %v", job.Name, err)
	}
	return card
}

func (c *call) dryRun(job chore.Job) (outcome chore.Outcome, err error) {
	err = c.inTurn(job, "rehearsing", func(runner chore.Runner) (err error) {
		outcome, err = runner.Rehearse(c.ctx, job)
		return err
	})
	return outcome, err
}

func (c *call) rehearsalCard(job chore.Job, outcome chore.Outcome, dryRun bool, unchanged func(*call) error) wire.Card {
	// The Worker can read the journal.
	if c.from == root {
		c.record(runLine("chore.rehearse", c.line.Actor, job, outcome), nil)
	}
	if c.ctx.Err() != nil {
		return refusal("The rehearsal was interrupted. Nothing was changed.")
	}
	var text chore.Text
	what := job.Name
	if job.Origin == chore.OneOff {
		what = "this command"
	}
	if dryRun {
		text.Say("A dry run of %s. Nothing was changed.", what)
	} else {
		text.Say("Run %s?", what)
		if decided := job.Standing(c.state.Chores[job.Name]); c.from == 0 && decided.Colour != c.colour(job.Chore, decided) {
			text.Say("It is due, and prod mode makes it ask. For the next 30 days only the receipt will mention it. With the PIN, /chores on %s %s lets it run unasked.", job.Name, decided.Colour)
		}
	}
	text.Introduce(job)
	text.Gap()
	text.Rehearsal(job, outcome)
	if job.IsCleanup() && outcome.Clean() && outcome.Changes.Files+len(outcome.Asked) == 0 {
		text.Say("So it would free nothing now.")
		if days, _ := strconv.Atoi(job.Values["days"]); days > 3 && job.Origin == chore.Ours {
			text.Say("To take newer files too: /run %s days=3", job.Name)
		}
	}
	text.Gap()
	text.Bounds(job)
	if !c.isolated {
		text.Say("No cage can be made on this machine, so only its own script keeps it from reading. Each change is still checked.")
	}

	card := wire.Card{Time: time.Now()}
	if line, over := outcome.OverCap(job); over {
		text.Gap()
		text.Say("Refused: that is over its cap. This line in a chore's header would allow it:\n  %s", line)
		card.Text, card.Failed = text.String(), true
	} else if choices := c.runChoices(&text, job, outcome, unchanged); dryRun {
		c.sayIfHeldBack(&text, job)
		card.Text, card.Failed = text.String(), !outcome.Clean() && !outcome.Incomplete(job)
	} else {
		card = c.ask("run "+job.String(), text.String(), choices...)
	}
	card.Report = report(outcome)
	return card
}

// runChoices says whether Undo will work, and returns the ways to say yes.
func (c *call) runChoices(text *chore.Text, job chore.Job, rehearsal chore.Outcome, unchanged func(*call) error) []choice {
	reasons := c.gravity(job)
	for _, reason := range reasons {
		text.Say("%s", reason)
	}
	if rehearsal.Stopped == cage.Violation {
		text.Say("The real run will most likely be stopped at the same point, half done, and Aromba would then take a safety step.")
		if job.Origin == chore.OneOff {
			text.Say("To let it change that folder, ask again with touches=%s before the command, or --touches for \"aromba run\".", chore.Shown(filepath.Dir(rehearsal.Cause)))
		}
	}
	run := func(label string, keep, needsPIN bool) choice {
		if label == "Run" && rehearsal.Stopped == cage.Violation {
			label = "Run anyway"
		}
		return choice{Label: label, NeedsPIN: needsPIN, Act: func(c *call) (wire.Card, error) {
			return c.perform(job, keep, func(c *call) error {
				if !slices.Equal(c.gravity(job), reasons) {
					return wire.Errorf(wire.Refused, "the fences have changed since that card; ask again")
				}
				return unchanged(c)
			})
		}}
	}
	guarded := c.freeingNeedsPIN(job.Rebuilds()) || len(reasons) > 0
	freeNow := run("Free the space now, with no Undo", false, guarded)
	switch noRoom := c.roomToSave(job, rehearsal.Changes.Edited); {
	case len(job.Touches) == 0:
		return []choice{run("Run", false, len(reasons) > 0)}
	case c.outright(job):
		text.Say("There is no Undo: what it removes rebuilds itself.")
		return []choice{run("Run", false, len(reasons) > 0)}
	case noRoom != nil:
		text.Say("It cannot be undone: %v.", noRoom)
		if rehearsal.Changes.Released > 0 {
			return []choice{freeNow}
		}
		return []choice{run("Run with no Undo", false, guarded)}
	}
	text.Say("Undo will put its files back, for %d days.", undo.KeptDays)
	if percent := disk.Fullest(rehearsal.Touches); percent > crowded && rehearsal.Changes.Released > 0 {
		text.Say("The disk is %d%% full, and files that are kept for Undo still take their space.", percent)
		return []choice{freeNow, run("Run and keep Undo", true, len(reasons) > 0)}
	}
	return []choice{run("Run", true, len(reasons) > 0)}
}
