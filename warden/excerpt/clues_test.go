package excerpt

import (
	"bytes"
	"testing"

	"aromba/internal/testbed"
)

func TestCluesAreWholeWords(t *testing.T) {
	for pattern, want := range map[string]string{
		`(?i)fail|fatal|panic`: "fail fatal panic",
		`fa(?:il|t.l)`:         "fa",
		`fa.(?:ils|tal)`:       "ils tal",
	} {
		matcher, err := newMatcher("", pattern)
		testbed.Must(t, err)
		if clues := string(bytes.Join(matcher.clues, []byte(" "))); clues != want {
			t.Errorf("%s has the clues %q, and not %q", pattern, clues, want)
		}
	}
}
