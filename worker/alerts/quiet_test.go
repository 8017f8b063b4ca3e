package alerts

import "testing"

func FuzzQuietHoursReadBack(f *testing.F) {
	for _, seed := range []string{"23:00-07:00", "hours from 11 pm to 7.30am", "22 24", "off"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quiet, err := ParseQuiet(text)
		if again, _ := ParseQuiet(quiet.String()); err == nil && again != quiet {
			t.Errorf("%q is %v, which is read as %v", text, quiet, again)
		}
	})
}
