package voice

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/worker/wording"
)

var errPIN = wire.Errorf(wire.Refused, "that could be a PIN, so it went no further; a PIN or code goes only where a card asks for it")

// wordsOf puts what whisper printed on one line, without its remarks, such as [BLANK_AUDIO]. One like
// (wind blowing) cannot be told from a speaker's aside, so it stays, but is no speech by itself.
func wordsOf(printed string) (string, error) {
	printed = regexp.MustCompile(`\[[^\]]*\]`).ReplaceAllStringFunc(strings.ToValidUTF8(printed, ""), func(remark string) string {
		if remark == redact.Mark {
			return remark // the Warden's, in place of a secret
		}
		return " "
	})
	isGap := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) && !unicode.Is(unicode.Join_Control, r) }
	text := strings.Join(strings.FieldsFunc(printed, isGap), " ")
	spoken := regexp.MustCompile(`\([^)]*\)`).ReplaceAllString(text, " ")
	switch words := wording.Words(spoken); {
	case len(words) == 0:
		return "", errNoWords
	case couldBePIN(words), couldBePIN(wording.Words(text)):
		return "", errPIN
	}
	return text, nil
}

// couldBePIN holds back what the relay would if it were typed. Whisper writes digits in many ways:
// "2468", "2,468", "2-4-6-8" or "two four six eight".
func couldBePIN(words []string) bool {
	digits := 0
	for _, word := range words {
		switch {
		case strings.TrimFunc(word, unicode.IsDigit) == "":
			digits += len([]rune(word))
		case slices.Contains(strings.Fields("zero oh one two three four five six seven eight nine"), word):
			digits++
		case !slices.Contains(strings.Fields("my the pin code is"), word):
			return false
		}
	}
	return digits >= 4 && digits <= 6
}
