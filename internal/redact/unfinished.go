package redact

import (
	"regexp"
	"strings"
	"unicode"
)

// openElement ends a line inside what may be <password>.
var openElement = regexp.MustCompile(`<\w[^<>]*>[^<]*$`)

// Unfinished is [Redactor.String] for a text that is still being written. It leaves out the end,
// where a secret may have begun that cannot be recognized yet.
func (r *Redactor) Unfinished(text string) (clean string) {
	text = strings.TrimRightFunc(text, continuesWord)
	for _, exact := range r.exact {
		for length := min(len(exact.sought)-1, len(text)); length > 0; length-- {
			if strings.HasSuffix(text, exact.sought[:length]) {
				text = strings.TrimRightFunc(text[:len(text)-length], continuesWord)
				break
			}
		}
	}
	line := lineStart(text, len(text))
	if open := openElement.FindStringIndex(text[line:]); open != nil {
		text = strings.TrimRightFunc(text[:line+open[0]], continuesWord)
	}
	// Lone words may be lines of a private key whose border is yet to come.
	if above := waiting(text[:lineStart(text, len(text))], 0); above < lineStart(text, len(text)) {
		text = text[:above]
	}
	clean, _ = r.String(text)
	// A mark at the end may turn out to begin later.
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(clean), Mark))
}

// continuesWord is false in the scripts that are written without spaces, or nothing of them would show.
func continuesWord(r rune) bool {
	return r != ' ' && r != '\n' && r != '\t' && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
