package manifests

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// MaxSize is the size of the largest manifest, and of any other file that a person writes for Aromba.
const MaxSize = 64 << 10

// Text returns such a file as [Tidy] does, and takes a carriage return alone for a line's end too.
// It refuses one that is too large, or is not text.
func Text(content []byte) (string, error) {
	text, err := TextWithReturns(content)
	return strings.ReplaceAll(text, "\r", "\n"), err
}

// TextWithReturns is Text for a script or a secret, in which a carriage return alone is a character like any other.
func TextWithReturns(content []byte) (string, error) {
	text := string(content)
	if len(text) > MaxSize {
		return "", fmt.Errorf("it is over the limit of %d KiB; shorten it", MaxSize>>10)
	} else if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return "", errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	return Tidy(text), nil
}

// Tidy undoes what editors on Windows add, even twice: a byte order mark, and a carriage return
// at the end of each line. Every line keeps its number.
func Tidy[Saved string | []byte](text Saved) Saved {
	var tidied []byte
	for line := range strings.Lines(strings.TrimLeft(string(text), "\ufeff")) {
		if before, isEnded := strings.CutSuffix(line, "\n"); isEnded {
			tidied = append(tidied, strings.TrimRight(before, "\r")...)
			line = "\n"
		}
		tidied = append(tidied, line...)
	}
	return Saved(tidied)
}

// CurlyQuotes are what word processors and phones make of an opening quote. No shell takes them for one.
const CurlyQuotes = "“”„‘’«"

// IsLine reports whether text can be shown to the owner without moving or hiding other text.
func IsLine(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	})
}

// printable escapes text from a manifest that could move or hide other text.
func printable(text string) string {
	if IsLine(text) {
		return text
	}
	return strconv.Quote(text)
}

// LazyPattern spares every program's start the compiling of patterns that few will use.
func LazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
