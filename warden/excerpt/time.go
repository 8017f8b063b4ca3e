package excerpt

import (
	"bytes"
	"strings"
	"time"
)

// stampSearch is how far into a line its time may begin: past an IPv6 address and a user's name.
const stampSearch = 100

type stampLayout struct{ before, after string }

// stampLayouts are the ways in which logs write a time, up to the end of the seconds. Each is
// found by its clock, the one part that they all share.
var stampLayouts = []stampLayout{
	{"2006-01-02T", ""},  // RFC 3339: rsyslog, Docker, JSON logs
	{"2006-01-02 ", ""},  // dpkg, Postgres, Python
	{"2006-01-02  ", ""}, // apt
	{"2006/01/02 ", ""},  // nginx's errors, Go
	{"02/Jan/2006:", ""}, // access logs
	{"02 Jan 2006 ", ""}, // Redis
	{"02-Jan-2006 ", ""}, // PHP
	{"Jan _2 ", " 2006"}, // Apache's errors
	{"Jan _2 ", ""},      // syslog, with no year
}

// A clock reads the times in one text's lines. Parsing is slow, so it remembers the last minute.
type clock struct {
	now     time.Time
	written []byte // the last time that was parsed, less its seconds
	minute  time.Time
}

// longestZone is the most that counts after the seconds: a zone or a year, and what ends it.
const longestZone = len(" +02:00 ")

// timeIn returns the time written near the start of a line. One with no zone is the server's.
func (c *clock) timeIn(line []byte) (time.Time, bool) {
	for at := 0; at < stampSearch && at+8 <= len(line); at++ {
		if line[at+2] != ':' || line[at+5] != ':' || line[at+6]-'0' > 5 || line[at+7]-'0' > 9 {
			continue
		}
		rest := bytes.TrimLeft(line[at+8:], ".,0123456789")
		rest = rest[:min(len(rest), longestZone)]
		for _, layout := range stampLayouts {
			from := at - len(layout.before)
			if from < 0 || !sameShape(line[from:at], layout.before) || !isWord(rest, len(layout.after)) {
				continue
			}
			if c.turnTo(line[from:at+5], rest, layout) {
				return c.minute.Add(time.Duration(10*(line[at+6]-'0')+line[at+7]-'0') * time.Second), true
			}
		}
	}
	return time.Time{}, false
}

// turnTo sets the minute from a time's text up to its minutes and after its seconds, if it can.
func (c *clock) turnTo(text, rest []byte, layout stampLayout) bool {
	if known, ok := bytes.CutPrefix(c.written, text); ok && bytes.Equal(known, rest) {
		return true
	}
	minute, err := time.ParseInLocation(layout.before+"15:04"+layout.after, string(text)+string(rest[:len(layout.after)]), zoneIn(rest))
	if err == nil && !strings.Contains(layout.before+layout.after, "2006") {
		minute = c.inLatestYear(minute)
	}
	// A program that was given no time writes year 1, and a host's name may be any number.
	if err != nil || minute.Year() < 1969 {
		return false
	}
	c.written, c.minute = append(append(c.written[:0], text...), rest...), minute
	return true
}

// inLatestYear puts a time in the last year that has its day, and in which it is not over a day ahead.
func (c *clock) inLatestYear(yearless time.Time) time.Time {
	tomorrow := c.now.AddDate(0, 0, 1)
	for year := tomorrow.Year() + 1; ; year-- {
		if dated := yearless.AddDate(year, 0, 0); dated.Month() == yearless.Month() && !dated.After(tomorrow) {
			return dated
		}
	}
}

// isWord reports whether the first bytes of text, if any are wanted, are not the start of a longer word.
func isWord(text []byte, length int) bool {
	return length == 0 || length == len(text) || length < len(text) && strings.IndexByte(" \t])\",:|", text[length]) >= 0
}

// sameShape spares most failed parses, which are slow, by comparing the punctuation.
func sameShape(text []byte, layout string) bool {
	for i := range len(layout) {
		if c := layout[i]; (c == ' ' || c == '-' || c == '/' || c == ':') && text[i] != c {
			return false
		}
	}
	return true
}

// zoneIn reads the zone at the start of text: Z, UTC, +02, +0200 or +02:00.
func zoneIn(text []byte) *time.Location {
	if bytes.HasPrefix(text, []byte("Z")) || (bytes.HasPrefix(text, []byte(" UTC")) || bytes.HasPrefix(text, []byte(" GMT"))) && isWord(text, 4) {
		return time.UTC
	}
	text = bytes.TrimPrefix(text, []byte{' '})
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if !isWord(text, len(layout)) || text[0] != '+' && text[0] != '-' {
			continue
		}
		if zone, err := time.Parse(layout, string(text[:len(layout)])); err == nil {
			_, offset := zone.Zone()
			return time.FixedZone("", offset)
		}
	}
	return time.Local
}
