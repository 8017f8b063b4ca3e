package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
	"aromba/skills/internal/when"
)

func init() {
	sdk.Tool("changes", "Recent upgrades, restarts, logins", changes)
	command("changes", "[TIME]", "What changed in the last day, or another time", changesCommand,
		"change changed recent install upgrade update login deploy history yesterday")
}

const mostChanges = 25

type changesInput struct {
	Since string `json:"since,omitempty"`
	Until string `json:"until,omitempty"`
}

type changeReport struct {
	Changes []change `json:"changes"`
	// Earlier counts those that there was no room for.
	Earlier int      `json:"earlier,omitempty"`
	Unseen  []string `json:"unseen,omitempty"`

	times when.Range
}

// A change is told once, at the last of the Times that it happened.
type change struct {
	Time  time.Time `json:"time"`
	Kind  string    `json:"kind"`
	Text  string    `json:"text"`
	Times int       `json:"times"`
}

func changesCommand(server *sdk.Server, words []string) (any, error) {
	since, until, others, err := when.Pick(words, server.Now())
	if err == nil && len(others) > 0 {
		since = strings.Join(others, " ") // for the error that says how to write a time
	} else if err != nil {
		return nil, err
	}
	return changes(server, changesInput{since, until})
}

// changes tells what it can even if some parts fail, and says which.
func changes(server *sdk.Server, input changesInput) (changeReport, error) {
	now := server.Now()
	times, err := when.Between(input.Since, input.Until, now)
	if err != nil {
		return changeReport{}, err
	} else if times.Since.IsZero() && times.Until.IsZero() {
		times.Since = now.Add(-day)
	} else if times.Since.IsZero() {
		times.Since = times.Until.Add(-day)
	}
	report := changeReport{Changes: []change{}, times: times}
	for _, source := range []struct {
		name   string
		gather func(*changeReport, *sdk.Server) error
	}{
		{"packages", (*changeReport).packages},
		{"services and reboots", (*changeReport).units},
		{"ports", (*changeReport).ports},
		{"logins", (*changeReport).logins},
		{"containers", (*changeReport).containers},
		{"Aromba's runs", (*changeReport).deeds},
	} {
		if err := source.gather(&report, server); err != nil {
			report.unseen("%s (%s)", source.name, strings.TrimSuffix(phrase.Short(err.Error(), 120), "."))
		}
	}
	report.fold(now.Location())
	return report, nil
}

func (r *changeReport) add(at time.Time, kind, format string, values ...any) {
	if within(r.times, at) {
		r.Changes = append(r.Changes, change{at, kind, phrase.Short(fmt.Sprintf(format, values...), 200), 1})
	}
}

func (r *changeReport) unseen(format string, values ...any) {
	r.Unseen = append(r.Unseen, fmt.Sprintf(format, values...))
}

// unseenBefore notes that a source begins later than the time asked about, if it does.
func (r *changeReport) unseenBefore(what string, begins time.Time, server *sdk.Server) {
	if begins.After(r.times.Since) {
		r.unseen("%s before %s", what, begins.In(server.Now().Location()).Format(dayAndTime))
	}
}

// fold puts the changes in order and joins those that are alike. Where there are too many, the kind
// with most of them gives way, so that a restless service cannot crowd out the one upgrade.
func (r *changeReport) fold(zone *time.Location) {
	slices.SortStableFunc(r.Changes, func(a, b change) int { return a.Time.Compare(b.Time) })
	newest, places, kinds := []change{}, map[string]int{}, map[string]int{}
	for _, one := range slices.Backward(r.Changes) {
		if at, repeats := places[one.Text]; repeats {
			newest[at].Times++
			continue
		}
		places[one.Text], one.Time = len(newest), one.Time.In(zone)
		newest = append(newest, one)
		kinds[one.Kind]++
	}
	share := mostChanges
	for shown := len(newest); shown > mostChanges; {
		share, shown = share-1, 0
		for _, count := range kinds {
			shown += min(count, share)
		}
	}
	clear(kinds)
	r.Changes = r.Changes[:0]
	for _, one := range newest {
		kinds[one.Kind]++
		if kinds[one.Kind] <= share {
			r.Changes = append(r.Changes, one)
		}
	}
	r.Earlier = len(newest) - len(r.Changes)
	slices.Reverse(r.Changes)
}

func (r changeReport) String() string {
	var p phrase.Page
	if len(r.Changes) == 0 {
		p.Line("I saw no change%s.", r.times)
	} else {
		p.Line("Changes%s", r.times)
	}
	heading := ""
	for _, one := range r.Changes {
		if date := one.Time.Format("Mon 2 Jan"); date != heading {
			heading = date
			p.Paragraph("%s", heading)
		}
		if one.Times > 1 {
			one.Text += fmt.Sprintf(" (the last of %d times)", one.Times)
		}
		p.Line("%s %s", one.Time.Format("15:04"), one.Text)
	}
	if r.Earlier > 0 {
		p.Paragraph("Left out %s. Ask about a shorter time, as in /changes from 9:00 to 12:00", phrase.Count(r.Earlier, "earlier change"))
	}
	if len(r.Unseen) > 0 {
		p.Paragraph("I could not see")
		p.Lines(r.Unseen)
	}
	return p.String()
}

func (r *changeReport) ports(server *sdk.Server) error {
	var state portsState
	server.Recall(portsWatcher, &state)
	if state.Since.IsZero() {
		return unavailable("they have not been watched yet")
	}
	r.unseenBefore("ports", state.Since, server)
	for _, event := range state.Events {
		verb := "closed"
		if event.Opened {
			verb = "opened"
		}
		r.add(event.Time, "port", "Port %s %s", event.Port, verb)
	}
	return nil
}

func (r *changeReport) logins(server *sdk.Server) error {
	found, err := logins(server, r.times)
	for _, login := range found.all {
		r.add(login.time, "login", "SSH login as %s from %s", shortName(login.groups[2]), shortName(login.groups[3]))
	}
	r.noteCut("logins", found)
	return err
}

func (r *changeReport) noteCut(what string, found entries) {
	if found.more {
		r.unseen("all %s: there are too many, so ask about a shorter time", what)
	}
}

func (r *changeReport) deeds(server *sdk.Server) error {
	history, err := server.History(sdk.Period{Since: r.times.Since, Until: r.times.Until})
	for _, deed := range history.Deeds {
		// As in "run 7: rotated-logs". Without its number, a chore's runs are alike.
		_, chore, _ := strings.Cut(deed.Subject, ": ")
		text := map[string]string{"run": "ran the chore " + chore, "action": "ran " + deed.Subject, "undo": "undid " + deed.Subject}[deed.Kind]
		if deed.Failed {
			text += ", which failed"
		}
		r.add(deed.Time, "aromba", "Aromba %s", text)
	}
	r.unseenBefore("Aromba's runs", server.Now().Add(-30*day), server)
	if history.More {
		r.unseenBefore("Aromba's runs", history.Deeds[0].Time, server)
	}
	return err
}
