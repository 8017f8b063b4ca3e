package main

import (
	"fmt"
	"strings"

	"aromba/skills/internal/phrase"
)

func shortName(name string) string { return phrase.Short(name, 60) }

// shownPath makes one short line of any path.
func shownPath(path string) string { return phrase.Short(path, longestLine) }

// someOf names the first few, as in "a, b, c, d, e and 12 more".
func someOf(names []string) string {
	const most = 5
	var shown []string
	for _, name := range first(names, most) {
		shown = append(shown, shortName(name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}

// roughly keeps the first digit of a number, so that a text changes seldom as it grows.
func roughly(number int64) int64 {
	if number < 10 {
		return number
	}
	return roughly(number/10) * 10
}

const dayAndTime = "2 Jan at 15:04"
