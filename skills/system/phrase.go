package main

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

const day = 24 * time.Hour

// size writes bytes exactly as "df -h" does: in powers of 1024, rounded up, and with one decimal
// below ten.
func size(bytes int64) string {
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

// fileSize is size, but leaves no doubt about the unit of a small number.
func fileSize(bytes int64) string {
	if bytes < 1024 {
		return count(bytes, "byte")
	}
	return size(bytes)
}

// count writes "1 file" or "12,000 files".
func count[Number int | int64](number Number, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	digits := fmt.Sprint(number)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + " " + noun + "s"
}

// span writes a duration in the one unit that a person would use.
func span(duration time.Duration) string {
	switch {
	case duration < time.Minute:
		return "under a minute"
	case duration < 2*time.Hour:
		return count(int64(duration/time.Minute), "minute")
	case duration < 2*day:
		return count(int64(duration/time.Hour), "hour")
	}
	return count(int64(duration/day), "day")
}

// cut shortens text to about most bytes, between characters.
func cut(text string, most int) string {
	if len(text) <= most {
		return text
	}
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return text[:most] + "…"
}

// A page is an answer being written.
type page []string

func (p *page) line(format string, values ...any) { *p = append(*p, fmt.Sprintf(format, values...)) }

func (p *page) lines(lines []string) { *p = append(*p, lines...) }

// paragraph is line, set off from whatever came before.
func (p *page) paragraph(format string, values ...any) {
	if len(*p) > 0 {
		*p = append(*p, "")
	}
	p.line(format, values...)
}

// andMore ends a list from which this many were left out, if any.
func (p *page) andMore(left int) {
	if left > 0 {
		p.line("and %d more", left)
	}
}

func (p page) String() string { return strings.Join(p, "\n") }
