package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
)

const (
	UsualSnooze   = 4 * time.Hour
	LongestSnooze = 30 * 24 * time.Hour
	maxMutes      = 200
	freshEvent    = 12 * time.Hour
)

// A mute silences a topic for good. It goes by the number of the alert that it was made from.
type mute struct {
	topic
	Number int64
	Text   string
}

func (d *Desk) isMuted(i *incident) bool {
	return slices.ContainsFunc(d.Mutes, func(m mute) bool { return m.is(i.topic) })
}

func (d *Desk) numbered(number int64) (*incident, error) {
	if i := d.find(func(i *incident) bool { return number > 0 && i.Number == number }); i != nil {
		return i, nil
	}
	return nil, fmt.Errorf("there is no alert %d, or no longer; /alerts lists those that are open", number)
}

// Meant returns the one alert that a command without a number can be for. Otherwise it has words for the owner,
// with a command to tap for each.
func (d *Desk) Meant(command string) (number int64, question string) {
	defer d.look()()
	type choice struct {
		number int64
		text   string
	}
	var choices []choice
	none := "No alert is open."
	if command == "unmute" {
		none = "Nothing is muted."
		for _, m := range d.Mutes {
			choices = append(choices, choice{m.Number, m.Text})
		}
	} else {
		// An event is over at once, but its message may be what the owner has tapped.
		fresh := only(d.Incidents, func(i *incident) bool { return i.Alert.Once && i.Rung > unrung && d.since(i.Ended) < freshEvent })
		for _, i := range append(d.open(), fresh...) {
			if slices.Contains(i.commands(), command) && !(command == "mute" && d.isMuted(i)) {
				choices = append(choices, choice{i.Number, i.line(i.Alert.Text)})
			} else if i.isOpen() {
				none = fmt.Sprintf("No open alert has anything to %s. /alerts lists them.", command)
			}
		}
	}
	switch len(choices) {
	case 0:
		return 0, none
	case 1:
		return choices[0].number, ""
	}
	return 0, list("Which one?", choices, func(c choice) string { return fmt.Sprintf("/%s_%d\n%s", command, c.number, c.text) })
}

// An Account is all that is known of one alert.
type Account struct {
	Source
	Fix   *wire.Proposal
	Chart *Chart
	// Over is set for an incident that has ended, and never for an event.
	Over bool
	// Text is its message and its history, and Commands are its buttons as they are typed.
	Text, Commands string
}

// Account looks an alert up.
func (d *Desk) Account(number int64) (Account, error) {
	defer d.look()()
	i, err := d.numbered(number)
	if err != nil {
		return Account{}, err
	}
	text := d.message(i) + d.standing(i) + "\n\n" + i.voiced(fmt.Sprintf("It comes from the watcher %s, which looks every %s: %s",
		i.Name, strings.TrimPrefix(length(time.Duration(i.Every)*time.Second), "1 "), wire.Sentence(i.Summary)))
	others := only(d.Incidents, func(other *incident) bool { return other.is(i.topic) && other.Number != 0 && other.Number < number })
	if len(others) > 0 {
		text += "\n\nEarlier this week:"
		for _, other := range others[max(0, len(others)-5):] {
			text += "\n" + d.when(other.Since)
			if !other.Alert.Once {
				text += ", for " + length(other.Left.Sub(other.Since).Abs())
			}
		}
	}
	return Account{i.Source, i.Alert.Fix, i.chart(), !i.isOpen() && !i.Alert.Once, text,
		typed(number, only(i.commands(), func(command string) bool { return command != "explain" }))}, nil
}

// standing has a line for whatever sets an incident apart from one that simply holds.
func (d *Desk) standing(i *incident) (lines string) {
	switch {
	case i.Alert.Once:
	case !i.isOpen():
		lines += "\nOver since " + d.when(i.Left) + "."
	case i.Away > 0:
		lines += "\nNot seen since " + d.when(i.Left) + ", so it may be over."
	}
	if d.isMuted(i) {
		lines += "\nMuted."
	} else if i.isOpen() && d.isSnoozed(i) {
		lines += "\nSnoozed until " + d.when(i.Snoozed) + "."
	}
	return lines
}

// Snooze has an alert told again after a while, if it still holds then.
func (d *Desk) Snooze(number int64, span time.Duration) (string, error) {
	defer d.holdAndSave()()
	i, err := d.numbered(number)
	switch {
	case err != nil:
		return "", err
	case !i.isOpen():
		return "", fmt.Errorf("alert %d is over, so there is nothing to snooze; /mute %[1]d silences its like for good", number)
	case span > LongestSnooze:
		return "", fmt.Errorf("a snooze lasts %s at most; /mute %d silences it for good", length(LongestSnooze), number)
	}
	i.Snoozed, i.Rung = d.now.Add(span), levelOf(i.Alert)
	answer := fmt.Sprintf("Alert %d is snoozed until %s. You will hear then if it still holds", number, d.when(i.Snoozed))
	if !i.Alert.Critical {
		answer += ", or at once if it turns critical"
	}
	return answer + ".", nil
}

// Mute silences an alert's watcher and subject for good.
func (d *Desk) Mute(number int64) (string, error) {
	defer d.holdAndSave()()
	i, err := d.numbered(number)
	if err != nil {
		return "", err
	} else if !d.isMuted(i) && len(d.Mutes) >= maxMutes {
		return "", fmt.Errorf("%d alerts are muted, which is the limit; /unmute one first", maxMutes)
	}
	d.Mutes = append(slices.DeleteFunc(d.Mutes, func(m mute) bool { return m.is(i.topic) }), mute{i.topic, number, i.line(i.Alert.Text)})
	return fmt.Sprintf("Muted for good, even if it turns critical:\n%s\n\n/unmute %d takes that back.", i.line(i.Alert.Text), number), nil
}

// Unmute takes back a mute, by its own number or that of an alert which it silences.
func (d *Desk) Unmute(number int64) (string, error) {
	defer d.holdAndSave()()
	i, _ := d.numbered(number)
	at := slices.IndexFunc(d.Mutes, func(m mute) bool { return m.Number == number || i != nil && m.is(i.topic) })
	if at < 0 {
		return "", fmt.Errorf("alert %d is not muted; /alerts lists those that are", number)
	}
	text := d.Mutes[at].Text
	d.Mutes = slices.Delete(d.Mutes, at, at+1)
	return "No longer muted:\n" + text, nil
}

func (d *Desk) open() []*incident {
	open := only(d.Incidents, (*incident).isOpen)
	slices.SortFunc(open, func(a, b *incident) int {
		return cmp.Or(gravestFirst(a.Alert, b.Alert), cmp.Compare(a.Number, b.Number))
	})
	return open
}

// Overview lists what is open and, if asked, what is suspected.
func (d *Desk) Overview(suspicions bool) string {
	defer d.look()()
	text := "No alert is open."
	if open := d.open(); len(open) > 0 {
		text = list("Open alerts:", open, func(i *incident) string { return d.entry(i) + d.standing(i) })
	}
	if suspected := only(d.Incidents, func(i *incident) bool { return i.Number == 0 && !d.isMuted(i) }); suspicions && len(suspected) > 0 {
		text += "\n\n" + list("Seen just now, and told if it lasts:", suspected, func(i *incident) string { return i.line(i.Alert.Text) })
	}
	return text
}

// Silences lists the mutes and the quiet hours.
func (d *Desk) Silences() string {
	defer d.look()()
	text := ""
	if len(d.Mutes) > 0 {
		text = "Muted, until /unmute and its number:\n"
		for _, m := range d.Mutes {
			text += fmt.Sprintf("%d. %s\n", m.Number, m.Text)
		}
		text += "\n"
	}
	return text + d.quietWords()
}

// Digest fills in what the desk knows.
func (d *Desk) Digest(since time.Time) wire.AlertDigest {
	defer d.look()()
	recent := func(then int64) bool { return then >= since.Unix() && d.since(time.Unix(then, 0)) <= week }
	digest := wire.AlertDigest{Open: []wire.OpenAlert{}, Raised: len(only(d.Raised, recent)), Recovered: len(only(d.Recovered, recent))}
	for _, i := range d.open() {
		alert := wire.OpenAlert{Number: i.Number, Skill: i.Skill, Watcher: i.Name, Subject: i.Subject, Text: i.line(i.Alert.Text),
			Critical: i.Alert.Critical, Since: i.Since, Muted: d.isMuted(i)}
		if d.isSnoozed(i) {
			alert.Snoozed = i.Snoozed
		}
		digest.Open = append(digest.Open, alert)
	}
	return digest
}
