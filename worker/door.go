package worker

import (
	"context"
	"encoding/json"
	"slices"

	"aromba/internal/wire"
)

// A call is one request that the terminal or the Warden has sent.
type call struct {
	*worker
	conn      wire.Conn
	name      string
	arguments []byte
}

// A row of the table of requests names its handler, which sends the reply.
type row struct {
	name   string
	handle func(context.Context, call)
	// isPipe is set if the connection carries other things after the reply, and no more requests.
	isPipe bool
}

// serve answers a connection's requests in turn. Work on one stops when its sender hangs up.
func (w *worker) serve(ctx context.Context, conn wire.Conn, rows []row) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	calls := make(chan call, 1)
	go func() {
		defer close(calls)
		defer hangUp()
		for ctx.Err() == nil {
			envelope, arguments, err := conn.ReceiveRequest(wire.MaxRootRequest)
			if err != nil {
				return
			}
			calls <- call{w, conn, envelope.Name, arguments}
		}
	}()
	for c := range calls {
		at := slices.IndexFunc(rows, func(r row) bool { return r.name == c.name })
		if at < 0 {
			c.reply(nil, nil, wire.Errorf(wire.Invalid, "there is no request named %.40q", c.name))
			continue
		}
		rows[at].handle(ctx, c)
		if rows[at].isPipe {
			return
		}
	}
}

// reply sends data and text, or else the error, which could quote a key.
func (c call) reply(data any, text []byte, err error) {
	reply := wire.Reply{Text: text}
	if err == nil {
		reply.Data, err = json.Marshal(data)
	}
	if err != nil {
		reply = wire.Reply{Error: wire.AsError(err)}
		reply.Error.Message = c.secrets.cleanText(reply.Error.Message)
	}
	c.conn.SendReply(reply)
}

// replies is the row of a request whose handler sends its own replies.
func replies[Arguments, Data any](name wire.Request[Arguments, Data], handle func(call, context.Context, Arguments)) row {
	return row{name: string(name), handle: func(ctx context.Context, c call) {
		var arguments Arguments
		if err := wire.DecodeArguments(c.arguments, &arguments); err != nil {
			c.reply(nil, nil, err)
			return
		}
		handle(c, ctx, arguments)
	}}
}

// pipes is [replies] for a request whose connection then carries bytes.
func pipes[Arguments any](name wire.Request[Arguments, wire.None], handle func(call, context.Context, Arguments)) row {
	r := replies(name, handle)
	r.isPipe = true
	return r
}

// answers is the row of a request whose one reply is what the handler returns.
func answers[Arguments, Data any](name wire.Request[Arguments, Data], answer func(context.Context, Arguments) (Data, error)) row {
	return replies(name, func(c call, ctx context.Context, arguments Arguments) {
		data, err := answer(ctx, arguments)
		c.reply(data, nil, err)
	})
}

// tells is [answers] for a request with no arguments.
func tells[Data any](name wire.Request[wire.None, Data], tell func(context.Context) (Data, error)) row {
	return answers(name, func(ctx context.Context, _ wire.None) (Data, error) { return tell(ctx) })
}

// does is [answers] for a request whose reply has no data.
func does[Arguments any](name wire.Request[Arguments, wire.None], do func(context.Context, Arguments) error) row {
	return answers(name, func(ctx context.Context, arguments Arguments) (wire.None, error) {
		return wire.None{}, do(ctx, arguments)
	})
}
