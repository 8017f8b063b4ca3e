package redact

import (
	"slices"
	"strings"
	"testing"
)

func TestAnUnfinishedTextShowsNoPartOfASecret(t *testing.T) {
	const own = "our own quince-jelly"
	r := New(own)
	for _, example := range slices.Concat(anywhere, files, []string{"it is «" + own + "» again", "«R64»\n«R20»\n-----END PRI¦VATE KEY-----"}) {
		text, _, _ := split("Look at this:\n" + example + "\n")
		whole, _ := r.String(text)
		for end := range len(text) {
			if shown := r.Unfinished(text[:end]); !strings.HasPrefix(whole, shown) {
				t.Errorf("%q shows as %q", text[:end], shown)
				break
			}
		}
	}
	for text, want := range map[string]string{"The disk is fu": "The disk is", "磁盘已满"[:11]: "磁盘已", "one": ""} {
		if shown := r.Unfinished(text); shown != want {
			t.Errorf("%q shows as %q", text, shown)
		}
	}
}
