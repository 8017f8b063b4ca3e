package alerts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"aromba/internal/link"
	"aromba/internal/wire"
)

// shownInList keeps a list within one message.
const shownInList = 15

func (d *Desk) when(moment time.Time) string {
	return moment.In(d.now.Location()).Format("2 Jan 15:04")
}

// voiced marks a stranger's words as theirs.
func (i *incident) voiced(text string) string {
	if i.Ours {
		return text
	}
	return wire.FromStranger(i.Skill, text)
}

func (i *incident) sign() string {
	switch {
	case i.Alert.Critical:
		return "🔴 "
	case i.Alert.Once:
		return "🔔 "
	}
	return "🟠 "
}

func (i *incident) commands() []string {
	return only(link.AlertCommands, func(command string) bool {
		return (command != "fix" || i.Alert.Fix != nil) && (command != "snooze" || !i.Alert.Once)
	})
}

func (i *incident) chart() *Chart {
	if i.Alert.Chart == "" {
		return nil
	} else if i.Ours {
		return &Chart{i.Alert.Chart, i.Subject}
	}
	return &Chart{i.Skill + "." + i.Alert.Chart, i.Subject}
}

// message is an incident's own. It has no words that change with the time alone.
func (d *Desk) message(i *incident) string {
	parts := []string{i.sign() + i.voiced(i.Alert.Text)}
	if patience := i.patience(); patience > 0 {
		parts = append(parts, fmt.Sprintf("This has come back, so it now counts as over only after %s away.", length(patience)))
	}
	if fix := i.Alert.Fix; fix != nil && wire.IsAppAction(fix.Chore) {
		parts = append(parts, fmt.Sprintf("Fix offers the app's %s, and asks you first.", strings.TrimPrefix(fix.Chore, "app.")))
	} else if fix != nil {
		words := []string{fix.Chore}
		for _, name := range slices.Sorted(maps.Keys(fix.Values)) {
			words = append(words, name+"="+fix.Values[name])
		}
		parts = append(parts, fmt.Sprintf("Fix shows what the chore %s would do, and asks you first.", short(strings.Join(words, " "))))
	}
	return strings.Join(append(parts, d.footer(i)), "\n\n")
}

func (d *Desk) footer(i *incident) string {
	name, since := "Alert", "since "
	if i.Alert.Critical {
		name = "Critical alert"
	}
	if i.Alert.Once {
		since = ""
	}
	return fmt.Sprintf("%s %d, %s%s", name, i.Number, since, d.when(i.Since))
}

func (i *incident) recovered() string { return cmp.Or(i.Alert.Recovery, "This is over: "+i.Alert.Text) }

func (d *Desk) recovery(i *incident) string {
	return fmt.Sprintf("🟢 %s\n\nAlert %d lasted %s.", i.voiced(i.recovered()), i.Number, length(i.Left.Sub(i.Since).Abs()))
}

// line is a text of an incident's as part of a list.
func (i *incident) line(text string) string {
	if i.Ours {
		return short(text)
	}
	return fmt.Sprintf("(the %s skill) %s", i.Skill, short(text))
}

func (d *Desk) heading(i *incident) string {
	return fmt.Sprintf("%s%d. %s", i.sign(), i.Number, i.line(i.Alert.Text))
}

func (d *Desk) folded(kind kind, all []*incident) string {
	if kind == recoveries {
		return list(fmt.Sprintf("🟢 %d alerts are over:", len(all)), all, func(i *incident) string {
			return fmt.Sprintf("%d. %s", i.Number, i.line(i.recovered()))
		})
	}
	return list(fmt.Sprintf("%d alerts at once:", len(all)), all, d.entry) + fmt.Sprintf("\n\n/explain %d tells more of the first.", all[0].Number)
}

// entry is an incident in a list, where it has no buttons.
func (d *Desk) entry(i *incident) string {
	if i.Alert.Fix == nil || i.isOpen() && i.Away > 0 {
		return d.heading(i)
	}
	return fmt.Sprintf("%s\n/fix %d offers %s.", d.heading(i), i.Number, i.Alert.Fix.Chore)
}

func list[Item any](title string, items []Item, describe func(Item) string) string {
	parts := []string{title}
	for _, item := range items[:min(len(items), shownInList)] {
		parts = append(parts, describe(item))
	}
	if len(items) > shownInList {
		parts = append(parts, fmt.Sprintf("And %d more.", len(items)-shownInList))
	}
	return strings.Join(parts, "\n\n")
}

// short makes one line of a text, of a length that suits a list.
func short(text string) string {
	const most = 160
	letters := []rune(strings.Join(strings.Fields(text), " "))
	if len(letters) > most {
		return string(letters[:most-1]) + "…"
	}
	return string(letters)
}

// length rounds to the one unit that a person would use.
func length(span time.Duration) string {
	count := func(unit time.Duration) int { return max(1, int(span.Round(unit)/unit)) }
	switch {
	case span >= 48*time.Hour:
		return wire.Count(count(24*time.Hour), "day")
	case span >= 2*time.Hour || span == time.Hour:
		return wire.Count(count(time.Hour), "hour")
	}
	return wire.Count(count(time.Minute), "minute")
}
