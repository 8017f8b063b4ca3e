package main

import (
	"cmp"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
	"aromba/skills/internal/when"
)

const (
	usualGroups, usualMessages, mostGroups = 10, 5, 1000
	// The text is for a phone and a model. The data has every group, with whole keys.
	mostShown, longestKey, longestMessage = 50, 100, 200
)

// A scope is the part of a log that is asked about.
type scope struct {
	Path    string `json:"path,omitempty"`
	Since   string `json:"since,omitempty"`
	Until   string `json:"until,omitempty"`
	Rotated bool   `json:"rotated,omitempty"`
	Limit   int    `json:"limit,omitempty"`
}

// parse reads a command's words: times, "rotated" and the log's name. The command gets the first look
// at each, and may claim it. What nobody takes is returned, from the first such word on.
func (s *scope) parse(server *sdk.Server, words []string, claim func(word string) bool) (rest []string, err error) {
	s.Since, s.Until, words, err = when.Pick(words, server.Now())
	for i, word := range words {
		switch {
		case claim(word), strings.EqualFold(word, "by"):
		case strings.EqualFold(word, "rotated"):
			s.Rotated = true
		case s.Path == "":
			s.Path = word
		default:
			return words[i:], err
		}
	}
	return nil, err
}

type report struct {
	Path    string `json:"path"`
	Rotated bool   `json:"rotated"`
	By      string `json:"by"`
	// Total counts the lines of all groups, shown or not.
	Total       int64   `json:"total"`
	Groups      []group `json:"groups"`
	More        bool    `json:"more,omitempty"`
	Unread      int64   `json:"unread"`
	FirstUnread string  `json:"first_unread,omitempty"`
	Rough       bool    `json:"rough,omitempty"`
	Missed      bool    `json:"missed,omitempty"`
	Partial     bool    `json:"partial,omitempty"`
	Undated     bool    `json:"undated,omitempty"`
	// Others are logs of the same kind, which were not counted.
	Others []string `json:"others,omitempty"`

	// These make "Top paths" and "12 requests with status 404".
	heading, noun, condition string
}

type group struct {
	Key     string `json:"key"`
	Count   int64  `json:"count"`
	Example string `json:"example,omitempty"`
}

// count fills the report from a scan of the scope.
func (r *report) count(server *sdk.Server, s scope, logs kind, scan sdk.Scan) (tally sdk.Tally, err error) {
	if s.Limit < 0 || s.Limit > mostGroups {
		return tally, sdk.Errorf(sdk.ErrInvalid, "the limit is how many groups to show; give one from 1 to %d", mostGroups)
	}
	times, err := when.Between(s.Since, s.Until, server.Now())
	if err != nil {
		return tally, err
	}
	name, starred := strings.CutSuffix(s.Path, "*")
	if scan.Path, r.Others, err = logs.find(server, name); err != nil {
		return tally, err
	}
	scan.Top = cmp.Or(s.Limit, usualGroups)
	if scan.Alike {
		scan.Top = cmp.Or(s.Limit, usualMessages)
	}
	// A range of time is a question about the log, wherever its lines are by now.
	scan.Filter.Since, scan.Filter.Until = times.Since, times.Until
	scan.Rotated = s.Rotated || starred || s.Since != "" || s.Until != ""
	scan.Unfinished = true
	tally, err = server.Scan(scan)
	r.Path, r.Rotated = scan.Path, scan.Rotated
	r.condition += times.String()
	r.Total, r.Groups = tally.Lines, []group{}
	r.More, r.Rough, r.Missed, r.Partial, r.Undated = tally.More, tally.Rough, tally.Missed, tally.Partial, tally.Undated
	for _, found := range tally.Groups {
		r.Groups = append(r.Groups, group{strings.Join(found.Key, ""), found.Count, found.Example})
	}
	return tally, err
}

func (r report) String() string {
	var p phrase.Page
	p.Line("%s", phrase.Visible(r.Path))
	if r.Rotated {
		p.Line("and its rotated files")
	}
	if r.Total == 0 {
		p.Line("No %ss%s", r.noun, r.condition)
	} else {
		p.Line("%s%s", phrase.Count(r.Total, r.noun), r.condition)
		p.Paragraph("%s", r.heading)
	}
	for _, g := range r.Groups[:min(len(r.Groups), mostShown)] {
		r.tell(&p, g)
	}
	if len(r.Groups) > mostShown {
		p.AndMore(len(r.Groups) - mostShown)
	}
	r.warn(&p)
	if len(r.Others) > 0 {
		p.Paragraph("Other logs, not counted")
	}
	for _, other := range r.Others {
		p.Line("%s", phrase.Visible(other))
	}
	return p.String()
}

func (r report) tell(p *phrase.Page, g group) {
	switch count := phrase.Number(g.Count); r.By {
	case "message":
		time, text := timeAndMessage(g.Example)
		if time != "" {
			time = ", last " + time
		}
		p.Paragraph("%s×%s", count, time)
		p.Line("%s", phrase.Visible(phrase.Cut(text, longestMessage)))
	case "status":
		p.Line("%s× %s (%.1f%%)", count, g.Key, 100*float64(g.Count)/float64(r.Total))
	default:
		p.Line("%s× %s", count, cmp.Or(phrase.Visible(phrase.Cut(g.Key, longestKey)), "(none)"))
	}
}

// warn says whatever makes the figures less than the whole truth.
func (r report) warn(p *phrase.Page) {
	if r.Unread > 0 {
		p.Paragraph("Unread: %s in another format, such as: %s", phrase.Count(r.Unread, "line"), phrase.Visible(phrase.Cut(r.FirstUnread, longestKey)))
	}
	if r.Unread > 0 && r.Total == 0 {
		p.Line("I read the common and combined formats. For other logs, use /errors.")
	} else if r.Total == 0 && !r.Rotated {
		p.Paragraph(`For its older files too, add "rotated".`)
	}
	if r.Partial {
		p.Paragraph("Time ran out, so the newest lines are not counted. Name one file, or give a shorter time.")
	}
	if r.Missed {
		p.Paragraph("Some lines may be missing: a rotated file is closed or damaged, or a line is too long to read whole.")
	}
	if r.Rough {
		p.Paragraph("There were too many different ones to keep, so counts may be too low.")
	}
	if r.Undated {
		p.Paragraph("It has no times that I can read, so these may be from any time.")
	}
}
