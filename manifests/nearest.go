package manifests

import (
	"cmp"
	"slices"
)

// Nearest returns the choice, of one or more, whose name is most like a word, and whether the word could be a slip for it.
func Nearest[Choice any](word string, choices []Choice, name func(Choice) string) (nearest Choice, isSlip bool) {
	nearest = slices.MinFunc(choices, func(a, b Choice) int { return cmp.Compare(editDistance(word, name(a)), editDistance(word, name(b))) })
	return nearest, editDistance(word, name(nearest)) <= min(2, len(word)/2)
}
