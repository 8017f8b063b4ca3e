package warden

import (
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/ladder"
	"aromba/warden/state"
)

func (s *standing) probation() wire.Probation {
	if !s.state.Probation {
		return wire.Probation{EndedEarly: s.state.ProbationEndedEarly}
	}
	const day = 24 * time.Hour
	return wire.Probation{On: true, DaysLeft: max(1, int((ladder.Probation-s.state.Ladder.Quiet+day-1)/day))}
}

// heldBack reports whether probation keeps a chore from running. It goes by the header, whatever prod
// mode makes of that. But anyone can write "green", so a chore that started red needs the PIN's word too.
func (s *standing) heldBack(found *chore.Chore, decided state.Chore) bool {
	vouchedFor := found.StartingColour() == manifests.Green || found.Standing(decided).Colour == manifests.Green
	return s.state.Probation && (found.Safety != manifests.Green || !vouchedFor)
}

// checkProbation refuses a job that is held back, with the other ways to the same end.
func (c *call) checkProbation(job chore.Job) error {
	if !c.heldBack(job.Chore, c.state.Chores[job.Name]) {
		return nil
	} else if job.Origin == chore.OneOff {
		return c.refuseOnProbation("this command", "To see what it would do, put --dry-run before it. You can also run it yourself over SSH.")
	}
	what := "the " + string(job.Safety) + " chore " + job.Name
	if job.Safety == manifests.Green {
		what = job.Name + ", which counts as red whatever its header says,"
	}
	return c.refuseOnProbation(what, append([]string{"To see what it would do: /run " + job.String() + " --dry-run"}, c.otherWays(job)...)...)
}

// sayIfHeldBack ends a dry run with why the real one cannot follow.
func (c *call) sayIfHeldBack(text *chore.Text, job chore.Job) {
	if c.heldBack(job.Chore, c.state.Chores[job.Name]) {
		text.Gap()
		text.Say("%v.", c.refuseOnProbation("It", c.otherWays(job)...))
	}
}

// otherWays gives the commands of a job that is held back, and the cleanups that can run in its place.
func (c *call) otherWays(job chore.Job) (ways []string) {
	// Only our own are recommended for a root shell.
	if actions := job.Actions(job.Values); job.Origin == chore.Ours && len(actions) > 0 {
		ways = append(ways, "To do it yourself over SSH, these are its commands:")
		for _, words := range actions {
			ways = append(ways, "  "+strings.Replace(strings.Join(words, " "), " *", " PACKAGES", 1))
		}
	}
	var green []string
	chores, _ := c.allChores()
	for _, found := range chores {
		if found.IsCleanup() && !c.heldBack(found, c.state.Chores[found.Name]) {
			green = append(green, found.Name)
		}
	}
	if len(green) > 0 && (job.IsCleanup() || job.Verb == "prune") {
		ways = append(ways, "To free space meanwhile: /run "+strings.Join(green, " or /run "))
	}
	return ways
}

// refuseOnProbation refuses, while probation lasts, something that is no green chore.
func (s *standing) refuseOnProbation(what string, otherWays ...string) error {
	if !s.state.Probation {
		return nil
	}
	return wire.Errorf(wire.Refused, "%s cannot run yet: Aromba is on probation (%s), and runs only green chores until it has been up for seven days with no safety step.\n"+
		"%s", what, s.probation().Left(), strings.Join(append(otherWays, `To end probation now, run "aromba probation end" in a terminal on the server`), "\n"))
}

func (c *call) endProbation(wire.None) (wire.Probation, error) {
	before := c.probation()
	c.line.Subject = "it was over already"
	if !before.On {
		return before, nil
	}
	c.line.Subject = "early, with " + before.Left()
	c.edit(func(s *state.State) { s.Probation, s.ProbationEndedEarly = false, true })
	return wire.Probation{EndedEarly: true}, nil
}
