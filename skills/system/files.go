package main

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

const (
	usualFileLines = 80
	mostEntries    = 50
)

// showCommand shows a file or a folder. A last word that is a number says where to go on from.
func showCommand(server *sdk.Server, words []string) (any, error) {
	if len(words) == 0 {
		folders := append([]string{"/etc", logFolder}, server.Setting("folders")...)
		return "Name a file or a folder, as in\n/show /etc/hosts\n\nI can read in " + strings.Join(folders, ", ") + ".", nil
	}
	from := 0
	if number, err := strconv.Atoi(words[len(words)-1]); err == nil && len(words) > 1 {
		from, words = number, words[:len(words)-1]
	}
	place := strings.Join(words, " ")
	if !path.IsAbs(place) {
		place = "/etc/" + place
	}
	entry, err := server.Stat(place)
	if err != nil {
		return nil, err
	}
	if entry.Kind == "folder" {
		return files(server, filesInput{place, from})
	}
	return read(server, readInput{Path: place, From: from})
}

type filesInput struct {
	Path string `json:"path"`
	From int    `json:"from,omitempty"`
}

type folder struct {
	Path    string      `json:"path"`
	Entries []sdk.Entry `json:"entries"`
	Total   int         `json:"total"`
	// Next is the entry to go on from, counted from 1, if there are more.
	Next int `json:"next,omitempty"`
	// Partial is set when the folder has more than Total entries, which is all that can be listed.
	Partial bool `json:"partial,omitempty"`
	now     time.Time
}

func files(server *sdk.Server, input filesInput) (folder, error) {
	listing, err := server.List(input.Path)
	if err != nil {
		return folder{}, err
	}
	found := folder{Path: input.Path, Entries: []sdk.Entry{}, Total: len(listing.Entries), Partial: listing.More, now: server.Now()}
	room := budget{mostEntries, usualBytes}
	for i := max(input.From, 1) - 1; i < found.Total; i++ {
		if !room.spend(found.describe(listing.Entries[i])) {
			found.Next = i + 1
			break
		}
		found.Entries = append(found.Entries, listing.Entries[i])
	}
	return found, nil
}

func (f folder) describe(entry sdk.Entry) string {
	rights := ""
	if entry.Owner != "" {
		rights = fmt.Sprintf(" (%s, %03o)", entry.Owner, entry.Mode)
	}
	switch {
	case entry.Closed != "":
		return entry.Name + " (" + entry.Closed + ")"
	case entry.Kind == "folder":
		return entry.Name + "/" + rights
	case entry.Kind == "link":
		return entry.Name + " → " + phrase.Cut(entry.Target, longestLine)
	case entry.Kind == "file":
		return entry.Name + ", " + phrase.FileSize(entry.Bytes) + ", " + phrase.Span(f.now.Sub(entry.Modified)) + " old" + rights
	}
	return entry.Name
}

func (f folder) String() string {
	var p phrase.Page
	switch {
	case f.Total == 0:
		return f.Path + " is empty."
	case f.Partial:
		p.Line("%s has more than %s", f.Path, phrase.Count(f.Total, "item"))
	default:
		p.Line("%s has %s", f.Path, phrase.Count(f.Total, "item"))
	}
	for _, entry := range f.Entries {
		p.Line("%s", phrase.Visible(f.describe(entry)))
	}
	if len(f.Entries) == 0 {
		p.Line("I can list only the first %d.", f.Total)
	}
	if f.Next > 0 {
		p.Paragraph("More from item %d: /show %s %[1]d", f.Next, f.Path)
	}
	return p.String()
}

type readInput struct {
	Path  string `json:"path"`
	From  int    `json:"from,omitempty"`
	Lines int    `json:"lines,omitempty"`
}

type passage struct {
	Path  string   `json:"path"`
	From  int      `json:"from"`
	Lines []string `json:"lines"`
	// Next is the line to go on from, if there are more.
	Next    int  `json:"next,omitempty"`
	Partial bool `json:"partial,omitempty"`
}

func read(server *sdk.Server, input readInput) (passage, error) {
	from, room := max(input.From, 1), budgetFor(input.Lines, usualFileLines)
	text, err := server.Read(input.Path, sdk.Filter{Skip: from - 1, Head: room.lines})
	if err != nil {
		return passage{}, err
	}
	lines := splitLines(text.Text)
	found := passage{Path: input.Path, From: from, Lines: room.fit(lines, ""), Partial: text.Partial}
	if text.More || len(found.Lines) < len(lines) {
		found.Next = from + len(found.Lines)
	}
	return found, nil
}

func (s passage) String() string {
	var p phrase.Page
	switch {
	case len(s.Lines) == 0 && s.Partial:
		p.Line("Time ran out before line %d of %s. Its end: /logs %[2]s", s.From, s.Path)
	case len(s.Lines) == 0 && s.From > 1:
		p.Line("%s ends before line %d.", s.Path, s.From)
	case len(s.Lines) == 0:
		p.Line("%s is empty.", s.Path)
	case s.From > 1 || s.Next > 0:
		p.Line("%s, lines %d to %d", s.Path, s.From, s.From+len(s.Lines)-1)
	default:
		p.Line("%s", s.Path)
	}
	p.Lines(s.Lines)
	if s.Next > 0 {
		p.Paragraph("More from line %d: /show %s %[1]d", s.Next, s.Path)
	}
	return p.String()
}
