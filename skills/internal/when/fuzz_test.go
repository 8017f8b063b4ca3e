package when

import (
	"strings"
	"testing"
)

func FuzzPick(f *testing.F) {
	for _, seed := range []string{"nginx since yesterday at 3 pm until 1h30m 502", "2027-01-01 x", "from 2027-01-02T07:30:00Z to now", "01/02/2027"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		since, until, others, err := Pick(strings.Fields(text), morning)
		if err != nil {
			return
		}
		for _, picked := range []string{since, until} {
			if _, err := timeOf(picked, morning); err != nil {
				t.Errorf("%q was picked for a time: %v", picked, err)
			}
		}
		if since+until == "" && len(others) != len(strings.Fields(text)) {
			t.Errorf("only %q are left", others)
		}
		if r, err := Between(since, until, morning); err == nil && (r.Since.After(morning) || !r.Until.IsZero() && !r.Until.After(r.Since)) {
			t.Errorf("it is%v", r)
		}
	})
}
