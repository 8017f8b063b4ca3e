package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

// recently is how far back a diagnosis looks in logs for what has since recovered.
const recently = time.Hour

// A diagnosis is the answer to a vague question: all that seems wrong now, likely causes ahead of their effects.
type diagnosis struct {
	Findings []finding `json:"findings"`
	// More counts the findings that there was no room for.
	More int `json:"more,omitempty"`
	// Fine names the parts in which nothing was found, and Unseen says why others could not be looked at.
	Fine   []string `json:"fine"`
	Unseen []string `json:"unseen,omitempty"`
}

type finding struct {
	Text string `json:"text"`
	// Evidence is quoted from a log.
	Evidence []string `json:"evidence,omitempty"`
	// Fix is only named. Whether it is worth a card depends on the question.
	Fix *sdk.Proposal `json:"fix,omitempty"`
}

var examinations = []struct {
	part    string
	examine func(*sdk.Server) ([]finding, error)
}{
	{"disks", examineDisks},
	{"memory", examineMemory},
	{"services", examineServices},
	{"containers", examineContainers},
	{"sites", examineSites},
	{"processors", examineProcessors},
}

func diagnoseCommand(server *sdk.Server, _ []string) (any, error) {
	return diagnose(server, struct{}{})
}

// diagnose tells what it can even if some parts fail, and keeps nothing.
func diagnose(server *sdk.Server, _ struct{}) (diagnosis, error) {
	d := diagnosis{Findings: []finding{}, Fine: []string{}}
	var parts [][]finding
	for _, one := range examinations {
		found, err := one.examine(server)
		parts = append(parts, found)
		switch {
		case slices.Contains([]error{noSystemd, noDocker, noSites}, err):
		case err != nil:
			d.Unseen = append(d.Unseen, one.part+": "+phrase.Short(err.Error(), 120))
		case len(found) == 0:
			d.Fine = append(d.Fine, one.part)
		}
	}
	d.fit(parts)
	return d, nil
}

// fit gives room to each part's first finding, then to each one's second, so that many failed
// services cannot hide a site that is down.
func (d *diagnosis) fit(parts [][]finding) {
	room, kept := usualBytes-len(d.String()), make([][]finding, len(parts))
	for turn := range len(slices.Concat(parts...)) {
		for i, part := range parts {
			if turn >= len(part) {
				continue
			}
			one := part[turn]
			if len(one.String()) > room {
				one.Evidence = nil
			}
			if size := len(one.String()) + len("\n\n"); size > room {
				d.More++
			} else {
				kept[i] = append(kept[i], one)
				room -= size
			}
		}
	}
	d.Findings = append(d.Findings, slices.Concat(kept...)...)
}

func (d diagnosis) String() string {
	var p phrase.Page
	for _, one := range d.Findings {
		p.Paragraph("%v", one)
	}
	if d.More > 0 {
		p.Paragraph("And %s. /disk, /services and /containers list all of theirs.", phrase.Count(d.More, "more finding"))
	}
	if len(d.Fine) > 0 {
		p.Paragraph("Nothing wrong found with: %s.", strings.Join(d.Fine, ", "))
	}
	for _, why := range d.Unseen {
		p.Paragraph("Could not check the %s", why)
	}
	if len(d.Findings) == 0 {
		p.Paragraph("To look further: /changes, /logs errors 1h")
	}
	return p.String()
}

func (f finding) String() string {
	text := f.Text
	for _, line := range f.Evidence {
		text += "\nLog: " + line
	}
	if f.Fix != nil {
		text += "\nA chore that may help: /run " + f.Fix.Chore
		for name, value := range f.Fix.Values {
			text += fmt.Sprintf(" %s=%s", name, value)
		}
	}
	return text
}
