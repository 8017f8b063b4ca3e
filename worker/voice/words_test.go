package voice

import "testing"

func TestWords(t *testing.T) {
	for printed, want := range map[string]any{
		"\n How full is\n the disk?\n":       "How full is the disk?",
		" Restart it (not the shop) [MUSIC]": "Restart it (not the shop)",
		" (wind blowing)\n (coughs)":         errNoWords,
		" (coughs) 2468":                     errPIN,
		"My PIN is (2468)":                   errPIN,
		"Is 8080 open?":                      "Is 8080 open?",
		"می\u200cخواهم":                      "می\u200cخواهم",
		"The key is [redacted] [MUSIC]":      "The key is [redacted]",
		"123":                                "123",
		"Wie voll\x1b\u202e ist sie?\xff":    "Wie voll ist sie?",
		"":                                   errNoWords,
		" [BLANK_AUDIO]\n ...":               errNoWords,
		" 2468.":                             errPIN,
		"246,810":                            errPIN,
		"2-4-6-8":                            errPIN,
		"My PIN is two, four, 6, eight.":     errPIN,
	} {
		if got, err := wordsOf(printed); got != want && err != want {
			t.Errorf("%q gave %q and %v, want %v", printed, got, err, want)
		}
	}
}
