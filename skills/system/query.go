package main

import (
	"strconv"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
	"aromba/skills/internal/when"
)

type logsInput struct {
	Source   string `json:"source,omitempty" help:"Unit, container or path"`
	Since    string `json:"since,omitempty" help:"1h, today, 14:30"`
	Until    string `json:"until,omitempty"`
	Contains string `json:"contains,omitempty"`
	Errors   bool   `json:"errors,omitempty"`
	Lines    int    `json:"lines,omitempty"`
}

// A query says which lines of a log are wanted.
type query struct {
	when.Range
	contains string
	errors   bool
	budget   budget
}

const usualLogLines = 20

func (input logsInput) query(now time.Time) (query, error) {
	times, err := when.Between(input.Since, input.Until, now)
	return query{times, input.Contains, input.Errors, budgetFor(input.Lines, usualLogLines)}, err
}

// parseLogWords picks times, "errors" and "50 lines" out of what follows /logs, in any order,
// and returns the other words.
func parseLogWords(words []string, now time.Time) (input logsInput, others []string, err error) {
	input.Since, input.Until, words, err = when.Pick(words, now)
	for len(words) > 0 {
		switch lines, notNumber := strconv.Atoi(words[0]); {
		case notNumber == nil && len(words) > 1 && strings.EqualFold(words[1], "lines"):
			input.Lines, words = lines, words[2:]
		case strings.EqualFold(words[0], "errors"):
			input.Errors, words = true, words[1:]
		default:
			others, words = append(others, words[0]), words[1:]
		}
	}
	return input, others, err
}

// filter leaves out the times, which journalctl and Docker apply faster themselves.
func (q query) filter() sdk.Filter {
	filter := sdk.Filter{Contains: q.contains}
	if q.errors {
		filter.Pattern = phrase.Trouble
	}
	return filter
}

// timeFlags gives --since and --until as seconds after prefix, which no time zone can shift.
func (q query) timeFlags(prefix string) (flags []string) {
	if !q.Since.IsZero() {
		flags = append(flags, "--since", prefix+strconv.FormatInt(max(q.Since.Unix(), 0), 10))
	}
	if !q.Until.IsZero() {
		flags = append(flags, "--until", prefix+strconv.FormatInt(max(q.Until.Unix(), 0), 10))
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
		text += " with " + strconv.Quote(phrase.Cut(q.contains, 80))
	}
	return text + q.Range.String()
}
