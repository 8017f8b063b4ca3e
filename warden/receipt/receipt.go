package receipt

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/state"
)

// Silence is how long watchers can go without running before the receipt says so.
const Silence = 15 * time.Minute

// Facts are all that a receipt is written from.
type Facts struct {
	// Now is in the owner's zone. Since is when the last receipt that reached them ended.
	Now, Since time.Time
	Journal    iter.Seq2[wire.JournalLine, error]
	CanUndo    func(run int) bool
	// Digest is nil if the Worker did not answer.
	Digest    *wire.AlertDigest
	Rehearsed map[string]state.Rehearsal
	Step      wire.Rung
}

// Write returns a receipt's text, and the digests of the rehearsals that it shows.
func Write(facts Facts) (written string, shows map[string]string) {
	t := tally{stamp: facts.stamp, canUndo: facts.CanUndo}
	var text page
	for line, err := range facts.Journal {
		if err != nil {
			text.part("The journal could not be read, so this may leave things out: %s.", short(err.Error(), 100))
			break
		}
		t.add(line)
	}
	if facts.Step > wire.Calm {
		text.part("%s.", facts.Step.Holds())
	}
	text.watchers(facts)
	text.list(t.steps, "Safety steps:")
	text.list(t.gaps, "Nothing was watched for:")
	if t.restarts > 0 {
		text.part("The Worker went down %s.", times(t.restarts))
	}
	text.list(t.misses, "The PIN was missed %s:", times(t.misses.count))
	text.list(t.prompts, "The PIN was asked for %s:", times(t.prompts.count))
	text.list(t.denials, "Denied %s:", wire.Count(t.denials.count, "request"))
	freed := ""
	if t.freed > 0 {
		freed = ", " + chore.Size(t.freed) + " freed"
	}
	text.list(t.runs, "%s%s:", wire.Count(t.runs.count, "run"), freed)
	text.list(t.actions, "%s:", wire.Count(t.actions.count, "action"))
	text.list(t.skipped, "Due, but skipped:")
	shows = text.rehearsals(facts.Rehearsed)

	today := facts.Now.Format("Mon 2 Jan")
	if text.String() == "" {
		return strings.TrimSpace(today + ": all quiet, no alerts. " + facts.cost()), nil
	}
	if t.idle > 0 {
		text.part("%s changed no file.", wire.Count(t.idle, "scheduled run"))
	}
	if cost := facts.cost(); cost != "" {
		text.part("%s", cost)
	}
	if text.folded {
		text.part(`"aromba log" has every line.`)
	}
	return fmt.Sprintf("Receipt for %s\nSince %s\n\n%s", today, facts.Since.In(facts.Now.Location()).Format("Mon 2 Jan 15:04"), &text), shows
}

// cost is by the Worker's count, so it is held to what a week can come to.
func (f Facts) cost() string {
	if f.Digest == nil || f.Digest.Cost <= 0 {
		return ""
	}
	return fmt.Sprintf("The model cost %v.", min(f.Digest.Cost, 7*wire.MaxCap))
}

// stamp names the day only where the time alone could be either of two.
func (f Facts) stamp(moment time.Time) string {
	if moment = moment.In(f.Now.Location()); f.Now.Sub(moment).Abs() >= 24*time.Hour {
		return moment.Format("2 Jan 15:04")
	}
	return moment.Format(timeOfDay)
}

func times(count int) string {
	if count == 1 {
		return "once"
	}
	return wire.Count(count, "time")
}

// A page is a receipt's parts in the making. As on a card, only the Warden's own words begin a line.
type page struct {
	chore.Text
	folded bool
}

func (p *page) part(format string, values ...any) {
	p.Gap()
	p.Say(format, values...)
}

func (p *page) list(l list, heading string, values ...any) {
	if l.count == 0 {
		return
	}
	p.part(heading, values...)
	if earlier := l.count - len(l.items); earlier > 0 {
		p.Say("  %d earlier, and then", earlier)
		p.folded = true
	}
	for _, item := range l.items {
		p.Say("  %s", strings.ReplaceAll(item, "\n", "\n    "))
	}
}

// watchers says nothing only if they have been running, and have found nothing.
func (p *page) watchers(facts Facts) {
	digest := facts.Digest
	switch {
	case digest == nil:
		p.part("The Worker did not answer, so nothing is known of alerts.")
		return
	case digest.Watchers <= 0:
		p.part("No watcher is on, so nothing would raise an alert.")
	case digest.LastRun.IsZero():
		p.part("No watcher has run yet.")
	case facts.Now.Sub(digest.LastRun) > Silence:
		p.part("No watcher has run since %s.", facts.stamp(digest.LastRun))
	}
	var open []string
	for _, alert := range digest.Open[:min(len(digest.Open), longest)] {
		notes := []string{"since " + facts.stamp(alert.Since)}
		if alert.Critical {
			notes = append(notes, "critical")
		}
		if alert.Muted {
			notes = append(notes, "muted")
		}
		open = append(open, short(alert.Text, 100), "  "+strings.Join(notes, ", "))
	}
	if more := len(digest.Open) - longest; more > 0 {
		open = append(open, fmt.Sprintf("and %d more; /alerts has all", more))
	}
	if len(digest.Stalled) > 0 {
		open = append(open, "Not running: "+short(strings.Join(digest.Stalled, ", "), 100))
	}
	if digest.Raised > 0 || digest.Recovered > 0 {
		open = append(open, fmt.Sprintf("%d raised, %d recovered, %d open", digest.Raised, digest.Recovered, len(digest.Open)))
	}
	p.Gap()
	p.Quote("Alerts, in the Worker's words:", open...)
}

// rehearsals leaves those that do not fit for the next receipt, since only what is shown counts as seen.
func (p *page) rehearsals(all map[string]state.Rehearsal) (shows map[string]string) {
	shows = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(all))[:min(len(all), longest)] {
		rehearsal := all[name]
		var would []string
		if rehearsal.Removed > 0 {
			would = append(would, fmt.Sprintf("removed %s (%s)", wire.Count(rehearsal.Removed, "file"), chore.Size(rehearsal.Bytes)))
		}
		if rehearsal.Changed > 0 {
			would = append(would, "changed "+wire.Count(rehearsal.Changed, "file"))
		}
		for _, action := range rehearsal.Actions {
			would = append(would, fmt.Sprintf("run %q", short(action, 60)))
		}
		p.part("In a dry run, %s would have %s. From now on it will, whenever it is due.", name, strings.Join(would, " and "))
		p.Say("To stop it: /chores off %s", name)
		shows[name] = rehearsal.Digest
	}
	return shows
}
