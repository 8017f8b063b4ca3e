package voice

import (
	"regexp"
	"testing"

	"aromba/manifests"
)

func FuzzATranscriptIsOneLineAndNoPIN(f *testing.F) {
	f.Add(" [BLANK_AUDIO] How full\nis the (wind) disk?")
	f.Add("2-4-6-8.")
	pin := regexp.MustCompile(`^\d{4,6}$`)
	f.Fuzz(func(t *testing.T, printed string) {
		if text, err := wordsOf(printed); err == nil && (text == "" || !manifests.IsLine(text) || pin.MatchString(text)) {
			t.Errorf("it heard %q", text)
		}
	})
}
