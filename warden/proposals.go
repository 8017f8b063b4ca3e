package warden

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/cage"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/actions"
	"aromba/warden/chore"
	"aromba/warden/policy"
)

// crowded is how full a disk is, in percent, when a card offers to free the space at once.
const crowded = 90

func (c *call) canCage() error {
	switch {
	case !c.isolated && c.users.root.uid != 0:
		return wire.Errorf(wire.Refused, "your user cannot make a cage here, and nothing is changed without one; start Aromba with sudo")
	case !c.isolated:
		return wire.Errorf(wire.Refused, "no cage can be made on this machine, as in most containers, and nothing is changed without one; run it yourself over SSH")
	case !cage.HasBubblewrap():
		return wire.Errorf(wire.Missing, "a cage needs bubblewrap; install it with \"sudo apt-get install bubblewrap\"")
	}
	return nil
}

func (c *call) proposeChore(ask wire.ChoreRun) (wire.Step, error) {
	c.line.Subject = ask.Name
	job, standing, err := c.job(ask.Name, ask.Values)
	if err == nil {
		err = c.canCage()
	}
	if err != nil {
		return wire.Step{}, err
	}
	c.line.Subject = job.String()
	// A run needs no card only if it is exactly one that the owner has seen rehearsed, and saved.
	saved, _, err := c.job(ask.Name, nil)
	unasked := err == nil && saved.Digest(saved.Values) == job.Digest(job.Values) && standing.Seen == job.Digest(job.Values) &&
		standing.On && standing.Colour != manifests.Red && !ask.DryRun &&
		(c.from == root || job.Due(standing.LastRun, time.Now())) &&
		len(c.gravity(job)) == 0 && c.roomToSave(job, 0) == nil
	if unasked {
		return c.present(c.perform(job, !job.Outright(), nil))
	}
	return c.present(c.rehearse(job, ask.DryRun, func(c *call) error {
		now, _, err := c.job(ask.Name, ask.Values)
		if err != nil || now.Digest(now.Values) != job.Digest(job.Values) {
			return wire.Errorf(wire.Refused, "%s or its values have changed since that card; ask again to see what it would do now", ask.Name)
		}
		return nil
	}))
}

// gravity lists why a job needs the PIN, whatever room there is.
func (c *call) gravity(job chore.Job) (reasons []string) {
	for _, reason := range job.Lasting() {
		reasons = append(reasons, "Undo cannot take all of it back: "+reason+".")
	}
	if at := slices.IndexFunc(c.state.Fences, func(fence string) bool {
		return slices.ContainsFunc(job.Touches, func(touch string) bool { return fence != touch && manifests.Within(fence, touch) })
	}); at >= 0 {
		reasons = append(reasons, fmt.Sprintf("It works in a folder that holds the fence %s, which stays hidden from it.", chore.Shown(c.state.Fences[at])))
	}
	if job.HasNetwork() && job.Origin != chore.Ours && job.Origin != chore.Owners {
		reasons = append(reasons, "With the network, it could send what it reads anywhere.")
	}
	return reasons
}

func (c *call) roomToSave(job chore.Job, edited int64) error {
	if job.Outright() || len(job.Touches) == 0 {
		return nil
	}
	c.balanceReserve()
	return c.runs.CanSave(job.Touches, edited)
}

// rehearse shows what a job would do and, unless that is all that was asked, asks whether to run it.
// unchanged is asked again after the yes.
func (c *call) rehearse(job chore.Job, dryRun bool, unchanged func(*call) error) (wire.Card, error) {
	var outcome chore.Outcome
	if err := c.inTurn(job, "rehearsing", func(runner chore.Runner) (err error) {
		outcome, err = runner.Rehearse(c.ctx, job)
		return err
	}); err != nil {
		c.record(wire.JournalLine{Actor: c.line.Actor, Action: "chore.rehearse", Subject: job.String()}, err)
		return refusal("%s could not be rehearsed, so it will not run: %v", job.Name, err), nil
	}
	c.record(runLine("chore.rehearse", c.line.Actor, job, outcome), nil)
	var text chore.Text
	if what := map[bool]string{true: "this command", false: job.Name}[job.Origin == chore.OneOff]; dryRun {
		text.Say("A dry run of %s. Nothing was changed.", what)
	} else {
		text.Say("Run %s?", what)
	}
	text.Introduce(job)
	text.Gap()
	text.Rehearsal(job, outcome)
	text.Gap()
	text.Bounds(job)

	card := wire.Card{Time: time.Now()}
	if line, over := outcome.OverCap(job); over {
		text.Gap()
		text.Say("Refused: that is over its cap. This line in a chore's header would allow it:\n  %s", line)
		card.Text, card.Failed = text.String(), true
	} else if choices := c.runChoices(&text, job, outcome, unchanged); dryRun {
		card.Text, card.Failed = text.String(), outcome.Stopped == cage.Violation
	} else {
		card = c.ask("run "+job.String(), text.String(), choices...)
	}
	card.Report = report(outcome)
	return card, nil
}

// runChoices says whether Undo will work, and returns the ways to say yes.
func (c *call) runChoices(text *chore.Text, job chore.Job, rehearsal chore.Outcome, unchanged func(*call) error) []choice {
	reasons := c.gravity(job)
	for _, reason := range reasons {
		text.Say("%s", reason)
	}
	run := func(label string, keep, needsPIN bool) choice {
		return choice{Label: label, NeedsPIN: needsPIN, Act: func(c *call) (wire.Card, error) {
			return c.perform(job, keep, func(c *call) error {
				if !slices.Equal(c.gravity(job), reasons) {
					return wire.Errorf(wire.Refused, "the fences have changed since that card; ask again")
				}
				return unchanged(c)
			})
		}}
	}
	switch noRoom := c.roomToSave(job, rehearsal.Changes.Edited); {
	case len(job.Touches) == 0:
		return []choice{run("Run", false, len(reasons) > 0)}
	case job.Outright():
		text.Say("There is no Undo: what it removes rebuilds itself.")
		return []choice{run("Run", false, len(reasons) > 0)}
	case noRoom != nil:
		text.Say("It cannot be undone: %v.", noRoom)
		return []choice{run("Run with no Undo", false, true)}
	}
	text.Say("Undo will put its files back, for 7 days.")
	if percent := chore.Fullest(rehearsal.Touches); percent > crowded && rehearsal.Changes.Released > 0 {
		text.Say("The disk is %d%% full, and files that are kept for Undo still take their space.", percent)
		return []choice{run("Free the space now, with no Undo", false, true), run("Run and keep Undo", true, len(reasons) > 0)}
	}
	return []choice{run("Run", true, len(reasons) > 0)}
}

// proposeCommand takes a command that is not on the allow list.
func (c *call) proposeCommand(ask wire.OneOff) (wire.Step, error) {
	line := strings.TrimSpace(ask.Command)
	if c.line.Subject = line; line == "" {
		return wire.Step{}, wire.Errorf(wire.Invalid, "no command was given; write one after the paths that it needs")
	}
	judge := func(c *call) error {
		switch verdict := c.policy.Check(line); verdict.Decision {
		case policy.Ask:
			return nil
		case policy.Allow:
			return wire.Errorf(wire.Invalid, "that only reads, so it needs no card; ask for it in the chat, where /help lists the ways")
		default:
			return wire.Errorf(wire.Denied, "that is never run, even with a yes: %s", verdict.Reason)
		}
	}
	for _, check := range []error{judge(c), c.checkShowable(line), c.canCage()} {
		if check != nil {
			return wire.Step{}, check
		}
	}
	if words, ok := policy.Words(line); ok {
		if action, err := policy.JudgeAction(words); err == nil && !action.Reboot {
			return c.present(c.offerAction(action, ask.DryRun))
		}
	}
	if program, ok := policy.NeedsHost(line); ok {
		var text chore.Text
		text.Say("Aromba cannot run this, since %s does not work in a cage. Nothing has rehearsed it, and nothing could undo it.", chore.Shown(program))
		text.Quote("If you trust it, run it yourself over SSH. These are its proposer's words:", line)
		return c.present(refusal("%s", &text), nil)
	}
	if len(ask.Touches)+len(ask.Reads) > 16 {
		return wire.Step{}, wire.Errorf(wire.Limit, "a command can name at most 16 paths; name their folder")
	}
	for _, paths := range [][]string{ask.Touches, ask.Reads} {
		for i, name := range paths {
			path, err := ownersPath(name)
			if err != nil {
				return wire.Step{}, err
			}
			if standing := c.policy.Path(path, true); standing != policy.Open {
				return wire.Step{}, wire.Errorf(wire.Denied, "%s is %s, so no command gets it", path, standing)
			}
			paths[i] = path
		}
	}
	oneOff, err := chore.Command(line, ask.Touches, ask.Reads, ask.Network)
	if err == nil {
		err = c.checkShowable(strings.Join(slices.Concat(ask.Touches, ask.Reads), ", "))
	}
	if err != nil {
		return wire.Step{}, wire.Errorf(wire.Refused, "%v", err)
	}
	return c.present(c.rehearse(chore.Job{Chore: oneOff}, ask.DryRun, judge))
}

// offerAction asks about a command that is a row of the action table.
func (c *call) offerAction(action policy.Action, dryRun bool) (wire.Card, error) {
	if err := actions.Check(c.ctx, action); err != nil {
		return wire.Card{}, err
	}
	command := strings.Join(action.Words, " ")
	var text chore.Text
	text.Quote("Run this command?", command)
	text.Say("It runs as root, outside a cage, exactly as written. It cannot be rehearsed, and is stopped after %s.", chore.Span(action.Limit))
	if action.Lasting != "" {
		text.Say("It cannot be undone: %s.", action.Lasting)
	} else {
		text.Say("Whatever uses the service may be interrupted. There is no Undo, but the opposite command needs only a tap too.")
	}
	if dryRun {
		return notice("%s", &text), nil
	}
	return c.ask("run "+command, text.String(), choice{Label: "Run", NeedsPIN: action.Lasting != "", Act: func(c *call) (wire.Card, error) {
		var text chore.Text
		done := c.act(&text, action)
		return wire.Card{Time: time.Now(), Text: text.String(), Failed: !done}, nil
	}}), nil
}
