package chat

import (
	"slices"
	"strings"
	"testing"
)

func FuzzWordsInQuotesStayTheSame(f *testing.F) {
	f.Add(`/show "/srv/my shop" “a b” c`)
	f.Fuzz(func(t *testing.T, message string) {
		words := split(message)
		if again := split(`"` + strings.Join(words, `" "`) + `"`); words[0] != message && !slices.Equal(again, words) {
			t.Errorf("%q became %q", words, again)
		}
	})
}
