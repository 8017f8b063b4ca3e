package chat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"aromba/manifests"
	"aromba/worker/charts"
)

const (
	usualPeriod = 24 * time.Hour
	usualMetric = "disk"
	// shownNames keeps a list of metrics or subjects within a message.
	shownNames = 40
)

func (e exchange) chart(words []string) (string, error) {
	metrics := e.Watchers.History.Metrics()
	names := slices.Sorted(maps.Keys(metrics))
	if len(names) == 0 {
		return "Nothing has been measured yet. The watchers begin a minute after Aromba starts, or with /check.", nil
	} else if len(words) == 0 {
		// A tap on "/chart disk 7d" in Telegram sends only this.
		name := names[max(0, slices.Index(names, usualMetric))]
		drawn, err := e.chart([]string{name})
		return fmt.Sprintf("%s\n\nThese have a history:\n%s\n\nName one, and if you like a time and which of its lines:\n/chart %s 7d", drawn, some(names), name), err
	}
	name, words := metricIn(names, words)
	if name == "" {
		return "", fmt.Errorf("nothing named %.40q has been measured; these have a history:\n%s", words[0], some(names))
	}
	subjects, period := metrics[name], usualPeriod
	for ; len(words) > 0; words = words[1:] {
		if two, ok := readLength(strings.Join(words[:min(2, len(words))], " ")); ok && len(words) > 1 {
			period, words = two, words[1:]
		} else if one, ok := readLength(words[0]); ok {
			period = one
		} else if subjects = matching(subjects, words[0]); len(subjects) == 0 {
			return "", fmt.Errorf("%.40q is neither a time, such as 12h or 7d, nor one of these:\n%s", words[0], some(metrics[name]))
		}
	}
	chart, err := e.Watchers.History.Chart(e.ctx, name, subjects, min(period, charts.Longest))
	if chart.Empty() {
		return fmt.Sprintf("Nothing was measured in that time. Try a longer one:\n/chart %s 1y", name), err
	}
	return e.draw(chart), err
}

// metricIn finds the word that names a metric, wherever it stands, and returns the others.
func metricIn(names, words []string) (name string, rest []string) {
	for at, word := range words {
		word = cmp.Or(otherNames[strings.ToLower(word)], word)
		if found := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) }); found >= 0 {
			return names[found], slices.Delete(slices.Clone(words), at, at+1)
		}
	}
	return "", words
}

var otherNames = map[string]string{"ram": "memory", "mem": "memory", "disks": "disk", "space": "disk"}

// matching returns the subject that is a word, or else those that hold it.
func matching(subjects []string, word string) []string {
	if slices.Contains(subjects, word) {
		return []string{word}
	}
	return slices.DeleteFunc(slices.Clone(subjects), func(subject string) bool {
		return !strings.Contains(strings.ToLower(subject), strings.ToLower(word))
	})
}

func some(names []string) string {
	text := strings.Join(names[:min(len(names), shownNames)], ", ")
	if len(names) > shownNames {
		text += fmt.Sprintf(" and %d more", len(names)-shownNames)
	}
	return text
}

// draw returns a chart as text, and gives the reply its picture if that can be shown.
func (e exchange) draw(chart charts.Chart) string {
	if !e.message.Pictures {
		return chart.Sparklines()
	}
	e.reply.Picture = chart.Picture()
	return chart.Summary()
}

// readLength reads a time of a minute or more.
func readLength(text string) (time.Duration, bool) {
	length, ok := manifests.LengthOfTime(text)
	return length, ok && length >= time.Minute
}
