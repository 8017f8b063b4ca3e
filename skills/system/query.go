package main

import (
	"strconv"
	"strings"
	"time"

	"aromba/sdk"
)

type logsInput struct {
	Source   string `json:"source,omitempty" help:"Unit, container or path; omit for the whole system"`
	Since    string `json:"since,omitempty" help:"1h, yesterday, 14:30 or RFC 3339"`
	Until    string `json:"until,omitempty"`
	Contains string `json:"contains,omitempty"`
	Errors   bool   `json:"errors,omitempty" help:"Only errors and warnings"`
	Lines    int    `json:"lines,omitempty"`
}

// A query says which lines of a log are wanted.
type query struct {
	now, since, until time.Time
	contains          string
	errors            bool
	budget            budget
}

const usualLogLines = 20

// troubleWords finds errors in logs that have no levels. That includes a service's journal, where
// all that it prints has the same priority. The last part is a 5xx status in an access log.
const troubleWords = `(?i)error|warn|fail|fatal|panic|crit|emerg|exception|traceback|denied|refused|killed|timed out|" 5\d\d `

func (input logsInput) query(now time.Time) (q query, err error) {
	q = query{now: now, contains: input.Contains, errors: input.Errors, budget: budgetFor(input.Lines, usualLogLines)}
	if q.since, err = timeOf(input.Since, now); err != nil {
		return q, err
	}
	if q.until, err = timeOf(input.Until, now); err != nil {
		return q, err
	}
	switch {
	case q.since.After(now):
		return q, sdk.Errorf(sdk.ErrInvalid, "%s is in the future; on the server it is now %s", input.Since, now.Format("2006-01-02 15:04 -07:00"))
	case !q.until.IsZero() && !q.until.After(q.since):
		return q, sdk.Errorf(sdk.ErrInvalid, "there is no time from %s until %s; give both a date and a time of day", clockOrDate(q.since, now), clockOrDate(q.until, now))
	}
	return q, nil
}

func timeOf(text string, now time.Time) (time.Time, error) {
	found, ok, err := parseMoment(text, now)
	if ok || err != nil || text == "" {
		return found.Time, err
	}
	if _, err := strconv.Atoi(text); err == nil {
		return time.Time{}, sdk.Errorf(sdk.ErrInvalid, "%s has no unit; write %[1]s min, %[1]sh or %[1]s days", text)
	}
	return time.Time{}, sdk.Errorf(sdk.ErrInvalid, "%q is not a time; write it like 1h, yesterday, 14:30 or %s", text, now.Format(time.DateOnly))
}

// parseLogWords picks times, "errors" and "50 lines" out of what follows /logs, in any order,
// and returns the other words.
func parseLogWords(words []string, now time.Time) (input logsInput, others []string, err error) {
	for len(words) > 0 {
		word, skip, bound := strings.ToLower(words[0]), 0, &input.Since
		switch word {
		case "since", "from", "after":
			skip = 1
		case "until", "to", "before":
			skip, bound = 1, &input.Until
		}
		found, length, err := leadingMoment(words[skip:], now)
		if err != nil {
			return input, nil, err
		}
		lines, notNumber := strconv.Atoi(word)
		switch {
		case length > 0 && *bound == "":
			*bound = strings.Join(words[skip:skip+length], " ")
			// "yesterday" alone means that day, unlike "since yesterday".
			if end := found.Add(day); found.wholeDay && skip == 0 && input.Until == "" && end.Before(now) {
				input.Until = end.Format(time.RFC3339)
			}
			words = words[skip+length:]
		case notNumber == nil && len(words) > 1 && strings.EqualFold(words[1], "lines"):
			input.Lines, words = lines, words[2:]
		case word == "errors":
			input.Errors, words = true, words[1:]
		default:
			others, words = append(others, words[0]), words[1:]
		}
	}
	return input, others, nil
}

// leadingMoment finds the longest time that words start with, such as "yesterday at 3 pm".
func leadingMoment(words []string, now time.Time) (found moment, length int, err error) {
	for length = min(len(words), 4); length > 0; length-- {
		if found, ok, err := parseMoment(strings.Join(words[:length], " "), now); ok || err != nil {
			return found, length, err
		}
	}
	return moment{}, 0, nil
}

// filter leaves out the times, which journalctl and Docker apply faster themselves.
func (q query) filter() sdk.Filter {
	filter := sdk.Filter{Contains: q.contains}
	if q.errors {
		filter.Pattern = troubleWords
	}
	return filter
}

// timeFlags gives --since and --until as seconds after prefix, which no time zone can shift.
func (q query) timeFlags(prefix string) (flags []string) {
	if !q.since.IsZero() {
		flags = append(flags, "--since", prefix+strconv.FormatInt(max(q.since.Unix(), 0), 10))
	}
	if !q.until.IsZero() {
		flags = append(flags, "--until", prefix+strconv.FormatInt(max(q.until.Unix(), 0), 10))
	}
	return flags
}

// String says how the query was understood, as in "errors with "php" since 14:30".
func (q query) String() string {
	text := "lines"
	if q.errors {
		text = "errors"
	}
	if q.contains != "" {
		text += " with " + strconv.Quote(cut(q.contains, 80))
	}
	if !q.since.IsZero() {
		text += " since " + clockOrDate(q.since, q.now)
	}
	if !q.until.IsZero() {
		text += " until " + clockOrDate(q.until, q.now)
	}
	return text
}
