package excerpt

import (
	"bytes"
	"time"
)

// stampSearch is how far into a line its time may begin: past an IPv6 address and a user's name.
const stampSearch = 100

// stampLayouts are the ways in which logs write a time, up to the end of the seconds. Each is
// found by its clock, the one part that they all share.
var stampLayouts = []struct{ before, after string }{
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

// timeIn returns the time written near the start of a line. One with no zone is the server's.
func timeIn(line []byte, now time.Time) (time.Time, bool) {
	for at := 0; at < stampSearch && at+8 <= len(line); at++ {
		if line[at+2] != ':' || line[at+5] != ':' {
			continue
		}
		rest := bytes.TrimLeft(line[at+8:], ".,0123456789")
		for _, layout := range stampLayouts {
			from := at - len(layout.before)
			if from < 0 || len(rest) < len(layout.after) || !sameShape(line[from:at], layout.before) {
				continue
			}
			text := string(line[from:at+8]) + string(rest[:len(layout.after)])
			stamp, err := time.ParseInLocation(layout.before+time.TimeOnly+layout.after, text, zoneIn(rest))
			if err != nil {
				continue
			}
			if stamp.Year() == 0 {
				if stamp = stamp.AddDate(now.Year(), 0, 0); stamp.After(now.AddDate(0, 0, 1)) {
					stamp = stamp.AddDate(-1, 0, 0)
				}
			}
			return stamp, true
		}
	}
	return time.Time{}, false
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
	if bytes.HasPrefix(text, []byte("Z")) || bytes.HasPrefix(text, []byte(" UTC")) || bytes.HasPrefix(text, []byte(" GMT")) {
		return time.UTC
	}
	text = bytes.TrimPrefix(text, []byte{' '})
	if len(text) > 0 && (text[0] == '+' || text[0] == '-') {
		for _, layout := range []string{"-07:00", "-0700", "-07"} {
			if zone, err := time.Parse(layout, string(text[:min(len(layout), len(text))])); err == nil {
				_, offset := zone.Zone()
				return time.FixedZone("", offset)
			}
		}
	}
	return time.Local
}
