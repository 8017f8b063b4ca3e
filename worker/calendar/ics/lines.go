package ics

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"aromba/internal/wire"
)

const (
	// MaxSize is the most bytes of a file, and MaxEvents the most events in it.
	MaxSize   = wire.MaxCalendar
	MaxEvents = 100_000
	// maxProperties bounds the memory of a file that has little else than the lines that are kept.
	maxProperties = 10 * MaxEvents
	maxDepth      = 8
)

// A property is an unfolded line, with the two parameters that matter.
type property struct {
	name, value, zone string
	// onward is RANGE=THISANDFUTURE.
	onward bool
}

// A component is what lies between a BEGIN and its END.
type component struct {
	kind       string
	line       int
	properties []property
	parts      []*component
	// isBroken is set if it has no END.
	isBroken bool
}

func (c *component) find(name string) (property, bool) {
	if at := slices.IndexFunc(c.properties, func(p property) bool { return p.name == name }); at >= 0 {
		return c.properties[at], true
	}
	return property{}, false
}

func (c *component) value(name string) string {
	found, _ := c.find(name)
	return found.value
}

// kept are the only properties that stay in memory. Descriptions, guests and attachments never do.
var kept = []string{"BEGIN", "END", "UID", "SUMMARY", "LOCATION", "STATUS", "SEQUENCE", "DTSTART", "DTEND", "DURATION", "RRULE", "EXRULE",
	"RDATE", "EXDATE", "RECURRENCE-ID", "TZID", "TZOFFSETFROM", "TZOFFSETTO", "X-WR-TIMEZONE", "X-MICROSOFT-CDO-ALLDAYEVENT"}

func parseProperty(line []byte) (p property, isKept bool) {
	end := bytes.IndexAny(line, ";:")
	at := slices.IndexFunc(kept, func(name string) bool { return len(name) == end && strings.EqualFold(name, string(line[:end])) })
	if at < 0 {
		return p, false
	}
	p.name = kept[at]
	rest, isQuoted, begins := string(line[end:]), false, 0
	parameter := func(ends int) {
		name, value, _ := strings.Cut(rest[begins:ends], "=")
		begins = ends + 1
		if strings.EqualFold(name, "TZID") {
			p.zone = strings.TrimSpace(strings.Trim(value, `"`))
		}
		p.onward = p.onward || strings.EqualFold(name, "RANGE")
	}
	for i, r := range rest {
		if isQuoted = isQuoted != (r == '"'); !isQuoted && (r == ';' || r == ':') {
			parameter(i)
			// Outlook does not always quote a zone such as (UTC+01:00) Berlin.
			if r == ':' && strings.Count(p.zone, "(") <= strings.Count(p.zone, ")") {
				p.value = strings.TrimSpace(rest[i+1:])
				return p, true
			} else if r == ':' {
				break
			}
		}
	}
	// Exchange can close the zone's quote after the time. A time has no colon, so it follows the last.
	if last := strings.LastIndexByte(rest, ':'); last > 0 {
		begins = strings.LastIndexByte(rest[:last], ';') + 1
		parameter(last)
		p.value = strings.Trim(rest[last+1:], `" `)
	}
	return p, true
}

// scanLines also ends a line at a bare CR.
func scanLines(data []byte, atEnd bool) (int, []byte, error) {
	switch at := bytes.IndexAny(data, "\r\n"); {
	case at < 0 || data[at] == '\n' || !atEnd && at == len(data)-1:
		return bufio.ScanLines(data, atEnd)
	case bytes.HasPrefix(data[at:], []byte("\r\n")):
		return at + 2, data[:at], nil
	default:
		return at + 1, data[:at], nil
	}
}

// A filling reader fills the buffer. A scanner looks at a line anew after each read, so with short
// ones a long line, such as an attachment's, would take minutes.
type filling struct{ io.Reader }

func (f filling) Read(into []byte) (filled int, err error) {
	for length := 0; filled < len(into) && err == nil; filled += length {
		length, err = f.Reader.Read(into[filled:])
	}
	return filled, err
}

// unfold calls take with each whole line that is not blank, and its number.
func unfold(file io.Reader, take func(number int, line []byte) error) error {
	limited := &io.LimitedReader{R: file, N: MaxSize + 1}
	lines := bufio.NewScanner(filling{transform.NewReader(limited, unicode.BOMOverride(transform.Nop))})
	lines.Buffer(make([]byte, 64<<10), 2*MaxSize)
	lines.Split(scanLines)
	var whole []byte
	begins := 0
	for number := 1; lines.Scan(); number++ {
		switch line := lines.Bytes(); {
		case len(line) == 0:
		case len(whole) > 0 && (line[0] == ' ' || line[0] == '\t'):
			whole = append(whole, line[1:]...)
		default:
			if len(whole) > 0 {
				if err := take(begins, whole); err != nil {
					return err
				}
			}
			whole = append(whole[:0], bytes.TrimLeft(line, " \t\ufeff")...)
			begins = number
		}
	}
	if limited.N == 0 {
		return fmt.Errorf("it is over the limit of %d MiB", MaxSize>>20)
	} else if lines.Err() != nil {
		return errCut // the cause's own words could be the server's
	}
	return take(begins, whole)
}

var (
	errCut         = errors.New("it breaks off before its END:VCALENDAR")
	errWebPage     = errors.New("it is a web page, such as a login, and no calendar")
	errNotCalendar = errors.New("it does not begin with BEGIN:VCALENDAR, so it is no calendar")
)

// parse returns one component that has the parts and properties of every VCALENDAR in a file.
func parse(file io.Reader) (*component, error) {
	top := &component{kind: "VCALENDAR"}
	var open []*component
	hasBegun, count := false, 0
	err := unfold(file, func(number int, line []byte) error {
		p, isKept := parseProperty(line)
		kind := ""
		if p.name == "BEGIN" || p.name == "END" {
			kind = strings.ToUpper(p.value)
		}
		if isKept {
			count++
		}
		switch {
		case count > maxProperties || len(top.parts) > MaxEvents:
			return fmt.Errorf("it is over the limit of %d events, or of %d lines about them", MaxEvents, maxProperties)
		case p.name == "BEGIN" && kind == top.kind && len(open) == 0:
			open, hasBegun = []*component{top}, true
		case !hasBegun && len(line) == 0:
			return errors.New("it is empty")
		case !hasBegun && bytes.HasPrefix(line, []byte("<")):
			return errWebPage
		case !hasBegun:
			return errNotCalendar
		case !isKept || len(open) == 0:
		case p.name == "BEGIN":
			if kind == "VEVENT" {
				open = open[:1] // one that was left open must not swallow the rest
			} else if len(open) == maxDepth {
				return fmt.Errorf("its parts nest over %d deep at line %d", maxDepth, number)
			}
			outer, part := open[len(open)-1], &component{kind: kind, line: number, isBroken: true}
			outer.parts = append(outer.parts, part)
			open = append(open, part)
		case p.name == "END":
			if at := slices.IndexFunc(open, func(c *component) bool { return c.kind == kind }); at >= 0 {
				open[at].isBroken, open = false, open[:at]
			}
		default:
			open[len(open)-1].properties = append(open[len(open)-1].properties, p)
		}
		return nil
	})
	if err == nil && len(open) > 0 {
		err = errCut
	}
	return top, err
}
