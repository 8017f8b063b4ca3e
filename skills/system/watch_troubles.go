package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

const (
	// mostApart is how many alerts of one kind may come at once, each in a message of its own.
	mostApart = 3
	// mostStanding keeps those that pile up one by one within the cap on a call's alerts.
	mostStanding = 20
)

// A trouble is an alert, with the name that stands for it among many.
type trouble struct {
	name string
	sdk.Alert
}

// A crowd words the one alert that stands for many of a kind.
type crowd struct {
	subject string
	// text is a format for their number and their names.
	text, recovery string
	fix            *sdk.Proposal
}

// raise folds many troubles into one alert. None that the owner knows of moves into the crowd or
// out of it, since its old alert would then be announced as over.
func (c crowd) raise(server *sdk.Server, troubles []trouble) {
	var rest []trouble
	standing := 0
	for _, one := range troubles {
		if !one.Once && server.Alerting(one.Subject) {
			server.Alert(one.Alert)
			standing++
		} else {
			rest = append(rest, one)
		}
	}
	if len(rest) == 0 || len(rest) <= mostApart && standing < mostStanding && !server.Alerting(c.subject) {
		for _, one := range rest {
			server.Alert(one.Alert)
		}
		return
	}
	all := sdk.Alert{Subject: c.subject, Recovery: c.recovery, Fix: c.fix, Once: rest[0].Once, After: rest[0].After}
	var names []string
	for _, one := range rest {
		names = append(names, one.name)
		all.Critical = all.Critical || one.Critical
	}
	all.Text = fmt.Sprintf(c.text, len(names), someOf(names))
	if len(rest) == 1 {
		all.Text, all.Fix = rest[0].Text, rest[0].Fix
	}
	server.Alert(all)
}

var troubleWords = regexp.MustCompile(phrase.Trouble)

// lastWords quotes the line that best says why a program ended, as a sentence to add, if there is one.
func lastWords(log string) string {
	lines := slices.DeleteFunc(splitLines(log), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lines) == 0 {
		return ""
	}
	telling := lines[len(lines)-1]
	// The first complaint tends to be the cause, and the others its effects.
	if at := slices.IndexFunc(lines, troubleWords.MatchString); at >= 0 {
		telling = lines[at]
	}
	return " Its log says: " + strconv.Quote(phrase.Short(strings.TrimSpace(telling), 160))
}

func fix(chore string, pair ...string) *sdk.Proposal {
	if len(pair) == 0 {
		return &sdk.Proposal{Chore: chore}
	}
	return &sdk.Proposal{Chore: chore, Values: map[string]string{pair[0]: pair[1]}}
}
