package ics

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A frequency is the length of a rule's period. Months and years have none, so they are only in order.
type frequency = Wall

const weekly, monthly, yearly frequency = 7 * Day, 31 * Day, 366 * Day

func frequencyOf(name string) frequency {
	at := slices.Index([]string{"SECONDLY", "MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"}, name)
	return [...]frequency{0, 1, minute, hour, Day, weekly, monthly, yearly}[at+1]
}

// A rule is an RRULE, with what it leaves open filled in from the first occurrence.
type rule struct {
	start     Wall
	frequency frequency
	interval  Wall
	count     int
	until     string
	weekStart time.Weekday

	weekdays                                      []weekday
	months, weeks, yearDays, monthDays, positions []int
	hours, minutes, seconds                       []int
}

// A weekday is every one of its kind, or the nth of its month or year, which can count from the end.
type weekday struct {
	day time.Weekday
	nth int
}

// maxRule is the most bytes of one.
const maxRule = 2000

// parseRule's errors quote nothing, since a file can have anything anywhere.
func parseRule(text string, start Wall) (*rule, error) {
	r := &rule{start: start, interval: 1, weekStart: time.Monday}
	if len(text) > maxRule {
		return nil, fmt.Errorf("is over %d bytes", maxRule)
	}
	for part := range strings.SplitSeq(strings.ToUpper(strings.ReplaceAll(text, " ", "")), ";") {
		name, value, _ := strings.Cut(part, "=")
		if known, ok := r.set(name, value); !known {
			return nil, errors.New("has a part that is not known")
		} else if !ok {
			return nil, fmt.Errorf("has a wrong %s", name)
		}
	}
	if r.frequency == 0 {
		return nil, errors.New("has no FREQ")
	}
	r.complete()
	return r, nil
}

func (r *rule) set(name, value string) (known, ok bool) {
	ok = true
	number := func(text string, least, most int) int {
		number, err := strconv.Atoi(text)
		ok = ok && err == nil && least <= number && number <= most && (number != 0 || least == 0)
		return number
	}
	numbers := func(least, most int) (numbers []int) {
		for text := range strings.SplitSeq(value, ",") {
			numbers = append(numbers, number(text, least, most))
		}
		slices.Sort(numbers)
		return slices.Compact(numbers)
	}
	dayOf := func(text string) time.Weekday {
		day := slices.Index([]string{"SU", "MO", "TU", "WE", "TH", "FR", "SA"}, text)
		ok = ok && day >= 0
		return time.Weekday(day)
	}
	switch name {
	case "FREQ":
		r.frequency = frequencyOf(value)
		ok = r.frequency != 0
	case "INTERVAL":
		r.interval = Wall(number(value, 1, 1e6))
	case "COUNT":
		r.count = number(value, 1, 1<<31-1)
	case "UNTIL":
		r.until = value
	case "WKST":
		r.weekStart = dayOf(value)
	case "BYDAY":
		for text := range strings.SplitSeq(value, ",") {
			cut := max(len(text)-2, 0)
			one := weekday{day: dayOf(text[cut:])}
			if cut > 0 {
				one.nth = number(text[:cut], -53, 53)
			}
			r.weekdays = append(r.weekdays, one)
		}
	case "BYMONTH":
		r.months = numbers(1, 12)
	case "BYWEEKNO":
		r.weeks = numbers(-53, 53)
	case "BYYEARDAY":
		r.yearDays = numbers(-366, 366)
	case "BYMONTHDAY":
		r.monthDays = numbers(-31, 31)
	case "BYSETPOS":
		r.positions = numbers(-366, 366)
	case "BYHOUR":
		r.hours = numbers(0, 23)
	case "BYMINUTE":
		r.minutes = numbers(0, 59)
	case "BYSECOND":
		r.seconds = numbers(0, 59)
	default:
		return name == "" || strings.HasPrefix(name, "X-"), true
	}
	return true, ok
}

func (r *rule) complete() {
	first := r.start.Face()
	orElse := func(list *[]int, needed bool, value int) {
		if needed && *list == nil {
			*list = []int{value}
		}
	}
	if r.weekdays == nil && r.monthDays == nil && r.yearDays == nil {
		if r.frequency == weekly || r.weeks != nil {
			r.weekdays = []weekday{{day: first.Weekday()}}
		} else {
			orElse(&r.months, r.frequency == yearly, int(first.Month()))
			orElse(&r.monthDays, r.frequency >= monthly, first.Day())
		}
	}
	orElse(&r.hours, r.frequency > hour, first.Hour())
	orElse(&r.minutes, r.frequency > minute, first.Minute())
	orElse(&r.seconds, r.frequency > 1, first.Second())
}
