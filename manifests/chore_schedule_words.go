package manifests

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// ScheduleInWords says the schedule as a person would. One that has no plain words stays in cron's.
func (c *Chore) ScheduleInWords() string {
	fields := strings.Fields(c.cronLine())
	if len(fields) != 5 {
		return ""
	}
	minute, hour, date, month, weekday := fields[0], fields[1], fields[2], fields[3], fields[4]
	times := timesInWords(minute, hour)
	dates, byDate := listInWords(date, func(word string) (string, bool) {
		number, err := strconv.Atoi(word)
		return humanize.Ordinal(number), err == nil
	})
	weekdays, byWeekday := listInWords(weekday, weekdayInWords)
	switch {
	case times == "" || month != "*":
	case date == "*" && weekday == "*" && strings.HasPrefix(times, "every"):
		return times
	case date == "*" && weekday == "*":
		return "every day " + times
	case date == "*" && byWeekday && strings.HasPrefix(times, "every"):
		return times + " on " + weekdays
	case date == "*" && byWeekday:
		return "every " + weekdays + " " + times
	case weekday == "*" && byDate:
		return "on the " + dates + " of each month " + times
	}
	return fmt.Sprintf("by the cron line %q", c.Schedule)
}

func timesInWords(minute, hour string) string {
	// A step that does not divide its hour or day has one shorter gap.
	step := func(field string, whole int) (int, bool) {
		number, err := strconv.Atoi(strings.TrimPrefix(field, "*/"))
		return number, strings.HasPrefix(field, "*/") && err == nil && number > 1 && whole%number == 0
	}
	minutes, err := strconv.Atoi(minute)
	if every, even := step(minute, 60); even && hour == "*" {
		return fmt.Sprintf("every %d minutes", every)
	} else if err != nil {
		return ""
	}
	past := ""
	if minutes > 0 {
		past = fmt.Sprintf(" at %d past", minutes)
	}
	if every, even := step(hour, 24); even {
		return fmt.Sprintf("every %d hours%s", every, past)
	} else if hour == "*" {
		return "every hour" + past
	}
	if times, ok := listInWords(hour, func(word string) (string, bool) {
		hours, err := strconv.Atoi(word)
		return fmt.Sprintf("%02d:%02d", hours, minutes), err == nil
	}); ok {
		return "at " + times
	}
	return ""
}

func weekdayInWords(word string) (string, bool) {
	if first, last, isRange := strings.Cut(word, "-"); isRange {
		first, isFirst := weekdayInWords(first)
		last, isLast := weekdayInWords(last)
		return first + " to " + last, isFirst && isLast
	}
	for number := range 8 {
		if name := time.Weekday(number % 7).String(); word == strconv.Itoa(number) || strings.EqualFold(word, name[:3]) {
			return name, true
		}
	}
	return "", false
}

func listInWords(field string, inWords func(string) (string, bool)) (string, bool) {
	items := strings.Split(field, ",")
	for i, item := range items {
		var ok bool
		if items[i], ok = inWords(item); !ok {
			return "", false
		}
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last], true
	}
	return items[0], true
}
