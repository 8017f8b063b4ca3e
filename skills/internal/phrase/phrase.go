// Package phrase words the answers of the bundled skills.
package phrase

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"
)

const day = 24 * time.Hour

// Size writes bytes exactly as "df -h" does: in powers of 1024, rounded up, and with one decimal
// below ten.
func Size(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprint(bytes)
	}
	amount, unit, suffixes := uint64(bytes), uint64(1024), "KMGTPE"
	for roundUp(amount, unit) >= 1024 {
		unit, suffixes = unit*1024, suffixes[1:]
	}
	if tenths := amount/unit*10 + roundUp(amount%unit*10, unit); tenths < 100 {
		return fmt.Sprintf("%d.%d%c", tenths/10, tenths%10, suffixes[0])
	}
	return fmt.Sprintf("%d%c", roundUp(amount, unit), suffixes[0])
}

func roundUp(amount, unit uint64) uint64 { return (amount + unit - 1) / unit }

// FileSize is Size, but leaves no doubt about the unit of a small number.
func FileSize(bytes int64) string {
	if bytes < 1024 {
		return Count(bytes, "byte")
	}
	return Size(bytes)
}

// Amount writes bytes as a card does, in powers of 1000, for an alert that may stand beside one.
func Amount(bytes int64) string {
	if bytes < 1000 {
		return Count(bytes, "byte")
	}
	amount, prefixes := float64(bytes)/1000, "kMGTPE"
	for amount >= 1000 {
		amount, prefixes = amount/1000, prefixes[1:]
	}
	if tenths := math.Round(amount * 10); tenths < 100 {
		return fmt.Sprintf("%.1f %cB", tenths/10, prefixes[0])
	}
	return fmt.Sprintf("%.0f %cB", amount, prefixes[0])
}

// Count writes "1 file" or "12,000 files".
func Count[Integer int | int64](number Integer, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return Number(number) + " " + noun + "s"
}

// Number writes "12,000".
func Number[Integer int | int64](number Integer) string {
	digits := fmt.Sprint(number)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Span writes a duration in the one unit that a person would use.
func Span(duration time.Duration) string {
	switch {
	case duration < time.Minute:
		return "under a minute"
	case duration < 2*time.Hour:
		return Count(int64(duration/time.Minute), "minute")
	case duration < 2*day:
		return Count(int64(duration/time.Hour), "hour")
	}
	return Count(int64(duration/day), "day")
}

// Cut shortens text to about most bytes, between characters.
func Cut(text string, most int) string {
	if len(text) <= most {
		return text
	}
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return text[:most] + "…"
}

// A Page is an answer being written.
type Page []string

// Line adds a line.
func (p *Page) Line(format string, values ...any) { *p = append(*p, fmt.Sprintf(format, values...)) }

// Lines adds lines as they are.
func (p *Page) Lines(lines []string) { *p = append(*p, lines...) }

// Paragraph is Line, set off from whatever came before.
func (p *Page) Paragraph(format string, values ...any) {
	if len(*p) > 0 {
		*p = append(*p, "")
	}
	p.Line(format, values...)
}

// AndMore ends a list from which this many were left out, if any.
func (p *Page) AndMore(left int) {
	if left > 0 {
		p.Line("and %d more", left)
	}
}

func (p Page) String() string { return strings.Join(p, "\n") }

// Trouble is a pattern that finds errors in logs that have no levels. That includes a service's journal,
// where all that it prints has the same priority. The last part is a 5xx status in an access log.
const Trouble = `(?i)error|warn|fail|fatal|panic|crit|emerg|exception|traceback|denied|refused|killed|timed out|" 5\d\d `
