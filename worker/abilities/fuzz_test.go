package abilities

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAPageBecomesBoundedText(f *testing.F) {
	f.Add("<title>x</title><p>a &amp; b<pre>c\nd</pre><table><td>\xff<script>e", "c")
	f.Fuzz(func(t *testing.T, page, wanted string) {
		if shown := passage(pageText(page), wanted); len(shown) > maxPassage+100 || !utf8.ValidString(shown) {
			t.Errorf("the model is shown %q", shown)
		}
		if text := pageText("<script>" + wanted); text != "" && !strings.Contains(wanted, "</") {
			t.Errorf("a script is shown as %q", text)
		}
	})
}
