package calendar

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"aromba/internal/wire"
	"aromba/worker/calendar/ics"
)

// A Wish is what is asked of a reminder. In a change, what it leaves out stays as it is.
type Wish struct {
	when  when
	title string
}

var errNoTime = wire.Errorf(wire.Invalid, "I found no time in that which I can be sure of; say it like this:\n/remind Friday at 9 to renew the domain\n"+
	"Other times: tomorrow 14:30, in 20 minutes, 8 Jan, every Monday at 8")

// What is left of a time that was only half understood must not pass for a title.
const (
	// afterTime is such a rest where the time came first: "at 9 UTC", "every day except Sunday".
	afterTime = `(?:at|and|or|every|next|until|till|except|before|after|around|for \d+) \S+|in \d\S*|of (?:next|each|every|the month)|WEEKDAY of|` +
		`\d\d?(?:[:.]\d+)? to|\d\d?:\d\d\S*|\d+ (?:min|hour|day|week)\w*|[ap]\.?m|(?:utc|gmt)\S*|[ecmp][sd]?t|[cew]es?t|[bij]st|msk|\w+ time to`
	// beforeTime is the last word of one where the time came last: "every other Monday", "the day before 8 Jan".
	beforeTime = `and|or|every|other|before|after|until|till|except|past|of|the|first|second|third|fourth|last|\d+(?:st|nd|rd|th)|(?:day|week|month)s?`
	// withinTitle is a time of day that would give way to the usual one.
	withinTitle = `(?:.* )?at \d\d?(?::\d\d| ?[ap]\.?m)\S*`
)

// WishIn reads words such as "remind me Friday at 9 to renew the domain". The time can come first, last or on both sides.
func WishIn(text string) (wish Wish) {
	words := strings.Fields(text)
	skip := func(fillers ...string) {
		if len(words) > 0 && slices.Contains(fillers, strings.ToLower(words[0])) {
			words = words[1:]
		}
	}
	refuse := func(pattern string, words []string) {
		if beginning(pattern).MatchString(plainly(words)) {
			wish.when.fault = cmp.Or(wish.when.fault, error(errNoTime))
		}
	}
	if last := len(words) - 1; last > 0 && beginning(`please|thanks`).MatchString(plainly(words[last:])) {
		words = words[:last]
	}
	skip("please", "please,")
	skip("remind")
	skip("me", "us", "to")
	words = wish.when.take(words)
	refuse(afterTime, words)
	skip("to", "that", "about", "of", "-", "–", ":")
	for at := max(len(words)-12, 1); at < len(words); at++ {
		// "Pay the rent for March 3" and "the daily report" are titles once the time is known.
		longer := wish.when
		isAllTime := len(longer.take(words[at:])) == 0
		saysMore := wish.when.isEmpty() || longer.hasClock != wish.when.hasClock || wish.when.day == nil && longer.day != nil
		if isAllTime && saysMore {
			wish.when, words = longer, words[:at]
			refuse(beforeTime, words[at-1:])
		}
	}
	if !wish.when.isEmpty() && !wish.when.hasClock && !wish.when.hasDelay {
		refuse(withinTitle, words)
	}
	wish.title = strings.TrimRight(strings.Join(words, " "), ",")
	return wish
}

// WishOf takes the time and the title apart from each other.
func WishOf(when, title string) (wish Wish) {
	if rest := wish.when.take(strings.Fields(when)); len(rest) > 0 {
		wish.when.fault = wire.Errorf(wire.Invalid, `the time is not understood; write it like "2027-01-08 09:00", "friday 9:00", "in 20 minutes" or "every monday 8:00"`)
	}
	wish.title = wire.Inert(ics.Line(title))
	return wish
}

// grant returns a reminder as a wish leaves it.
func (c *Calendar) grant(wish Wish, item Reminder, now time.Time) (Reminder, error) {
	w, isNew := wish.when, item.Number == 0
	repeat := strings.TrimPrefix(cmp.Or(w.repeat, item.Repeat), once)
	switch item.Title = cmp.Or(ics.Line(c.clean(wish.title)), item.Title); {
	case w.fault != nil:
		return item, w.fault
	case w.isEmpty() && (isNew || wish.title == ""):
		return item, errNoTime
	case w.isEitherHalf && w.partOfDay == "":
		at := w.clock.Face()
		return item, wire.Errorf(wire.Invalid, "at %s can be read two ways; write %s or %s", at.Format("3:04"), at.Format("15:04"), at.Add(12*time.Hour).Format("15:04"))
	case item.Title == "" || utf8.RuneCountInString(wish.title) > ics.MaxTitle:
		return item, wire.Errorf(wire.Invalid, "say what to remind you of, in up to %d characters, like this:\n/remind Friday at 9 to renew the domain", ics.MaxTitle)
	case w.isEmpty():
		return item, nil
	case w.hasDelay && repeat != "":
		return item, wire.Errorf(wire.Invalid, "a reminder that repeats needs a time of day, like this:\n/remind every Monday at 8 to check the backups")
	case w.hasDelay:
		item.Zone, item.Start, item.Repeat = ics.UTC, ics.WallOf(now.Add(w.delay).UTC()), ""
	default:
		item.Start = item.startFor(w, repeat, now)
		item.Zone, item.Repeat = "", repeat
		if item.Start <= ics.WallOf(now) && repeat == "" {
			return item, wire.Errorf(wire.Invalid, "%s is past, for it is now %s; name a later time, or set your zone with /timezone",
				item.Start.Face().Format(timeFormat), now.Format(timeFormat))
		}
	}
	item.Rule, item.Told = ruleOf(item.Repeat, item.Start), item.Start-1
	if item.Repeat != "" {
		item.Told = item.wallAt(now)
	}
	return item, nil
}

// startFor returns the first time that some words and a repeat give it.
func (r Reminder) startFor(w when, repeat string, now time.Time) ics.Wall {
	present := ics.WallOf(now)
	day, clock := present.Midnight(), w.timeOfDay(usualTime)
	if r.Number != 0 {
		next, waits := r.next(now)
		was := ics.WallOf(next)
		clock = w.timeOfDay((was - was.Midnight()) / 60 * 60)
		if w.day == nil && repeat != "" && repeat == r.Repeat {
			return r.Start.Midnight() + clock // the series keeps its days
		} else if w.day == nil && waits {
			day = was.Midnight()
		}
	}
	if day = w.firstDay(day); clock >= ics.Day && day == present.Midnight() && day+clock-ics.Day > present {
		clock -= ics.Day // after midnight, tonight has begun
	}
	isOff := func() bool { return repeat == "weekday" && isWeekend(day) }
	for day+clock <= present && !w.isPinned || isOff() && w.day == nil {
		day = w.firstDay(day + ics.Day)
	}
	return day + clock
}

func isWeekend(day ics.Wall) bool {
	weekday := day.Face().Weekday()
	return weekday == time.Saturday || weekday == time.Sunday
}

// ruleOf returns the RRULE for a repeat. A month's 29th, 30th or 31st is the last day of one that is shorter.
func ruleOf(repeat string, start ics.Wall) string {
	interval, unit, isSeveral := strings.Cut(repeat, " ")
	if !isSeveral {
		interval, unit = "1", repeat
	}
	unit = strings.TrimSuffix(unit, "s")
	rule, ok := map[string]string{"day": "DAILY", "weekday": "DAILY;BYDAY=MO,TU,WE,TH,FR", "week": "WEEKLY", "month": "MONTHLY",
		"year": "YEARLY;BYMONTH=" + strconv.Itoa(int(start.Face().Month()))}[unit]
	if !ok {
		return ""
	} else if day := start.Face().Day(); day > 28 && (unit == "month" || unit == "year") {
		rule += ";BYSETPOS=1;BYMONTHDAY=-1," + strconv.Itoa(day)
	}
	return "FREQ=" + rule + ";INTERVAL=" + interval
}
