package chore

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"aromba/internal/wire"

	"github.com/dustin/go-humanize"
)

// A Text is a card's text in the making. Only the Warden's own words begin a line. All that comes
// from a script, a header or a file's name is quoted or indented.
type Text struct{ lines []string }

// Say adds a line of the Warden's.
func (t *Text) Say(format string, values ...any) {
	t.lines = append(t.lines, fmt.Sprintf(format, values...))
}

// Gap begins a new paragraph.
func (t *Text) Gap() {
	if len(t.lines) > 0 && t.lines[len(t.lines)-1] != "" {
		t.lines = append(t.lines, "")
	}
}

// Quote adds another's words under a heading, if there are any.
func (t *Text) Quote(heading string, words ...string) {
	if text := strings.TrimSpace(strings.Join(words, "\n")); text != "" {
		t.Say("%s", heading)
		for line := range strings.SplitSeq(text, "\n") {
			t.Say("> %s", line)
		}
	}
}

// List adds up to a few items under a heading, if there are any.
func (t *Text) List(heading string, items []string) { t.ListUpTo(5, heading, items) }

// ListUpTo is List with another limit.
func (t *Text) ListUpTo(most int, heading string, items []string) {
	if len(items) > 0 {
		t.Say("%s", heading)
	}
	for _, item := range items[:min(len(items), most)] {
		t.Say("  %s", item)
	}
	if len(items) > most {
		t.Say("  and %d more", len(items)-most)
	}
}

func (t *Text) String() string { return strings.TrimSpace(strings.Join(t.lines, "\n")) }

// Shown quotes a path that could pass for more than a path.
func Shown(path string) string {
	if !utf8.ValidString(path) || strings.ContainsFunc(path, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(path)
	}
	return path
}

func shownAll(paths []string) (shown []string) {
	for _, path := range paths {
		shown = append(shown, Shown(path))
	}
	return shown
}

func cut(text string, length int) string {
	if len(text) > length {
		text = text[:length] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// Size writes bytes as the damage cap does.
func Size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// Span writes a time limit.
func Span(length time.Duration) string {
	switch {
	case length%time.Hour == 0:
		return wire.Count(int(length.Hours()), "hour")
	case length%time.Minute == 0:
		return wire.Count(int(length.Minutes()), "minute")
	}
	return length.String()
}
