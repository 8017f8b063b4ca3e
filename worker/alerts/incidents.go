package alerts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"aromba/internal/wire"
)

const (
	usualAfter   = 2
	failureAfter = 3
	// An incident is over when it has stayed away for so many runs. One fewer will do for a slow watcher.
	awayRuns    = 3
	slowWatcher = 5 * time.Minute
	// What comes back within flapping must then stay away for an hour, and if it comes back again for that long.
	flapping = 6 * time.Hour

	// A skill has at most so many incidents that are not over, and so many that are.
	maxOpen = 100
	maxPast = 50
)

// A level is how loudly an incident was told.
type level int

const (
	unrung level = iota
	warning
	critical
)

// An incident is suspected until it has a Number, and then open until it has Ended.
// An event, which a watcher marks as Once, has ended as soon as it is raised.
type incident struct {
	topic
	Alert        wire.Alert
	Number       int64     `json:",omitempty"`
	Since, Ended time.Time `json:",omitzero"`
	// Runs counts those in a row that have reported a suspicion. Away counts those that have not, from Left on.
	Runs, Away int       `json:",omitempty"`
	Left       time.Time `json:",omitzero"`
	// Returns counts how often it has come back soon after the owner was told that it was over.
	Returns int `json:",omitempty"`

	// Rung is the worst that the owner has heard of it, and Settled is set once nothing more is to be said.
	Rung    level     `json:",omitempty"`
	Settled bool      `json:",omitempty"`
	Snoozed time.Time `json:",omitzero"`
	// Key names its own message, if it has one, which has said Shown since ShownAt.
	Key, Shown string    `json:",omitempty"`
	ShownAt    time.Time `json:",omitzero"`
}

func (i *incident) isOpen() bool { return i.Number != 0 && i.Ended.IsZero() }

func levelOf(alert wire.Alert) level {
	if alert.Critical {
		return critical
	}
	return warning
}

// patience is how long it must stay away to be over, beside a few runs.
func (i *incident) patience() time.Duration {
	return []time.Duration{0, time.Hour, flapping}[min(i.Returns, 2)]
}

// Alerting returns the subjects of a watcher's open alerts.
func (d *Desk) Alerting(source Source) (subjects []string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, i := range d.Incidents {
		if i.Source.is(source) && i.isOpen() && !i.Own {
			subjects = append(subjects, i.Subject)
		}
	}
	return subjects
}

// Observe takes the outcome of a run. One that failed says nothing about its watcher's alerts.
func (d *Desk) Observe(source Source, alerts []wire.Alert, failure error) {
	defer d.look()()
	if failure == nil && len(alerts) == 0 && d.find(func(i *incident) bool { return i.Source.is(source) }) == nil {
		return
	}
	defer d.keep()
	if failure != nil {
		alert := wire.Alert{After: failureAfter, Recovery: fmt.Sprintf("The watcher %s runs again.", source.Name),
			Text: fmt.Sprintf("The watcher %s cannot run, so what it watches goes unseen. %s", source.Name, wire.Sentence(fmt.Sprintf("%.500s", failure)))}
		if errors.Is(failure, wire.Refused) {
			alert.After = 1
		}
		d.report(topic{source, "failing", true}, alert)
		return
	}
	// Of two with one subject, the graver counts.
	alerts = slices.SortedStableFunc(slices.Values(alerts), gravestFirst)
	reported, over := map[*incident]bool{}, 0
	for _, alert := range alerts {
		switch about := (topic{Source: source, Subject: alert.Subject}); {
		case alert.Once:
			reported[d.happen(about, alert)] = true
		case reported[d.current(about)]:
		case d.current(about) == nil && len(d.of(source.SkillID, false)) >= maxOpen:
			over++
		default:
			reported[d.report(about, alert)] = true
		}
	}
	if over > 0 {
		reported[d.report(topic{source, "crowded", true}, wire.Alert{Recovery: "All alerts of the watcher " + source.Name + " are followed again.",
			Text: fmt.Sprintf("The watcher %s has more alerts than the %d that a skill may have open, so some go untold.", source.Name, maxOpen)})] = true
	}
	for _, i := range slices.Clone(d.Incidents) {
		if i.Source.is(source) && !reported[i] {
			d.miss(i)
		}
	}
	d.forgetPast(source.SkillID)
}

func gravestFirst(a, b wire.Alert) int { return cmp.Compare(levelOf(b), levelOf(a)) }

func (d *Desk) find(wanted func(*incident) bool) *incident {
	for _, i := range slices.Backward(d.Incidents) {
		if wanted(i) {
			return i
		}
	}
	return nil
}

func (d *Desk) current(about topic) *incident {
	return d.find(func(i *incident) bool { return i.is(about) && i.Ended.IsZero() })
}

// of returns those of a skill's incidents that have ended, or else the others.
func (d *Desk) of(skillID string, ended bool) []*incident {
	return only(d.Incidents, func(i *incident) bool { return i.SkillID == skillID && i.Ended.IsZero() != ended })
}

func (d *Desk) drop(unwanted *incident) {
	d.Incidents = slices.DeleteFunc(d.Incidents, func(i *incident) bool { return i == unwanted })
}

func (d *Desk) report(about topic, alert wire.Alert) *incident {
	i := d.current(about)
	if i == nil {
		i = &incident{Since: d.now}
		d.Incidents = append(d.Incidents, i)
	}
	i.topic, i.Alert, i.Away, i.Left = about, alert, 0, (time.Time{})
	if i.Number != 0 {
		return i
	}
	i.Runs++
	if i.Runs < cmp.Or(alert.After, usualAfter) {
		return i
	}
	last := d.find(func(other *incident) bool { return other.is(about) && !other.Ended.IsZero() && !other.Alert.Once })
	switch {
	case last != nil && !last.Settled:
		// The owner has not heard that it ended, so it never did.
		d.drop(i)
		last.Ended = time.Time{}
		return d.report(about, alert)
	case last != nil && last.Rung > unrung && d.since(last.Ended) < flapping:
		i.Returns, i.Snoozed = last.Returns+1, last.Snoozed
	}
	d.raise(i)
	return i
}

func (d *Desk) raise(i *incident) {
	d.LastNumber++
	i.Number = d.LastNumber
	d.tally(&d.Raised)
}

// happen notes an event, unless it is only being repeated.
func (d *Desk) happen(about topic, alert wire.Alert) *incident {
	i := d.find(func(i *incident) bool {
		return i.is(about) && i.Alert.Once && i.Alert.Text == alert.Text && (i.Away == 0 || d.since(i.Ended) < time.Hour)
	})
	if i == nil {
		i = &incident{topic: about, Alert: alert, Since: d.now, Ended: d.now}
		d.Incidents = append(d.Incidents, i)
		d.raise(i)
	}
	i.Away = 0
	return i
}

// miss notes a run that did not report an incident.
func (d *Desk) miss(i *incident) {
	needed := awayRuns
	if time.Duration(i.Every)*time.Second > slowWatcher {
		needed--
	}
	i.Away = min(i.Away+1, needed)
	if i.Left.IsZero() {
		i.Left = d.now
	}
	if i.Number == 0 {
		d.drop(i)
	} else if i.isOpen() && i.Away == needed && d.since(i.Left) >= i.patience() {
		i.Ended = d.now
	}
}

// forgetPast keeps a week of a skill's past, as far as there is room. What is still to be told has room of its own.
func (d *Desk) forgetPast(skillID string) {
	told, untold := 0, 0
	for _, i := range slices.Backward(d.of(skillID, true)) {
		if i.Settled {
			told++
			if told > maxPast || i.Away > 0 && d.since(i.Ended) > week {
				d.drop(i)
			}
		} else if i.Alert.Once {
			untold++
			if untold > maxPast {
				d.drop(i)
				d.Missed[skillID]++
			}
		}
	}
}
