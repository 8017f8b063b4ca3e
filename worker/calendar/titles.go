package calendar

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	"aromba/worker/assistant"
	"aromba/worker/wording"
)

const (
	// maxShown is more titles than a conversation holds.
	maxShown = 1000
	// quoteWords in a row give a title away.
	quoteWords = 3
	// A phrase this long is found inside other words too, and one shorter than leastPhrase is no one's secret.
	leastInside, leastPhrase = 8, 3
)

func (c *Calendar) noteShown(titles ...string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, title := range titles {
		if title != "" {
			c.shown = append(slices.DeleteFunc(c.shown, func(old string) bool { return old == title }), title)
		}
	}
	c.shown = c.shown[max(len(c.shown)-maxShown, 0):]
	c.Store.Keep(shownRecord, "", c.shown)
}

// A prose is a text's letters and digits in lower case: as words between spaces, and run together.
type prose struct{ spaced, joined string }

func proseOf(text string) prose {
	words := wording.Words(text)
	return prose{" " + strings.Join(words, " ") + " ", strings.Join(words, "")}
}

func (p prose) has(phrase []string) bool {
	if joined := strings.Join(phrase, ""); len(joined) >= leastInside {
		return strings.Contains(p.joined, joined)
	} else if len(joined) < leastPhrase {
		return false
	}
	return strings.Contains(p.spaced, " "+strings.Join(phrase, " ")+" ")
}

// values returns all the text in a call's arguments, also as it reads once an address's escapes are undone.
func values(value any) (text string) {
	switch value := value.(type) {
	case string:
		plain, _ := url.PathUnescape(value)
		return value + "\n" + plain + "\n"
	case []any:
		for _, inner := range value {
			text += values(inner)
		}
	case map[string]any:
		for key, inner := range value {
			// A tool's own keys are one word each.
			text += values(inner)
			if len(wording.Words(key)) > 1 {
				text += key + "\n"
			}
		}
	}
	return text
}

var errTitle = errors.New("refused: the arguments hold words of a calendar's or a reminder's title. Those are private, and this call would be " +
	"written to the journal. Go on without them; if you need these very words, ask the owner to type them")

// confide refuses a call that would carry a title to the Warden, and so to the journal. Words that the question or the server
// has too are let through: an event named "nginx", which anyone can send, must not keep the model from nginx.
func (c *Calendar) confide(turn *assistant.Turn, tool string, arguments json.RawMessage) error {
	if strings.HasPrefix(tool, toolPrefix) || tool == assistant.FindTools {
		return nil
	}
	c.mutex.Lock()
	titles := slices.Clone(c.shown)
	for _, item := range c.own.Items {
		titles = append(titles, item.Title)
	}
	c.mutex.Unlock()
	if len(titles) == 0 {
		return nil
	}
	var decoded any
	json.Unmarshal(arguments, &decoded) // they have been checked
	used := proseOf(values(decoded))
	var quoted [][]string
	for _, title := range titles {
		words := wording.Words(title)
		for at, run := 0, min(len(words), quoteWords); run > 0 && at+run <= len(words); at++ {
			if used.has(words[at : at+run]) {
				quoted = append(quoted, words[at:at+run])
			}
		}
	}
	if len(quoted) == 0 {
		return nil
	}
	read, public := sources(turn)
	if slices.ContainsFunc(quoted, func(phrase []string) bool { return read.has(phrase) && !public.has(phrase) }) {
		return errTitle
	}
	return nil
}

// sources returns all of the conversation, and the part of it that is the question or about the server.
func sources(turn *assistant.Turn) (read, public prose) {
	var all, others strings.Builder
	for _, message := range turn.Messages {
		all.WriteString(message.Content + "\n")
		if message.Role == "tool" && !strings.Contains(message.Content, heading) {
			others.WriteString(message.Content + "\n")
		}
	}
	// "Remind me to see the doctor" is a title, and no question about the server.
	if turn.OwnersWords && !strings.Contains(strings.ToLower(turn.Text), "remind") {
		others.WriteString(turn.Text)
	}
	return proseOf(all.String()), proseOf(others.String())
}
