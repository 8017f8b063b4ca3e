package manifests

import (
	"cmp"
	"slices"
)

// Nearest returns the choice, of one or more, whose name is most like a word, and whether the word could be a slip for it.
func Nearest[Choice any](word string, choices []Choice, name func(Choice) string) (nearest Choice, isSlip bool) {
	distance := func(choice Choice) int { return editDistance(word, name(choice)) }
	nearest = slices.MinFunc(choices, func(a, b Choice) int { return cmp.Compare(distance(a), distance(b)) })
	return nearest, distance(nearest) <= min(2, len(word)/2)
}

// editDistance counts the bytes to add, drop or change to make one word of the other.
func editDistance(from, to string) int {
	row := make([]int, len(to)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(from) {
		diagonal := row[0]
		row[0]++
		for j := range len(to) {
			if from[i] != to[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(to)]
}
