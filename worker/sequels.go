package worker

import (
	"context"
	"crypto/rand"

	"aromba/internal/link"
	"aromba/internal/wire"
	"aromba/worker/chat"
	"aromba/worker/fates"
)

// goOn takes the turn that follows a question's cards. One that is stopped says nothing.
func goOn(sequel fates.Sequel, converse func(context.Context, chat.Message) chat.Reply) chat.Reply {
	defer sequel.End()
	reply := converse(sequel.Context, chat.Message{Text: sequel.Text, GoesOn: true})
	if sequel.Context.Err() != nil {
		return chat.Reply{}
	}
	return reply
}

// goOn takes one for the terminal, if one is due.
func (c call) goOn(ctx context.Context, ask wire.Sequel) {
	var sequel fates.Sequel
	var isDue bool
	var err error
	if ask.Wait {
		sequel, err = c.fates.Next(ctx, "")
		isDue = err == nil
	} else {
		sequel, isDue = c.fates.Take(ctx, ask.Now)
	}
	var answer chat.Reply
	if isDue {
		answer = goOn(sequel, func(ctx context.Context, message chat.Message) chat.Reply {
			return c.converse(ctx, message, c.terminal())
		})
	}
	c.reply(wire.Event{Text: answer.Text, Done: true}, nil, err)
}

// goOnEach takes those of this chat's questions until ctx ends, whether or not the link is up.
func (l *relayLink) goOnEach(ctx context.Context, desk *fates.Desk) {
	for {
		sequel, err := desk.Next(ctx, l.name)
		if err != nil {
			return
		}
		reply := goOn(sequel, func(ctx context.Context, message chat.Message) chat.Reply {
			return l.converseIn(ctx, sequel.Room, message, func(wire.Event) {})
		})
		if reply.Text != "" {
			l.posts.add(link.Post{ID: rand.Text(), Room: sequel.Room, Content: contentOf(reply)})
		}
	}
}
