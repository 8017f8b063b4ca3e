package main

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/when"
)

const day = 24 * time.Hour

// mostLogEntries bounds what is taken from one journal or file.
const mostLogEntries = 2000

// An entry is a log's line that fitted a pattern, with the pattern's groups from 1 on.
type entry struct {
	time   time.Time
	groups []string
}

// entries are the newest that fitted, oldest first.
type entries struct {
	all []entry
	// more is set if older ones were left out.
	more bool
}

// journalPattern fits a whole message of a program's. The further lines of a message are indented,
// so none of them can pass for one.
func journalPattern(program, message string) *regexp.Regexp {
	return regexp.MustCompile(`^(\d+\.\d+) ` + program + `\[\d+\]: ` + message)
}

// journalEntries takes a [journalPattern], and journalctl's own matches.
func journalEntries(server *sdk.Server, times when.Range, pattern *regexp.Regexp, matches ...string) (entries, error) {
	command := slices.Concat([]string{"journalctl", "-r", "-o", "short-unix", "--no-hostname"}, query{Range: times}.timeFlags("@"), matches)
	output, err := run(server, sdk.Filter{Pattern: pattern.String(), Head: mostLogEntries}, command...)
	found := entries{more: output.More || output.Partial}
	found.take(output.Text, pattern, times, parseSeconds)
	return found, err
}

func parseSeconds(text string) time.Time {
	whole, fraction, _ := strings.Cut(text, ".")
	seconds, _ := strconv.ParseInt(whole, 10, 64)
	micros, _ := strconv.ParseInt(fraction, 10, 64)
	return time.Unix(seconds, micros*1000)
}

// fileEntries reads a log and those of its rotated files that reach into the time. The pattern's
// first group is a line's time. With no such log, the error is [sdk.ErrMissing].
func fileEntries(server *sdk.Server, times when.Range, pattern *regexp.Regexp, log string) (found entries, err error) {
	files, err := volumesOf(server, log, times)
	for _, file := range files {
		lines, unreadable := server.Read(file, sdk.Filter{Since: times.Since, Until: times.Until, Pattern: pattern.String(), Tail: mostLogEntries})
		err = errors.Join(err, unreadable)
		found.more = found.more || lines.More || lines.Partial
		found.take(lines.Text, pattern, times, func(text string) time.Time { return parseStamp(text, server.MachineNow()) })
	}
	return found, err
}

func volumesOf(server *sdk.Server, log string, times when.Range) (files []string, err error) {
	listing, err := server.List(path.Dir(log))
	exists := false
	for _, file := range listing.Entries {
		if unrotated(file.Name) == path.Base(log) {
			exists = true
			if file.Bytes > 0 && !file.Modified.Before(times.Since) {
				files = append(files, path.Join(path.Dir(log), file.Name))
			}
		}
	}
	if err == nil && !exists {
		err = sdk.Errorf(sdk.ErrMissing, "there is no %s", log)
	}
	return files, err
}

// parseStamp reads a time as rsyslog, dpkg and apt write it. It is zero if it is in no such form.
func parseStamp(text string, now time.Time) time.Time {
	for _, layout := range []string{time.RFC3339, time.DateTime} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at
		}
	}
	for _, year := range []int{now.Year(), now.Year() - 1} {
		if at, err := time.ParseInLocation("2006 "+time.Stamp, strconv.Itoa(year)+" "+text, now.Location()); err == nil && at.Sub(now) < day {
			return at
		}
	}
	return time.Time{}
}

func (e *entries) take(text string, pattern *regexp.Regexp, times when.Range, timeOf func(string) time.Time) {
	for _, line := range splitLines(text) {
		if groups := pattern.FindStringSubmatch(line); groups != nil {
			if at := timeOf(groups[1]); within(times, at) {
				e.all = append(e.all, entry{at, groups[1:]})
			}
		}
	}
	slices.SortStableFunc(e.all, func(a, b entry) int { return a.time.Compare(b.time) })
}

func within(times when.Range, at time.Time) bool {
	return !at.IsZero() && !at.Before(times.Since) && (times.Until.IsZero() || at.Before(times.Until))
}

// sinceLast is the time that a watcher has not looked at yet. It reaches back a day at most, and
// stays in the past when the clock has been set back.
func sinceLast(looked, now time.Time) when.Range {
	return when.Range{Since: now.Add(-min(max(now.Sub(looked), 0), day))}
}
