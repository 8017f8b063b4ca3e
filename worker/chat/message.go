package chat

import (
	"strings"
	"unicode"

	"aromba/internal/wire"
)

// A Message is what the owner sent.
type Message struct {
	Text string
	// Media names what came with the text, such as "photo".
	Media string
	// Forwarded words are another's, and never a command.
	Forwarded bool
	// Talk is from [Talk.In], for a message that was sent in a group.
	Talk string
	// GoesOn is set on Aromba's own words to the model, after a card has been answered.
	GoesOn bool
	// Pictures is set where one can be shown.
	Pictures bool
	// Working hears what the owner is waiting for, and Streaming a model's answer so far, which can start anew.
	Working   func(what string)
	Streaming func(soFar string)
}

// A Reply is plain text, unless it is a model's, which is Markdown.
type Reply struct {
	Text      string
	FromModel bool
	Picture   []byte
}

// Command returns the name of the command that a message is, if it is one.
func (m Message) Command() string {
	if name := wire.CommandIn(m.Text); !m.Forwarded && !topFolders[name] {
		return name
	}
	return ""
}

// Asks reports whether a message may take a turn of the model's.
func (m Message) Asks() bool { return m.Command() == "" || m.Command() == "explain" }

// topFolders would pass for commands, as in "/var is huge, why?".
var topFolders = map[string]bool{"data": true, "etc": true, "home": true, "media": true, "mnt": true, "opt": true, "root": true, "srv": true, "var": true}

// split parts a message at spaces, except inside double quotes, straight or as phones type them.
func split(message string) []string {
	quoted := false
	words := strings.FieldsFunc(message, func(r rune) bool {
		if r == '"' || r == '“' || r == '”' {
			quoted = !quoted
			return true
		}
		return !quoted && unicode.IsSpace(r)
	})
	if len(words) == 0 {
		return []string{message}
	}
	return words
}
