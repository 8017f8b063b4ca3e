package manifests

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// A Duration is written with its unit, such as "30s".
type Duration struct{ time.Duration }

func (d *Duration) UnmarshalText(text []byte) error {
	var ok bool
	if d.Duration, ok = LengthOfTime(string(text)); !ok {
		return fmt.Errorf(`%q is not a length of time; write it like "30s" or "2m"`, text)
	}
	return nil
}

const (
	day = 24 * time.Hour
	// longestTime stands for any that is longer, well short of overflow.
	longestTime = 100 * 365 * day
)

var (
	timePart  = LazyPattern(`^(\d+\.?\d*|\.\d+) ?(\pL+) ?`)
	timeUnits = map[string]time.Duration{
		"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": day, "day": day, "w": 7 * day, "week": 7 * day,
		"mo": 31 * day, "month": 31 * day, "y": 365 * day, "year": 365 * day,
	}
)

// LengthOfTime reads one as people write it: 30s, 1h30m, "1.5 hours", "2 days", week.
func LengthOfTime(text string) (length time.Duration, ok bool) {
	if text = strings.ToLower(strings.Join(strings.Fields(text), " ")); len(text) > 2 && timeUnits[text] != 0 {
		text = "1" + text
	}
	for text != "" {
		part := timePart().FindStringSubmatch(text)
		if part == nil {
			return 0, false
		}
		unit, known := timeUnits[part[2]]
		if !known {
			unit = timeUnits[strings.TrimSuffix(part[2], "s")]
		}
		count, err := strconv.ParseFloat(part[1], 64)
		if unit == 0 || err != nil {
			return 0, false
		}
		length += time.Duration(min(count*float64(unit)+0.5, float64(longestTime-length)))
		text = text[len(part[0]):]
	}
	return length, length > 0
}

// A Size is written with its unit, such as "128MiB". MB counts in thousands, and M alone is MiB,
// as it is to nginx, systemd and Docker.
type Size struct{ Bytes int64 }

func (s *Size) UnmarshalText(text []byte) error {
	written := strings.ToLower(strings.TrimSpace(string(text)))
	if strings.TrimRight(written, "kmgt") != written {
		written += "ib"
	}
	bytes, err := humanize.ParseBytes(written)
	// A bare number could mean bytes or megabytes, and a comma thousands or a fraction.
	isUnclear := !strings.ContainsFunc(written, unicode.IsLetter) || strings.Contains(written, ",")
	s.Bytes = int64(bytes)
	if err != nil || s.Bytes <= 0 || isUnclear {
		return fmt.Errorf(`%q is not a size; write it like "128MiB"`, text)
	}
	return nil
}

// MarshalText uses the largest unit that loses nothing.
func (s Size) MarshalText() ([]byte, error) {
	count, units := s.Bytes, []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for count >= 1024 && count%1024 == 0 && len(units) > 1 {
		count, units = count/1024, units[1:]
	}
	return fmt.Append(nil, count, units[0]), nil
}
