// Package wording takes text apart and shortens it, the same way throughout the Worker.
package wording

import (
	"strings"
	"unicode"
)

// AskForLess ends an answer that has been cut.
const AskForLess = "\n[cut here: ask for less]"

// Words returns a text's runs of letters and digits, in lower case.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Cut keeps at most so many bytes of a text, and no part of a character. If it has cut, mark follows them.
func Cut(text string, most int, mark string) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + mark
}
