package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

// unread accounts for the lines of a command's output that made no sense.
type unread struct {
	Lines int    `json:"lines"`
	First string `json:"first"`
}

func (u *unread) add(other unread) {
	if u.Lines == 0 {
		u.First = other.First
	}
	u.Lines += other.Lines
}

func (u unread) tell(p *phrase.Page) {
	if u.Lines > 0 {
		p.Paragraph("Left out %s that I could not read, such as: %s", phrase.Count(u.Lines, "line"), u.First)
	}
}

// parseLines parses each line that is not blank.
func parseLines[Row any](text string, parse func(line string) (Row, bool)) (rows []Row, skipped unread) {
	for line := range strings.Lines(text) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line == "" {
			continue
		}
		if row, ok := parse(line); ok {
			rows = append(rows, row)
		} else {
			skipped.add(unread{1, phrase.Cut(line, 120)})
		}
	}
	return rows, skipped
}

// splitHeader returns the words of the first line, and the other lines.
func splitHeader(text string) (header []string, body string) {
	first, body, _ := strings.Cut(text, "\n")
	return strings.Fields(first), body
}

// splitFields is strings.Fields, except that field number most is the rest of the line.
func splitFields(line string, most int) []string {
	fields := make([]string, 0, most)
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimLeft(line, " ") {
		if len(fields) >= most-1 {
			return append(fields, line)
		}
		var field string
		field, line, _ = strings.Cut(line, " ")
		fields = append(fields, field)
	}
	return fields
}

// cell returns the field under a heading, or nothing if there is none.
func cell(header, fields []string, heading string) string {
	if i := slices.Index(header, heading); i >= 0 && i < len(fields) {
		return fields[i]
	}
	return ""
}

func splitLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// wholeTable runs a command and parses its rows. What is missing from them would pass for being
// fine, so an answer that was cut or not understood is an error.
func wholeTable[Row any](server *sdk.Server, parse func(string) ([]Row, unread), command ...string) ([]Row, error) {
	output, err := run(server, sdk.Filter{}, command...)
	rows, skipped := parse(output.Text)
	switch {
	case err != nil:
		return nil, err
	case output.Partial || output.More:
		return nil, fmt.Errorf("%s did not finish its answer; see whether it hangs when run over SSH", command[0])
	case skipped.Lines > 0:
		return nil, fmt.Errorf("%s printed %q, which is not understood; please report this", command[0], skipped.First)
	}
	return rows, nil
}

// byLine makes a parser of a table from that of a row.
func byLine[Row any](parse func(string) (Row, bool)) func(string) ([]Row, unread) {
	return func(text string) ([]Row, unread) { return parseLines(text, parse) }
}

// parseProperties reads the Key=value lines of several units or containers. A key that repeats
// begins the next one.
func parseProperties(text string) (all []map[string]string, _ unread) {
	for _, line := range splitLines(text) {
		key, value, ok := strings.Cut(line, "=")
		if !ok {
			continue
		}
		if len(all) == 0 {
			all = append(all, map[string]string{})
		} else if _, repeats := all[len(all)-1][key]; repeats {
			all = append(all, map[string]string{})
		}
		all[len(all)-1][key] = value
	}
	return all, unread{}
}
