// Package chat is the conversation with the owner. It takes a message and gives an answer, and
// does not know whether they travel through a terminal or a phone.
package chat

import (
	"context"
	"fmt"
	"path"
	"strings"
	"unicode"

	"aromba/internal/wire"
	"aromba/worker/assistant"
	"aromba/worker/toolbox"
)

// maxMessage is twice what Telegram lets a person send in Latin letters.
const maxMessage = 8 << 10

// A Conversation is safe for concurrent use.
type Conversation struct {
	Warden    *wire.Client
	Toolbox   *toolbox.Toolbox
	Assistant *assistant.Assistant
	// Model returns the model as it is set now.
	Model func() wire.ModelKey
}

// An exchange is one message being answered.
type exchange struct {
	*Conversation
	ctx     context.Context
	skills  []wire.Skill
	working func(string)
	// rest is what follows a command's name, as typed.
	rest string
}

// Answer answers one message, and calls working with what the owner is waiting for.
// Whatever goes wrong is an answer too.
func (c *Conversation) Answer(ctx context.Context, message string, working func(string)) string {
	answer, err := exchange{Conversation: c, ctx: ctx, working: working}.answer(strings.TrimSpace(strings.TrimPrefix(message, "\ufeff")))
	if err != nil {
		return sentence(err.Error())
	}
	return answer
}

func (e exchange) answer(message string) (_ string, err error) {
	if message == "" {
		return "", nil
	}
	if len(message) > maxMessage {
		return "", fmt.Errorf("that message is over the limit of %d KiB; send the part that matters", maxMessage>>10)
	}
	if e.skills, err = e.Toolbox.Skills(e.ctx); err != nil {
		return "", err
	}
	words := split(message)
	e.rest = strings.TrimSpace(strings.TrimPrefix(message, words[0]))
	name, slashed := strings.CutPrefix(strings.ToLower(words[0]), "/")
	for _, command := range e.commands() {
		if slashed && command.Name == name {
			return command.run(words[1:])
		}
	}
	// "/var/log is huge, why?" begins with a slash too.
	isPath := slashed && (strings.Contains(name, "/") || topFolders[name])
	switch key := e.Model(); {
	case isPath && len(words) == 1:
		return offerFence(path.Clean(words[0])), nil
	case slashed && !isPath:
		return fmt.Sprintf("There is no command %.40s.\n\n%s", words[0], e.suggest(name)), nil
	case key.URL == "":
		return "I have no model yet, so I only take commands.\n\n" + e.suggest(message) + "\n\n" + addModel, nil
	default:
		return e.Assistant.Answer(e.ctx, key, e.skills, message, e.working)
	}
}

const addModel = `To ask in your own words, add a model: run "aromba key" in a terminal on the server.`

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

// sentence turns an error's words into a message of their own.
func sentence(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if first != "" && !strings.ContainsFunc(first, func(r rune) bool { return r < 'a' || r > 'z' }) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if strings.Contains(text, "\n") || strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}
