package abilities

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxSchedule = 100

var (
	cronFields = regexp.MustCompile(`^[\d*][\d*,/-]* [\d*][\d*,/-]* [\d*][\d*,/-]* \S+ \S+$`)
	interval   = regexp.MustCompile(`^(?:every|each) (\d+) ?(minute|min|hour|h)s?$`)
	// A token is an ordinal, a time of day, or a word.
	token      = regexp.MustCompile(`(\d+)(?:st|nd|rd|th)\b|(\d+)(?:[:.h](\d\d))?(?: ?([ap])\.?m\b\.?)?|[^\s,.&\d]+`)
	partsOfDay = regexp.MustCompile(`(\d) (?:o'clock )?(?:in the|at) (morning|afternoon|evening|night)\b`)
	synonyms   = strings.NewReplacer("’", "'", "once a ", "every ", "once an ", "every ", "noon", "12pm", "afternoon", "afternoon", "midday", "12pm", "midnight", "12am",
		"first of", "1st of", "first day", "1st", "everyday", "daily", "–", "-")
	fillers = strings.Fields("every each on at the of and o'clock")
)

// cronLine reads a schedule in the owner's words. An hour with nothing beside it is on the 24-hour
// clock, and with no time it is midnight: the card spells both out. Whatever else could be meant in two
// ways is an error.
func cronLine(words string) (line string, err error) {
	if len(words) > maxSchedule {
		return "", fmt.Errorf("the schedule is over %d bytes; say it like \"every Sunday at 3\"", maxSchedule)
	}
	text := strings.TrimPrefix(strings.ToLower(strings.Join(strings.Fields(words), " ")), "@")
	if cronFields.MatchString(text) {
		return text, nil
	}
	switch text = strings.TrimSuffix(synonyms.Replace(text), "."); text {
	case "hourly", "every hour", "each hour":
		return "0 * * * *", nil
	case "weekly", "monthly":
		return text, nil
	}
	if parts := interval.FindStringSubmatch(text); parts != nil {
		line, err = intervalLine(parts[1], parts[2])
	} else {
		line, err = calendarLine(text)
	}
	if err != nil {
		return "", fmt.Errorf(`the schedule %q is not clear: %w. Ask the owner, and give it like "every Sunday at 3", "daily at 4:30pm", "weekdays at 9", "the 1st of each month" or "every 6 hours"`, words, err)
	}
	return line, nil
}

func intervalLine(count, unit string) (string, error) {
	whole, format := 60, "*/%d * * * *"
	if unit[0] == 'h' {
		whole, format = 24, "0 */%d * * *"
	}
	switch every, _ := strconv.Atoi(count); {
	case every == 60 && whole == 60, every == 1 && whole == 24:
		return "0 * * * *", nil
	case every == 24 && whole == 24:
		return "daily", nil
	case every < 2 || whole%every != 0:
		return "", errors.New("the gap must be over a minute, and divide an hour or a day evenly")
	default:
		return fmt.Sprintf(format, every), nil
	}
}

// A calendar collects the days and times that a schedule names.
type calendar struct {
	weekdays, dates, hours []string
	minute                 string
	daily, weekly, monthly bool
	// part is the part of the day that was named, if any.
	part string
	// Of the times, one is before six, one could be in either half of the day, and one says in which.
	early, bare, halved bool
}

var partOfDay = regexp.MustCompile(`\b(morning|afternoon|evening|night)(?:s|ly)?\b`)

func calendarLine(text string) (string, error) {
	var c calendar
	if parts := partOfDay.FindAllStringSubmatch(text, -1); len(parts) > 1 {
		return "", errors.New("it names two parts of the day")
	} else if parts != nil {
		c.part = parts[0][1]
		text = partOfDay.ReplaceAllString(partsOfDay.ReplaceAllString(text, "$1"), "day")
	}
	for _, joiner := range []string{" to ", " through ", " - "} {
		text = strings.ReplaceAll(text, joiner, "-")
	}
	for _, parts := range token.FindAllStringSubmatch(text, -1) {
		var err error
		switch {
		case parts[1] != "":
			err = c.addDate(parts[1])
		case parts[2] != "":
			err = c.addTime(parts[2], cmp.Or(parts[3], "0"), parts[4])
		default:
			err = c.addWord(parts[0])
		}
		if err != nil {
			return "", err
		}
	}
	return c.line(text)
}

var countedDays = regexp.MustCompile(`(?:every|each) \d+(?:(?:nd|rd|th) day| ?(?:day|week|mon|tue|wed|thu|fri|sat|sun))`)

func (c *calendar) line(text string) (string, error) {
	switch {
	case countedDays.MatchString(text), len(c.dates) > 0 && (len(c.weekdays) > 0 || !c.monthly):
		return "", errors.New("a schedule goes by days of the week or dates of the month, and cannot count days or weeks")
	case c.monthly && len(c.dates) == 0:
		return "", errors.New("it names no date of the month")
	case len(c.weekdays) == 0 && (c.weekly || !c.daily && !c.monthly):
		return "", errors.New("it does not say on which days")
	case c.part != "" && len(c.hours) == 0:
		return "", fmt.Errorf("it does not say when in the %s", c.part)
	case c.part == "night" && c.early && len(c.weekdays)+len(c.dates) > 0:
		return "", errors.New("after midnight, it does not say which day is meant")
	case c.bare && c.halved:
		return "", errors.New("one time has am or pm, and another has not")
	}
	list := func(items []string, none string) string { return cmp.Or(strings.Join(items, ","), none) }
	return strings.Join([]string{cmp.Or(c.minute, "0"), list(c.hours, "0"), list(c.dates, "*"), "*", list(c.weekdays, "*")}, " "), nil
}

func (c *calendar) addDate(digits string) error {
	date, _ := strconv.Atoi(digits)
	if date < 1 || date > 28 {
		return errors.New("only the 1st to the 28th come in every month")
	}
	c.dates = append(c.dates, strconv.Itoa(date))
	return nil
}

func (c *calendar) addTime(hours, minutes, half string) error {
	hour, _ := strconv.Atoi(hours)
	minute, _ := strconv.Atoi(minutes)
	if half == "" && hour >= 1 && hour <= 12 && c.part != "" {
		half = "p"
		if c.part == "morning" || c.part == "night" && (hour < 6 || hour == 12) {
			half = "a"
		}
	}
	switch {
	case hour > 23 || minute > 59 || half != "" && (hour < 1 || hour > 12):
		return errors.New("that is no time of day")
	case c.minute != "" && c.minute != strconv.Itoa(minute):
		return errors.New("several times must be at the same minute of their hours")
	case half == "a":
		hour %= 12
	case half == "p":
		hour = hour%12 + 12
	}
	c.early = c.early || hour < 6
	c.bare = c.bare || half == "" && hour <= 12
	c.halved = c.halved || half != ""
	c.hours = append(c.hours, strconv.Itoa(hour))
	c.minute = strconv.Itoa(minute)
	return nil
}

func (c *calendar) addWord(word string) error {
	first, last, isRange := strings.Cut(word, "-")
	switch singular := strings.TrimSuffix(word, "s"); {
	case slices.Contains(fillers, word):
	case word == "daily" || singular == "day":
		c.daily = true
	case word == "weekly" || singular == "week":
		c.weekly = true
	case word == "monthly" || singular == "month":
		c.monthly = true
	case singular == "weekday" || singular == "workday":
		c.weekdays = append(c.weekdays, "mon-fri")
	case singular == "weekend":
		c.weekdays = append(c.weekdays, "sat", "sun")
	case weekday(first) < 0 || isRange && weekday(last) < 0:
		return fmt.Errorf("%q is not a day or a time", word)
	default:
		if !isRange {
			last = first
		}
		for day := weekday(first); ; day = (day + 1) % 7 {
			c.weekdays = append(c.weekdays, strings.ToLower(day.String()[:3]))
			if day == weekday(last) {
				break
			}
		}
	}
	return nil
}

// weekday returns the day that a word names or begins, or -1.
func weekday(word string) time.Weekday {
	for day := range time.Weekday(7) {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(day.String())+"s", word) {
			return day
		}
	}
	return -1
}
