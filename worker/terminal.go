package worker

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"aromba/internal/wire"
	"aromba/worker/chat"
)

// serve answers the requests of the terminal or the Warden in turn. Work on one stops when its sender hangs up.
func (w *worker) serve(ctx context.Context, conn wire.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	type request struct {
		name      string
		arguments []byte
	}
	requests := make(chan request, 1)
	go func() {
		defer close(requests)
		defer hangUp()
		for ctx.Err() == nil {
			envelope, arguments, err := conn.ReceiveRequest(wire.MaxRootRequest)
			if err != nil {
				return
			}
			requests <- request{envelope.Name, arguments}
		}
	}()
	for request := range requests {
		if request.name == string(wire.Download) {
			w.download(ctx, conn, request.arguments)
			return
		}
		if request.name == string(wire.Play) {
			w.send(conn, wire.Reply{}, nil)
			w.ear.Play(conn)
			return
		}
		reply, err := w.answer(ctx, conn, request.name, request.arguments)
		w.send(conn, reply, err)
	}
}

func (w *worker) send(conn wire.Conn, reply wire.Reply, err error) {
	if reply.Error = wire.AsError(err); err != nil {
		reply.Error.Message = w.secrets.cleanText(reply.Error.Message)
	}
	conn.SendReply(reply)
}

// download follows its reply with the file. One that breaks off is short, which the Warden sees.
func (w *worker) download(ctx context.Context, conn wire.Conn, arguments []byte) {
	var location wire.Location
	var file io.ReadCloser
	err := wire.Decode(arguments, &location)
	if err == nil {
		file, err = map[bool]*downloader{false: w.downloader, true: w.releases}[location.Release].open(ctx, location)
	}
	if w.send(conn, wire.Reply{}, err); err == nil {
		defer file.Close()
		io.Copy(conn, file)
	}
}

func (w *worker) answer(ctx context.Context, conn wire.Conn, name string, arguments []byte) (wire.Reply, error) {
	switch name {
	case string(wire.Say):
		return handle(arguments, func(said wire.Said) (wire.Reply, error) {
			answer := w.converse(ctx, chat.Message{Text: said.Text}, atTerminal(conn))
			return replyWith(wire.Event{Text: answer.Text, Done: true})
		})
	case string(wire.Hear):
		return handle(arguments, func(note wire.VoiceNote) (wire.Reply, error) {
			return replyUnless(w.hear(ctx, func() ([]byte, error) { return note.Audio, nil }))
		})
	case string(wire.GoOn):
		return handle(arguments, func(ask wire.Sequel) (wire.Reply, error) { return w.goOnAtTerminal(ctx, conn, ask) })
	case string(wire.TellFate):
		return handle(arguments, func(fate wire.Fate) (wire.Reply, error) {
			w.fates.Hear(fate)
			return wire.Reply{}, nil
		})
	case string(wire.CallTool):
		return handle(arguments, func(call wire.ToolCall) (wire.Reply, error) {
			answer, err := w.toolbox.CallToolOrWatcher(ctx, call)
			if err != nil {
				return wire.Reply{}, err
			}
			reply, err := replyWith(answer.Called)
			reply.Text = []byte(answer.Text)
			return reply, err
		})
	case string(wire.Examine):
		return handle(arguments, func(candidate wire.Candidate) (wire.Reply, error) {
			return wire.Reply{}, w.toolbox.Examine(ctx, candidate)
		})
	case string(wire.Tidy):
		return wire.Reply{}, w.toolbox.Tidy(ctx)
	case string(wire.SetModel):
		return handle(arguments, func(change wire.ModelChange) (wire.Reply, error) {
			return wire.Reply{}, w.secrets.setModel(change)
		})
	case string(wire.TestModel):
		return handle(arguments, func(model wire.ModelKey) (wire.Reply, error) {
			return replyUnless(w.conversation.Assistant.Test(ctx, model))
		})
	case string(wire.TestSetModel):
		return handle(arguments, func(which wire.WhichModel) (wire.Reply, error) {
			models := w.secrets.models()
			return replyUnless(w.conversation.Assistant.Test(ctx, map[bool]wire.ModelKey{false: models.First, true: models.Second}[which.Second]))
		})
	case string(wire.GetModels):
		return replyWith(w.secrets.asSet())
	case string(wire.SetRelay):
		return handle(arguments, func(token wire.RelayToken) (wire.Reply, error) {
			w.clock.forget()
			w.watchers.Changed()
			w.conversation.Calendar.Changed()
			return wire.Reply{}, errors.Join(w.secrets.setRelay(token), w.join())
		})
	case string(wire.Digest):
		return handle(arguments, func(since wire.Since) (wire.Reply, error) {
			digest, err := w.watchers.Digest(ctx, since.Time)
			if err != nil {
				return wire.Reply{}, err
			}
			digest.Cost, _ = w.conversation.Assistant.CostSince(ctx, since.Time) // the alerts are worth having without it
			return replyWith(digest)
		})
	case string(wire.Spent):
		return replyUnless(w.conversation.Assistant.Spending(ctx))
	case string(wire.TurnLog):
		return replyUnless(w.conversation.Assistant.Log(ctx))
	case string(wire.ShowTurns):
		return handle(arguments, func(ask wire.Skip) (wire.Reply, error) {
			return replyUnless(w.conversation.Assistant.LogPage(ctx, ask.Skip))
		})
	case string(wire.ShowHealth):
		return handle(arguments, func(ask wire.RangeName) (wire.Reply, error) { return replyUnless(w.health(ctx, ask)) })
	case string(wire.NextAlerts):
		return handle(arguments, func(seen wire.Notices) (wire.Reply, error) {
			return replyUnless(w.watchers.Desk.Notices(ctx, seen.Number))
		})
	case string(wire.Notes):
		return replyWith(w.conversation.Notes.List())
	case string(wire.KeepNote):
		return handle(arguments, func(note wire.Note) (wire.Reply, error) { return replyUnless(w.conversation.Notes.Keep(note.Text)) })
	case string(wire.ForgetNote):
		return handle(arguments, func(note wire.Note) (wire.Reply, error) { return replyUnless(w.conversation.Notes.Forget(note.Number)) })
	case string(wire.SetProduct), string(wire.Products), string(wire.Jobs), string(wire.DecideJob), string(wire.Library), string(wire.ForgetPage):
		return w.products.answer(ctx, name, arguments)
	case string(wire.AddCalendar), string(wire.RemoveCalendar), string(wire.RefreshCalendar), string(wire.Calendars), string(wire.ShowAgenda), string(wire.Morning):
		return w.answerCalendar(ctx, name, arguments)
	case string(wire.GetModel):
		return replyWith(w.secrets.asSet()[0])
	}
	return wire.Reply{}, wire.Errorf(wire.Invalid, "there is no request named %.40q", name)
}

func handle[Arguments any](encoded []byte, handler func(Arguments) (wire.Reply, error)) (wire.Reply, error) {
	var arguments Arguments
	if err := wire.Decode(encoded, &arguments); err != nil {
		return wire.Reply{}, err
	}
	return handler(arguments)
}

func replyUnless(data any, err error) (wire.Reply, error) {
	if err != nil {
		return wire.Reply{}, err
	}
	return replyWith(data)
}

func replyWith(data any) (wire.Reply, error) {
	encoded, err := json.Marshal(data)
	return wire.Reply{Data: encoded}, err
}
