package wire

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Words that more than one process reads from the owner, or writes for them.

// TimeOfDay reads one as people type it: 7, 07:30, 7.30 or 11 pm.
func TimeOfDay(typed string) (time.Time, error) {
	// Phones put a narrow space before "pm".
	text := strings.NewReplacer(" am", "am", " pm", "pm", " :", ":", ": ", ":").Replace(strings.ToLower(strings.Join(strings.Fields(typed), " ")))
	for _, layout := range []string{"15:04", "15.04", "15", "3:04pm", "3.04pm", "3pm"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.20q is not a time of day; write it like 7:30", typed)
}

var commandName = regexp.MustCompile(`^\s*/(\w+)(\s|$)`)

// CommandIn returns, in lower case, the name that a message begins with after a slash, if any.
func CommandIn(message string) string {
	if found := commandName.FindStringSubmatch(message); found != nil {
		return strings.ToLower(found[1])
	}
	return ""
}

// Sentence turns an error's words into a message of their own.
func Sentence(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if first != "" && !strings.ContainsFunc(first, func(r rune) bool { return r < 'a' || r > 'z' }) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if strings.Contains(text, "\n") || strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

func age(since time.Duration) string {
	switch {
	case since < time.Minute:
		return "under a minute"
	case since < 2*time.Hour:
		return Count(int(since.Minutes()), "minute")
	case since < 48*time.Hour:
		return Count(int(since.Hours()), "hour")
	}
	return Count(int(since.Hours()/24), "day")
}

// Count writes "1 skill" or "2,000 skills".
func Count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return humanize.Comma(int64(number)) + " " + noun + "s"
}
