package manifests

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// MaxSize is the size of the largest manifest, and of any other file that a person writes for Aromba.
const MaxSize = 64 << 10

// Text returns such a file as [Tidy] does. It refuses one that is too large, or is not text.
func Text(content []byte) (string, error) {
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
			tidied, line = append(tidied, strings.TrimRight(before, "\r")...), "\n"
		}
		tidied = append(tidied, line...)
	}
	return Saved(tidied)
}

// CurlyQuotes are what word processors and phones make of an opening quote. No shell takes them for one.
const CurlyQuotes = "“”„‘’«"
