package ics

import (
	"errors"
	"strings"
	"time"
)

// A Wall is what a clock shows, in no zone: the Unix time at which a clock in UTC shows the same.
type Wall int64

const (
	minute Wall = 60
	hour        = 60 * minute
	// Day is a day on the wall, however long a clock change makes it.
	Day = 24 * hour

	// Nothing repeats before Dawn or from Horizon on, the years 1900 and 2200.
	Dawn, Horizon = -25567 * Day, 84006 * Day
)

// WallOf returns what the clock of a time's own zone shows.
func WallOf(moment time.Time) Wall {
	_, offset := moment.Zone()
	return Wall(moment.Unix()) + Wall(offset)
}

func date(year int, month time.Month, day int) Wall {
	return WallOf(time.Date(year, month, day, 0, 0, 0, 0, time.UTC))
}

// Face returns a time in UTC that has the same date and time of day.
func (w Wall) Face() time.Time { return time.Unix(int64(w), 0).UTC() }

// Midnight returns the beginning of its day.
func (w Wall) Midnight() Wall { return w - modulo(w, Day) }

// In returns when a zone's clock shows it.
func (w Wall) In(zone *time.Location) time.Time {
	return time.Unix(clockOf(zone).instant(w), 0).In(zone)
}

func modulo(a, b Wall) Wall { return (a%b + b) % b }

// A stamp is a date or a time as a file has it.
type stamp struct {
	wall Wall
	// zone is empty for a floating time, and for a date.
	zone   string
	isDate bool
}

var errStamp = errors.New("is not a date like 20270108 or 20270108T090000")

func parseStamp(text, zone string) (stamp, error) {
	if text = strings.ToUpper(strings.TrimSpace(text)); strings.Contains(text, "-") {
		text = strings.NewReplacer("-", "", ":", "").Replace(text)
	}
	text, isUTC := strings.CutSuffix(text, "Z")
	layout := "20060102T150405"
	if len(text) == len("20060102") {
		layout, zone = "20060102", ""
	} else if isUTC {
		zone = UTC
	}
	face, err := time.Parse(layout, text)
	if err != nil {
		return stamp{}, errStamp
	}
	return stamp{WallOf(face), zone, len(text) == len("20060102")}, nil
}

// A Length has days on the wall, and then seconds that pass.
type Length struct {
	Days    int64 `json:"d,omitempty"`
	Seconds int64 `json:"s,omitempty"`
}

func (l Length) roughly() Wall { return Wall(l.Days)*Day + Wall(l.Seconds) }

// parseLength reads one like P1DT2H30M. A negative one is none.
func parseLength(text string) (length Length, _ error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	days, rest, _ := strings.Cut(strings.TrimLeft(text, "+-"), "T")
	days, ok := strings.CutPrefix(days, "P")
	sum := func(text, units string, sizes ...int64) (sum int64) {
		number := int64(0)
		for _, r := range text {
			if at := strings.IndexRune(units, r); at >= 0 {
				sum, number = sum+number*sizes[at], 0
			} else if number = number*10 + int64(r-'0'); r < '0' || r > '9' || number > 1e9 {
				ok = false
			}
		}
		ok = ok && number == 0 && len(text) < 40
		return sum
	}
	if length = (Length{sum(days, "WD", 7, 1), sum(rest, "HMS", 3600, 60, 1)}); !ok || length.roughly() > Horizon-Dawn {
		return Length{}, errors.New("is not a length like PT1H30M")
	} else if text[0] == '-' {
		return Length{}, nil
	}
	return length, nil
}
