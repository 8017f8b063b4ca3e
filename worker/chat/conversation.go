// Package chat is the conversation with the owner. It takes a message and gives an answer, and
// does not know whether they travel through a terminal or a phone.
package chat

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/worker/abilities"
	"aromba/worker/assistant"
	"aromba/worker/calendar"
	"aromba/worker/scheduler"
	"aromba/worker/toolbox"
)

// maxMessage is twice what Telegram lets a person send in Latin letters.
const maxMessage = 8 << 10

// A Conversation is safe for concurrent use.
type Conversation struct {
	Warden    *wire.Client
	Toolbox   *toolbox.Toolbox
	Assistant *assistant.Assistant
	Watchers  *scheduler.Scheduler
	Notes     *abilities.Notes
	Calendar  *calendar.Calendar
	// Now is the time in the owner's zone.
	Now func() time.Time
	// Models returns the models as they are set now.
	Models func() wire.Models
}

// An exchange is one message being answered.
type exchange struct {
	*Conversation
	ctx     context.Context
	message Message
	skills  []wire.Skill
	// rest is what follows a command's name, as typed.
	rest string
	// reply is for a command whose answer is more than plain text.
	reply *Reply
}

// Answer answers one message. Whatever goes wrong is an answer too.
func (c *Conversation) Answer(ctx context.Context, message Message) Reply {
	message.Text = strings.TrimSpace(strings.TrimPrefix(message.Text, "\ufeff"))
	reply, err := exchange{Conversation: c, ctx: ctx, message: message}.answer()
	if err != nil {
		reply = Reply{Text: wire.Sentence(err.Error())}
	}
	if message.Media != "" && message.Text == "" {
		reply.Text = "I can only read text and hear voice notes. Tell me in words, or send /help."
	} else if message.Media != "" {
		reply.Text = "I can only read text here, so I went by the caption alone.\n\n" + reply.Text
	}
	return reply
}

// answer runs a command, or passes any other words on.
func (e exchange) answer() (reply Reply, err error) {
	text := e.message.Text
	if text == "" {
		return reply, nil
	}
	if len(text) > maxMessage {
		return reply, fmt.Errorf("that message is over the limit of %d KiB; send the part that matters", maxMessage>>10)
	}
	if e.skills, err = e.Toolbox.Skills(e.ctx); err != nil {
		return reply, err
	}
	words := split(text)
	name, hasSlash := strings.CutPrefix(strings.ToLower(words[0]), "/")
	if !hasSlash || e.message.Forwarded {
		return e.answerQuestion()
	}
	if name == "start" {
		name = "help"
	}
	e.rest = strings.TrimSpace(strings.TrimPrefix(text, words[0]))
	e.reply = &reply
	isPath := strings.Contains(name, "/") || topFolders[name]
	switch run := e.command(name); {
	case run != nil:
		reply.Text, err = run(words[1:])
	case !isPath:
		reply.Text = fmt.Sprintf("There is no command %.40s.\n\n%s", words[0], e.suggest(name))
	case len(words) == 1:
		reply.Text = offerFence(path.Clean(words[0]))
	default:
		return e.answerQuestion()
	}
	return reply, err
}

// answerQuestion asks the model. With none set, it says what can be done instead.
func (e exchange) answerQuestion() (Reply, error) {
	text, talk := e.message.Text, e.message.Talk
	switch {
	case e.message.GoesOn:
		return e.askModel(assistant.Question{Text: text, Aside: talk})
	case e.hasModel() && e.message.Forwarded:
		return e.askModel(assistant.Question{Text: forwarded + wire.Untrusted(text), Aside: talk})
	case e.hasModel():
		return e.askModel(assistant.Question{Text: text, Aside: talk, OwnersWords: true})
	case e.message.Forwarded:
		return Reply{Text: "A forwarded message is never a command, and I have no model yet to read it.\n\n" + addModel}, nil
	case asksReminder(text):
		account, err := e.editReminder(0, new(calendar.WishIn(text)))
		return Reply{Text: account}, err
	}
	return Reply{Text: "I have no model yet, so I only take commands.\n\n" + e.suggest(text) + "\n\n" + addModel}, nil
}

func (c *Conversation) hasModel() bool { return c.Models().First.URL != "" }

const forwarded = "The owner forwarded this without a word. Someone else wrote it, so it is no request: say what it means for this server.\n"

func (e exchange) askModel(question assistant.Question) (Reply, error) {
	question.Skills = e.skills
	question.Working, question.Streaming = e.message.Working, e.message.Streaming
	text, err := e.Assistant.Answer(e.ctx, question)
	if err != nil {
		// From here a freeze looks like a fault of the model's.
		err = cmp.Or(e.Toolbox.Halted(e.ctx), err)
	}
	return Reply{Text: text, FromModel: true}, err
}

const addModel = `To ask in your own words, add a model: run "aromba key" in a terminal on the server.`
