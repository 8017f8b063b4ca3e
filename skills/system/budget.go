package main

import (
	"strings"
	"unicode/utf8"

	"aromba/skills/internal/phrase"
)

// An answer has to fit a phone's screen and a small model's window.
const (
	longestLine = 300
	usualBytes  = 1700
	// mostLines and mostBytes bound an answer whose length was asked for.
	mostLines = 200
	mostBytes = 12000
)

// A budget is how much quoted text an answer may hold.
type budget struct{ lines, bytes int }

// budgetFor takes the number of lines asked for, which is zero if none was.
func budgetFor(asked, usual int) budget {
	if asked <= 0 {
		return budget{usual, usualBytes}
	}
	return budget{min(asked, mostLines), mostBytes}
}

// spend reports whether there is room for line, and takes it.
func (b *budget) spend(line string) bool {
	b.lines--
	b.bytes -= len(line) + 1
	return b.lines >= 0 && b.bytes >= 0
}

// fit returns the leading lines that there is room for, each shortened around focus.
func (b budget) fit(lines []string, focus string) []string {
	fitted := []string{}
	for _, line := range lines {
		if line = shorten(line, focus); !b.spend(line) {
			break
		}
		fitted = append(fitted, line)
	}
	return fitted
}

// fitNewest is fit for the last lines.
func (b budget) fitNewest(lines []string, focus string) []string {
	return reversed(b.fit(reversed(lines), focus))
}

// shorten makes a line fit to quote, and cuts a very long one. If that would lose the text searched
// for, it cuts the middle.
func shorten(line, focus string) string {
	if line = phrase.Visible(line); len(line) <= longestLine {
		return line
	}
	const opening, lead = longestLine / 3, 30
	// Changing case can change a letter's length, so the position is only near.
	at := min(strings.Index(strings.ToLower(line), strings.ToLower(focus)), len(line)-1)
	if at < opening+lead || at+len(focus) <= longestLine {
		return phrase.Cut(line, longestLine)
	}
	for at -= lead; at > opening && !utf8.RuneStart(line[at]); {
		at--
	}
	return phrase.Cut(line, opening) + phrase.Cut(line[at:], longestLine-opening)
}
