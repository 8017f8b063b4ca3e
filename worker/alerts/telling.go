package alerts

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"aromba/internal/link"
)

const (
	// More than mostApart of a kind at once are one message.
	mostApart = 3
	editEvery = 5 * time.Minute
	// A skill may ring so often in an hour, and as often again with events. The rest waits, and is folded.
	// Our skills' critical incidents never wait.
	ringsAnHour    = 6
	ourRingsAnHour = 20
)

// A kind of message is folded only with its own.
type kind int

const (
	nothing kind = iota
	criticals
	warnings
	events
	recoveries
	edits
)

// Tell makes the messages that are due about a skill's incidents.
func (d *Desk) Tell(skillID string) {
	defer d.look()()
	due := map[kind][]*incident{}
	for _, i := range d.Incidents {
		if i.SkillID != skillID || i.Number == 0 || i.Settled {
			continue
		} else if kind := d.due(i); kind != nothing || i.Settled {
			due[kind] = append(due[kind], i)
		}
	}
	if len(due) == 0 {
		return
	}
	defer d.keep()
	for kind := criticals; kind <= recoveries; kind++ {
		if all := due[kind]; len(all) > mostApart {
			d.ring(kind, all)
		} else {
			for _, i := range all {
				d.ring(kind, []*incident{i})
			}
		}
	}
	slices.SortStableFunc(due[edits], func(a, b *incident) int { return a.ShownAt.Compare(b.ShownAt) })
	for _, i := range due[edits][:min(len(due[edits]), mostApart)] {
		d.post(d.show(i))
	}
}

// due says what the owner should hear of an incident now. It settles one that has ended unheard.
func (d *Desk) due(i *incident) kind {
	muted, quiet := d.isMuted(i), d.Quiet.covers(d.now)
	switch {
	case !i.isOpen() && (muted || i.Rung == unrung && !i.Alert.Once):
		d.settle(i)
	case i.Alert.Once:
		if i.Alert.Critical || !quiet {
			return events
		}
	case !i.isOpen():
		// Whoever was woken for it may hear that it is over.
		if i.Rung == critical || !quiet {
			return recoveries
		}
	case !muted && i.Alert.Critical && (i.Rung < critical || d.wakes(i)):
		return criticals
	case !muted && !quiet && (i.Rung == unrung && i.Snoozed.IsZero() && i.Away == 0 || d.wakes(i)):
		return warnings
	case i.Key != "" && d.message(i) != i.Shown && d.since(i.ShownAt) >= editEvery:
		return edits
	}
	return nothing
}

// wakes reports whether a snooze has run out on something that still holds.
func (d *Desk) wakes(i *incident) bool { return !i.Snoozed.IsZero() && !d.isSnoozed(i) && i.Away == 0 }

func (d *Desk) isSnoozed(i *incident) bool {
	return d.now.Before(i.Snoozed) && d.since(i.Snoozed) <= LongestSnooze
}

// ring sends one new message, if the skill's allowance has room.
func (d *Desk) ring(kind kind, all []*incident) {
	first := all[0]
	if !(first.Ours && kind == criticals) && !d.allow(first, kind) {
		return
	}
	message := Message{Text: d.folded(kind, all)}
	for _, i := range all {
		if kind == recoveries {
			d.settle(i)
			continue
		}
		d.close(i, "There is a newer message about this.")
		i.Rung = max(i.Rung, levelOf(i.Alert))
		i.Snoozed = time.Time{}
		i.Settled = i.Alert.Once
	}
	if len(all) == 1 && kind == recoveries {
		message.Text = d.recovery(first)
	} else if len(all) == 1 {
		// It is never used again, even after a restart that a full disk has kept no record for.
		first.Key = rand.Text()
		message = d.show(first)
		message.Chart = first.chart()
	}
	if missed := d.Missed[first.SkillID]; kind == events && missed > 0 {
		message.Text += fmt.Sprintf("\n%d earlier ones came too fast to be kept.", missed)
		delete(d.Missed, first.SkillID)
	}
	d.post(message)
	d.notice(message.forTerminal())
}

func (d *Desk) allow(i *incident, kind kind) bool {
	allowance, most := i.SkillID, ringsAnHour
	if kind == events {
		allowance += " events"
	} else if i.Ours {
		most = ourRingsAnHour
	}
	rings := slices.DeleteFunc(d.Rings[allowance], func(then time.Time) bool { return d.since(then) >= time.Hour })
	d.Rings[allowance] = rings
	if len(rings) >= most {
		return false
	}
	d.Rings[allowance] = append(rings, d.now)
	return true
}

// show returns an incident's own message as it should be now.
func (d *Desk) show(i *incident) Message {
	i.Shown, i.ShownAt = d.message(i), d.now
	return Message{Key: i.Key, Text: i.Shown, Alert: &link.Alert{Number: i.Number, Commands: i.commands()}}
}

func (d *Desk) settle(i *incident) {
	i.Settled = true
	if !i.Alert.Once {
		d.tally(&d.Recovered)
		d.close(i, "Over since "+d.when(i.Left)+".")
	}
}

// close gives an incident's message its last words, and takes its buttons away. That makes no sound.
func (d *Desk) close(i *incident, why string) {
	if i.Key != "" {
		d.post(Message{Key: i.Key, Final: true, Text: i.voiced(i.Alert.Text) + "\n\n" + d.footer(i) + "\n" + why})
		i.Key, i.Shown = "", ""
	}
}
