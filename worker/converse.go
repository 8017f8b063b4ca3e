package worker

import (
	"context"
	"strings"
	"time"

	"aromba/internal/link"
	"aromba/internal/wire"
	"aromba/worker/chat"
	"aromba/worker/fates"
	"aromba/worker/wording"
)

// A place is where a message comes from, and where its answer is shown while it grows.
type place struct {
	fates.Origin
	pace time.Duration
	show func(wire.Event)
}

// say takes a message from the terminal.
func (c call) say(ctx context.Context, said wire.Said) {
	answer := c.converse(ctx, chat.Message{Text: said.Text}, c.terminal())
	c.reply(wire.Event{Text: answer.Text, Done: true}, nil, nil)
}

// terminal sends each draft as a reply that is not yet the last.
func (c call) terminal() place {
	return place{pace: terminalPace, show: func(event wire.Event) { c.reply(event, nil, nil) }}
}

// answer takes a message from the chat, when its turn in the [line] has come.
func (l *relayLink) answer(ctx context.Context, said link.Said) chat.Reply {
	if said.Media == link.Voice && messageOf(said).Command() == "" {
		var err error
		if said, err = l.listen(ctx, said); err != nil {
			return chat.Reply{Text: unheard(err)}
		}
	}
	message := messageOf(said)
	// Only the model's turn has a draft, and only once there is more to it than "typing" says.
	hasBegun := false
	show := func(event wire.Event) {
		hasBegun = hasBegun || event != wire.Event{Working: "thinking"}
		if hasBegun && message.Asks() {
			draft := &link.Draft{Number: said.Number, Text: wording.Cut(event.Text, link.MaxDraft, ""), Working: event.Working}
			l.change(func() { l.draft = draft })
		}
	}
	return l.converseIn(wire.WithCause(ctx, said.Number), said.Room, message, show)
}

// converseIn gives a message what has lately been said in its room.
func (l *relayLink) converseIn(ctx context.Context, room string, message chat.Message, show func(wire.Event)) chat.Reply {
	l.mutex.Lock()
	message.Talk = l.talk.In(room)
	l.mutex.Unlock()
	return l.converse(ctx, message, place{fates.Origin{Chat: l.name, Room: room}, chatPace, show})
}

// converse answers a message, from the terminal or the chat. A key that the owner pastes goes
// neither to the model nor into the history.
func (w *worker) converse(ctx context.Context, message chat.Message, at place) chat.Reply {
	message.Text = w.secrets.cleanText(message.Text)
	hasStoppedSequel := false
	switch command := message.Command(); {
	case command == link.Stop:
		hasStoppedSequel = w.fates.Drop()
	case command == "new" && len(strings.Fields(message.Text)) == 1:
		w.fates.Drop()
	case message.Asks() && !message.GoesOn:
		ctx = w.fates.Follow(ctx, at.Origin)
	}

	growing := &draft{pace: at.pace, redactor: w.secrets.Redactor, show: at.show}
	defer growing.end()
	message.Working, message.Streaming = growing.work, growing.stream
	reply := w.conversation.Answer(ctx, message)
	reply.Text = w.secrets.cleanText(reply.Text)
	if hasStoppedSequel {
		reply.Text = chat.Stopped
	}
	return reply
}
