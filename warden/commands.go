package warden

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/actions"
	"aromba/warden/chore"
	"aromba/warden/policy"
)

// proposeCommand takes a command that is not on the allow list.
func (c *call) proposeCommand(ask wire.OneOff) (wire.Step, error) {
	line := strings.TrimSpace(ask.Command)
	c.line.Subject = line
	if line == "" {
		return wire.Step{}, wire.Errorf(wire.Invalid, "no command was given; write one after the paths that it needs")
	}
	judge := func(c *call) error {
		switch verdict := c.checkShell(line); verdict.Decision {
		case policy.Ask:
			return nil
		case policy.Allow:
			return wire.Errorf(wire.Invalid, "that only reads, so it needs no card; ask for it in the chat, where /help lists the ways")
		default:
			return wire.Errorf(wire.Denied, "that is never run, even with a yes: %s", verdict.Reason)
		}
	}
	if err := cmp.Or(judge(c), c.checkShowable(line), c.canCage()); err != nil {
		return wire.Step{}, err
	}
	words, _ := policy.Words(line)
	action, whyNot := policy.JudgeAction(words)
	if whyNot == nil && !action.Reboot {
		return c.present(c.offerAction(action, ask.DryRun))
	}
	if program, ok := policy.NeedsHost(line); ok {
		var text chore.Text
		text.Say("Aromba cannot run this, since %s does not work in a cage. Nothing has rehearsed it, and nothing could undo it.", chore.Shown(program))
		if whyNot != nil && !errors.Is(whyNot, policy.ErrNoAction) {
			text.Say("Nor will Aromba run it outside one: %v.", whyNot)
		}
		text.Quote("If you trust it, run it yourself over SSH. These are its proposer's words:", line)
		return c.present(refusal("%s", &text), nil)
	}
	if len(ask.Touches)+len(ask.Reads) > 16 {
		return wire.Step{}, wire.Errorf(wire.Limit, "a command can name at most 16 paths; name their folder")
	}
	rules := policy.New(c.fencedPlaces())
	for _, paths := range [][]string{ask.Touches, ask.Reads} {
		for i, name := range paths {
			path, err := ownersPath(name)
			if err != nil {
				return wire.Step{}, err
			}
			if standing := rules.Path(path, true); standing != policy.Open {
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
	job := chore.Job{Chore: oneOff}
	if err := c.checkProbation(job); err != nil && !ask.DryRun {
		return wire.Step{}, err
	}
	return c.stage(job, ask.DryRun, judge)
}

// checkShell judges a command or a script by the fences and the homes that there are now.
func (c *call) checkShell(text string) policy.Verdict {
	return policy.New(c.fencedPlaces()).WithHomes(layout.UsersHomes()).Check(text)
}

// offerAction asks about a command that is a row of the action table.
func (c *call) offerAction(action policy.Action, dryRun bool) (wire.Card, error) {
	onProbation := func(c *call) error { return c.refuseOnProbation("this command", "You can run it yourself over SSH.") }
	if err := onProbation(c); err != nil && !dryRun {
		return wire.Card{}, err
	}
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
		if err := onProbation(c); err != nil {
			return wire.Card{}, err
		}
		var text chore.Text
		done := c.act(&text, action)
		return wire.Card{Time: time.Now(), Text: text.String(), Failed: !done}, nil
	}}), nil
}
