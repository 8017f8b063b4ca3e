package worker

import (
	"context"
	"strings"
	"time"

	"aromba/internal/link"
	"aromba/internal/wire"
	"aromba/worker/chat"
	"aromba/worker/fates"
)

const stopped = "Stopped."

// A place is where a message comes from, and where its answer is shown while it grows.
type place struct {
	fates.Origin
	pace time.Duration
	show func(wire.Event)
}

// converse answers a message, from the terminal or the chat. A key that the owner pastes goes
// neither to the model nor into the history.
func (w *worker) converse(ctx context.Context, message chat.Message, at place) chat.Reply {
	message.Text = w.secrets.cleanText(message.Text)
	command, dropped := message.Command(), false
	switch {
	case command == link.Stop || command == "new" && len(strings.Fields(message.Text)) == 1:
		dropped = w.fates.Drop()
	case message.Asks() && !message.GoesOn:
		ctx = w.fates.Follow(ctx, at.Origin)
	}
	growing := &draft{pace: at.pace, redactor: w.secrets.Redactor, show: at.show}
	defer growing.end()
	message.Streaming = growing.stream
	reply := w.conversation.Answer(ctx, message, growing.work)
	if reply.Text = w.secrets.cleanText(reply.Text); dropped && command == link.Stop {
		reply.Text = stopped
	}
	return reply
}

// goOn takes the turn that follows a question's cards. One that is stopped says nothing.
func goOn(sequel fates.Sequel, converse func(context.Context, chat.Message) chat.Reply) chat.Reply {
	defer sequel.End()
	if reply := converse(sequel.Context, chat.Message{Text: sequel.Text, GoesOn: true}); sequel.Context.Err() == nil {
		return reply
	}
	return chat.Reply{}
}

// terminal sends each draft as a reply that is not yet the last.
func (c call) terminal() place {
	return place{pace: terminalPace, show: func(event wire.Event) { c.reply(event, nil, nil) }}
}

func (c call) say(ctx context.Context, said wire.Said) {
	answer := c.converse(ctx, chat.Message{Text: said.Text}, c.terminal())
	c.reply(wire.Event{Text: answer.Text, Done: true}, nil, nil)
}

func (c call) goOn(ctx context.Context, ask wire.Sequel) {
	var sequel fates.Sequel
	var answer chat.Reply
	var err error
	found := false
	if ask.Wait {
		sequel, err = c.fates.Next(ctx, "")
		found = err == nil
	} else {
		sequel, found = c.fates.Take(ctx, ask.Now)
	}
	if found {
		answer = goOn(sequel, func(ctx context.Context, message chat.Message) chat.Reply {
			return c.converse(ctx, message, c.terminal())
		})
	}
	c.reply(wire.Event{Text: answer.Text, Done: true}, nil, err)
}
