package chore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"aromba/cage"
	"aromba/internal/wire"
	"aromba/manifests"
)

// Introduce says what a job is, in its author's words and as its exact command.
func (t *Text) Introduce(job Job) {
	whose := map[Origin]string{Ours: "The chore", Strangers: "The " + job.Skill + " skill", Owners: "Its header", Assistants: "The assistant"}[job.Origin]
	claims := []string{job.Summary}
	if job.Risk != "" {
		claims = append(claims, "Risk: "+job.Risk)
	}
	if job.Takes != "" {
		claims = append(claims, "Takes: "+job.Takes)
	}
	t.Quote(whose+" says:", claims...)
	t.Quote("The command:", job.String())
	if job.Origin == OneOff {
		t.Say("The risk is that it does more than was meant, so read the rehearsal.")
	}
	if job.Origin == Assistants {
		t.Quote("Its script, which the assistant wrote:", string(job.Script))
	}
}

// Bounds says what a job can do at the very most, whatever its rehearsal showed.
func (t *Text) Bounds(job Job) {
	if len(job.Touches) == 0 && len(job.Does) > 0 && !job.HasNetwork() {
		if slices.ContainsFunc(job.Actions(job.Values), func(words []string) bool { return !slices.Contains(t.lines, wouldRun(words)) }) {
			t.actions("It can do nothing but have Aromba run these, as root:", job)
		} else {
			t.Say("That is done as root, and is all that it can do.")
		}
		return
	}
	if len(job.Touches) == 0 {
		t.Say("It cannot change any file.")
	} else {
		raised := ""
		if job.RaisesCap() {
			raised = ", which is more than the usual cap"
		}
		t.Say("It can change only %s: at most %s or %s%s.", job.touchesInWords(), wire.Count(job.MaxFiles, "file"), Size(job.MaxBytes), raised)
	}
	if len(job.Reads) > 0 {
		t.Say("It can also read %s.", strings.Join(shownAll(job.Reads), ", "))
	}
	network := "or use the network"
	if job.HasNetwork() && len(job.Hosts) > 0 {
		network = "but it can send what it reads to " + wire.ListDomains(job.Hosts) + ", and to no other host"
	} else if job.HasNetwork() {
		network = "but it can use the network"
	}
	t.Say("It cannot read secrets or fences, %s. It is stopped after %s.", network, Span(job.Timeout))
	t.actions("After that it may have Aromba run these, as root:", job)
}

// actions lists all that the header declares, however many.
func (t *Text) actions(heading string, job Job) {
	for i, action := range job.Actions(job.Values) {
		if i == 0 {
			t.Say("%s", heading)
		}
		t.Say("  %s", strings.Join(action, " "))
	}
}

// Rehearsal sums up what a run would do.
func (t *Text) Rehearsal(job Job, outcome Outcome) {
	t.work("In a rehearsal it", job, outcome)
	for _, line := range outcome.Asked {
		if action, err := job.Action(line); err != nil {
			t.Say("It asked for %q, which will be refused: %v.", cut(line, 200), err)
		} else {
			t.Say("%s", wouldRun(action.Words))
		}
	}
	switch {
	case outcome.Stopped == cage.TooLong && job.Timeout > rehearsalTime:
		t.Say("The preview is incomplete: a rehearsal ends after %s.", Span(rehearsalTime))
		outcome.Stopped, outcome.Status = "", 0 // that is no failure, and no header raises it
	case outcome.OverlayFull:
		t.Say("The preview is incomplete: a rehearsal can write only %s.", humanize.IBytes(cage.OverlaySize))
	case outcome.Incomplete(job):
		t.Say("The preview is incomplete: a rehearsal has no network.")
	case job.HasNetwork() && outcome.Status != 0 && outcome.Stopped == "":
		t.Say("A rehearsal has no network. If the chore needs one, this preview is incomplete.")
	}
	t.ending(job, outcome)
}

func wouldRun(words []string) string { return "Aromba would run: " + strings.Join(words, " ") }

// Incomplete reports whether a rehearsal lacked something that the real run will have.
func (o Outcome) Incomplete(job Job) bool {
	return o.Stopped == cage.TooLong && job.Timeout > rehearsalTime || o.OverlayFull || job.Network != nil && *job.Network && o.Stopped == ""
}

// Result says what a run did.
func (t *Text) Result(job Job, outcome Outcome) {
	t.work("It", job, outcome)
	t.ending(job, outcome)
}

// work leaves files unmentioned for a chore that has only actions.
func (t *Text) work(subject string, job Job, outcome Outcome) {
	if len(job.Touches) > 0 || len(job.Does) == 0 {
		t.changes(subject, outcome.Changes)
	} else if len(outcome.Asked) == 0 && outcome.Clean() {
		t.Say("%s found nothing to do.", subject)
	}
}

// longID fits the names in caches, journals and containers, one of which would fill a phone's screen.
var longID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([0-9a-f]{12})[0-9a-f]{20,}`) })

func (t *Text) changes(subject string, changes cage.Changes) {
	var parts, biggest []string
	for _, kind := range []cage.Kind{cage.Removed, cage.Edited, cage.Created, cage.Moved, cage.Adjusted} {
		verb := string(kind)
		if kind == cage.Adjusted {
			verb = "changed the owner, mode or times of"
		}
		if number := changes.Kinds[kind]; number > 0 {
			parts = append(parts, verb+" "+wire.Count(number, "file"))
		}
	}
	if len(parts) == 0 {
		t.Say("%s changed no file.", subject)
		return
	}
	space := ""
	if net := changes.Released - changes.Written; net > 0 {
		space = fmt.Sprintf(": %s less in all", Size(net))
	} else if net < 0 {
		space = fmt.Sprintf(": %s more in all", Size(-net))
	}
	t.Say("%s %s%s.", subject, strings.Join(parts, ", "), space)
	for _, change := range changes.Largest[:min(len(changes.Largest), 5)] {
		biggest = append(biggest, fmt.Sprintf("  %s %s (%s)", change.Kind, longID().ReplaceAllString(Shown(change.Path), "$1…"), Size(change.Bytes)))
	}
	t.lines = append(t.lines, biggest...)
	if changes.Files > len(biggest) {
		t.Say("  and %s more", humanize.Comma(int64(changes.Files-len(biggest))))
	}
	if changes.Linked > 0 {
		t.Say("Hard links: %s can have other names, in any folder, and those change too.", wire.Count(changes.Linked, "file"))
	}
}

func (t *Text) ending(job Job, outcome Outcome) {
	if outcome.Spared > 0 {
		t.Say("It left %s that may be in use.", wire.Count(outcome.Spared, "file"))
	}
	if why := outcome.Failure(job); why != "" {
		t.Say("It %s.", why)
	}
	t.Quote("It printed:", outcome.Output...)
	var refused []string
	for _, visit := range outcome.Visits {
		if visit.Refused() {
			refused = append(refused, fmt.Sprintf("it %v", visit.Fault))
		}
	}
	t.List("Refused:", refused)
	t.List("Left out:", outcome.Skipped)
	t.List("Hidden from it:", shownAll(outcome.Hidden))
}

// Failure says, after "it", how a run that was not clean ended.
func (o Outcome) Failure(job Job) string {
	stopped := func(format string, values ...any) string { return "was stopped " + fmt.Sprintf(format, values...) }
	switch o.Stopped {
	case cage.Violation:
		return stopped("for trying to change %s, which is not among the paths that it may (its \"touches\")", Shown(o.Cause))
	case cage.TooManyFiles:
		return stopped("before it passed its cap of %s; max_changes in its header raises that", wire.Count(job.MaxFiles, "file"))
	case cage.TooManyBytes:
		return stopped("at its cap of %s; max_changes in its header raises that", Size(job.MaxBytes))
	case cage.TooLong:
		return stopped("at its time limit; timeout in its header raises that")
	case cage.TooMuchMemory:
		return stopped("for taking over %s of memory", humanize.IBytes(cage.MaxMemory))
	case cage.TooManyProcesses:
		return stopped("for starting over %d processes", cage.MaxProcesses)
	case cage.TooMuchOutput:
		return stopped("for printing over %s", humanize.IBytes(cage.MaxOutput))
	case cage.Unsaved:
		return stopped("before a change that could not have been undone: %s", Shown(o.Cause))
	case cage.Cancelled:
		return "was interrupted, by the terminal, by /panic or because Aromba stopped"
	}
	if o.Status != 0 {
		return fmt.Sprintf("failed, with status %d", o.Status)
	}
	return ""
}

// OverCap returns the header line that a rehearsal shows the job to need, if it passed its cap.
func (o Outcome) OverCap(job Job) (line string, over bool) {
	files, bytes := max(o.Changes.Files, job.MaxFiles), max(o.Changes.Bytes, job.MaxBytes)
	if o.Stopped == cage.TooManyFiles {
		files *= 2 // it was still going
	}
	line = fmt.Sprintf("# max_changes: %d", files)
	if bytes > manifests.DefaultMaxBytes {
		line += fmt.Sprintf(" files, %dGB", (bytes+1e9-1)/1e9)
	}
	return line, files > job.MaxFiles || bytes > job.MaxBytes
}
