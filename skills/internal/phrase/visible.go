package phrase

import (
	"strconv"
	"strings"
	"unicode"
)

// isControl includes the characters that break a line or turn its text around.
func isControl(r rune) bool {
	return r != '\t' && unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Visible drops a terminal's colours and spells out any other control character. Anyone who can
// reach a server can write in its logs, and must not be able to redraw the owner's screen.
func Visible(line string) string {
	if !strings.ContainsFunc(line, isControl) {
		return line
	}
	var shown strings.Builder
	colourEnd := 0
	for at, r := range line {
		if parameters, ok := strings.CutPrefix(line[at:], "\x1b["); ok {
			if rest, ok := strings.CutPrefix(strings.TrimLeft(parameters, "0123456789;"), "m"); ok {
				colourEnd = len(line) - len(rest)
			}
		}
		switch {
		case at < colourEnd:
		case isControl(r):
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// Short makes one line of a stranger's text, of about most bytes.
func Short(text string, most int) string { return Cut(Visible(text), most) }
