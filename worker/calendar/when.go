package calendar

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"aromba/internal/wire"
	"aromba/worker/calendar/ics"
)

// A when collects what some words say of a time. Each part can be said once.
type when struct {
	// day returns the first day that fits, from today on.
	day func(today ics.Wall) ics.Wall
	// isPinned is set for a day that cannot give way to a later one of its kind.
	isPinned bool
	clock    ics.Wall
	hasClock bool
	// isEitherHalf is set for "at 3", which some mean for the night and most for the afternoon.
	isEitherHalf bool
	// partOfDay is "morning", "afternoon", "evening" or "night".
	partOfDay string
	// delay is for "in 20 minutes", which no clock change moves.
	delay    time.Duration
	hasDelay bool
	// repeat is "day", "weekday", "2 weeks" and their like.
	repeat string
	// fault is set for words that are about a time, but name none.
	fault error
}

// once is the repeat that ends a reminder's.
const once = "once"

func (w *when) isEmpty() bool {
	return w.day == nil && !w.hasClock && !w.hasDelay && w.repeat == "" && w.partOfDay == ""
}

func (w *when) firstDay(today ics.Wall) ics.Wall {
	if w.day == nil {
		return today
	}
	return w.day(today)
}

// take reads as many of the first words as it can, and returns the rest.
func (w *when) take(words []string) []string {
	for len(words) > 0 {
		// No part has more words than "on the 8th of January 2027".
		taken := w.takePart(plainly(words[:min(len(words), 6)]))
		if taken == 0 {
			break
		}
		words = words[taken:]
	}
	return words
}

// plainly spells words as the patterns do, each with a space after it.
func plainly(words []string) string {
	var text strings.Builder
	for _, word := range words {
		word = strings.NewReplacer(",", "", "a.m", "am", "p.m", "pm").Replace(strings.ToLower(word))
		if at := slices.Index([]string{"one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"}, word); at >= 0 {
			word = strconv.Itoa(at + 1)
		} else if word == "@" {
			word = "at"
		}
		text.WriteString(word + " ")
	}
	return text.String()
}

// compiled has each pattern from its first use, so that they cost an owner without reminders nothing.
var compiled sync.Map

// beginning matches whole words at the beginning of a text.
func beginning(pattern string) *regexp.Regexp {
	known, ok := compiled.Load(pattern)
	if !ok {
		known = regexp.MustCompile(`^(?:` + strings.NewReplacer(
			"WEEKDAY", `(sun|mon|tue|wed|thu|fri|sat)(?:day|s|sday|nesday|rs?|rsday|urday)?`,
			"MONTH", `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?`,
			"NTH", `(\d\d?)(?:st|nd|rd|th|\.)?`, "ON", `(?:on |by |from |starting )?`, "YEAR", `(?: (\d{4}))?`,
		).Replace(pattern) + `)[.!?:]? `)
		compiled.Store(pattern, known)
	}
	return known.(*regexp.Regexp)
}

// takePart reads one part from the beginning of text, and returns how many words that was.
func (w *when) takePart(text string) int {
	var found []string
	is := func(isOpen bool, pattern string) bool {
		if isOpen {
			found = beginning(pattern).FindStringSubmatch(text)
		}
		return isOpen && found != nil
	}
	noDay, noClock := w.day == nil && !w.hasDelay, !w.hasClock && !w.hasDelay
	switch {
	case is(noDay && noClock, `in (\d{1,5}|an?|half an) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)(?:( and a half)|(?: and)? ?(\d\d?) ?(?:m|mins?|minutes?))?`):
		unit := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour}[found[2][0]]
		w.delay, w.hasDelay = time.Duration(amount(found[1]))*unit+time.Duration(amount("0"+found[4]))*time.Minute, true
		if found[1] == "half an" {
			w.delay -= unit / 2
		} else if found[3] != "" {
			w.delay += unit / 2
		}
	case is(noDay, `in (\d{1,3}|a) ?(d|days?|w|weeks?|months?|years?)`):
		unit := map[byte][3]int{'d': {0, 0, 1}, 'w': {0, 0, 7}, 'm': {0, 1, 0}, 'y': {1, 0, 0}}[found[2][0]]
		count := amount(found[1])
		w.pin(func(today time.Time) time.Time {
			later := today.AddDate(count*unit[0], count*unit[1], count*unit[2])
			if unit[2] == 0 && later.Day() != today.Day() {
				return later.AddDate(0, 0, -later.Day()) // that month is shorter
			}
			return later
		})
	case is(noDay, `ON(?:the )?(yesterday|today|tonight|tomorrow|day after tomorrow)|this (morning|afternoon|evening)`):
		days := map[string]int{"yesterday": -1, "tomorrow": 1, "day after tomorrow": 2}[found[1]]
		w.pin(func(today time.Time) time.Time { return today.AddDate(0, 0, days) })
		w.partOfDay = cmp.Or(found[2], map[string]string{"tonight": "evening"}[found[1]], w.partOfDay)
	case is(noDay && w.repeat == "", `(?:every|each) WEEKDAY|(?:on )?(sun|mon|tue|wed|thu|fri|sat)(?:s|nes|rs|ur)?days`):
		w.repeat, w.day = "week", nextWeekday(found[1]+found[2], 0)
	case is(w.repeat == "" && !w.hasDelay, `(?:every|each) (morning|afternoon|evening|night)`):
		w.repeat, w.partOfDay = "day", found[1]
	case is(noDay, `ON(this |next )?WEEKDAY`) && !isBeforeDate(text[len(found[0]):]):
		w.day = nextWeekday(found[2], map[string]ics.Wall{"next ": ics.Day}[found[1]])
	case is(noDay, `ONWEEKDAY`): // the date that follows says more
	case is(noDay, `ON(\d{4})-(\d\d?)-(\d\d?)(?:t(\d\d:\d\d)(?::00)?)?`):
		w.setDate(found[1], amount(found[2]), found[3])
		if found[4] != "" {
			w.setClock(found[4])
		}
	case is(noDay, `ON(?:the )?NTH (?:of )?MONTHYEAR`):
		w.setDate(found[3], monthOf(found[2]), found[1])
	case is(noDay, `ONMONTH (?:the )?NTHYEAR`):
		w.setDate(found[3], monthOf(found[1]), found[2])
	case is(noDay, `ONthe (\d\d?)(?:st|nd|rd|th)`):
		w.setDate("", 0, found[1])
	case is(noDay, `ON(?:\d\d?/\d\d?(?:/\d{2,4})?|\d\d?\.\d\d?\.\d{0,4})`):
		w.fault = wire.Errorf(wire.Invalid, "a date in numbers alone can be read two ways; write it like 8 Jan or 2027-01-08")
	case is(w.repeat == "" && !w.hasDelay, `(?:of )?(?:every|each) (?:([2-9]|[1-9]\d) (days|weeks|months|years)|(day|weekday|week|month|year))|(daily|weekly|monthly|yearly)`):
		w.repeat = cmp.Or(strings.TrimSpace(found[1]+" "+found[2]), found[3], strings.Replace(strings.TrimSuffix(found[4], "ly"), "dai", "day", 1))
	case is(w.repeat == "", once):
		w.repeat = once
	case is(noClock, `(?:at )?(noon|midday|midnight)`):
		w.setClock("12")
		if found[1] == "midnight" {
			w.clock, w.partOfDay = 0, "night"
		}
	case is(noClock, `(?:at |by |around )?(\d\d?(?:[:.]\d\d)? ?[ap]m|\d\d?:\d\d)|at (\d\d?(?:\.\d\d)?)(?: o['’]clock)?`):
		w.setClock(found[1] + found[2])
		w.isEitherHalf = beginning(`[a-z]+ [1-6](?:[:.]\d\d)?`).MatchString(text) && !strings.HasSuffix(found[1], "m")
	case is(w.partOfDay == "" && !w.hasDelay, `(?:in the |at )?(morning|afternoon|evening|night)`):
		w.partOfDay = found[1]
	default:
		return 0
	}
	return strings.Count(found[0], " ")
}

func isBeforeDate(text string) bool {
	return beginning(`(?:the )?NTH (?:of )?MONTH|MONTH NTH|the \d\d?(?:st|nd|rd|th)|\d{4}-\d\d-\d\d`).MatchString(text)
}

// amount reads digits, or "a".
func amount(text string) int {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	return 1
}

func monthOf(name string) int {
	return strings.Index("janfebmaraprmayjunjulaugsepoctnovdec", name)/3 + 1
}

func nextWeekday(name string, least ics.Wall) func(ics.Wall) ics.Wall {
	wanted := slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, name)
	return func(today ics.Wall) ics.Wall {
		return today + least + ics.Wall((wanted-int((today+least).Face().Weekday())+7)%7)*ics.Day
	}
}

func (w *when) pin(day func(today time.Time) time.Time) {
	w.isPinned, w.day = true, func(today ics.Wall) ics.Wall { return ics.WallOf(day(today.Face())) }
}

// setDate takes a date whose year, or year and month, may be left open.
func (w *when) setDate(year string, month int, dayDigits string) {
	day := amount(dayDigits)
	const leapYear = 2028
	whole := time.Date(amount(cmp.Or(year, strconv.Itoa(leapYear))), time.Month(max(month, 1)), day, 0, 0, 0, 0, time.UTC)
	if whole.Day() != day || month > 12 || month == 0 && year != "" || ics.WallOf(whole) >= ics.Horizon {
		w.fault = wire.Errorf(wire.Invalid, "there is no such date, or it is after 2199; write it like 8 Jan or 2027-01-08")
	} else if year != "" {
		w.pin(func(time.Time) time.Time { return whole })
	} else {
		w.day = func(at ics.Wall) ics.Wall {
			for at.Face().Day() != day || month != 0 && at.Face().Month() != time.Month(month) {
				at += ics.Day
			}
			return at
		}
	}
}

func (w *when) setClock(text string) {
	at, err := wire.TimeOfDay(text)
	if err != nil {
		w.fault = wire.Errorf(wire.Invalid, "%v", err)
	}
	w.clock, w.hasClock = ics.Wall(at.Hour()*3600+at.Minute()*60), true
}

// timeOfDay returns the time that was said, or else the usual one. At 8 in the evening is at 20:00, and a day's night runs into the next.
func (w *when) timeOfDay(usual ics.Wall) ics.Wall {
	const hour = ics.Day / 24
	part := map[string]ics.Wall{"morning": 9 * hour, "afternoon": 15 * hour, "evening": 19 * hour, "night": 21 * hour}[w.partOfDay]
	switch isSmall := part > 15*hour && w.clock%(12*hour) < 5*hour && w.clock < 13*hour; {
	case !w.hasClock:
		return cmp.Or(part, usual)
	case isSmall && w.day != nil:
		return w.clock%(12*hour) + ics.Day
	case isSmall:
		return w.clock % (12 * hour)
	case part > 12*hour && w.clock < 12*hour:
		return w.clock + 12*hour
	}
	return w.clock
}
