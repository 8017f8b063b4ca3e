package calendar

import (
	"cmp"
	"slices"
	"strings"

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
