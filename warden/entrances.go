package warden

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	"golang.org/x/time/rate"

	"aromba/internal/wire"
	"aromba/warden/ladder"
)

// Each entrance may send this many requests at once, and then so many a second. Every one can
// cost a line in the journal, so this also bounds how fast a caller can fill the disk.
const requestBurst, requestRate = 10_000, 100

// An entrance is one of the Warden's sockets, or its link to the relay.
type entrance struct {
	caller  caller
	limiter *rate.Limiter
	flooded atomic.Bool
}

func (c caller) String() string {
	return map[caller]string{root: "root", worker: "worker", skill: "skill", dashboard: "dashboard", telegram: "telegram"}[c]
}

// serve answers one connection's requests in turn.
func (w *Warden) serve(ctx context.Context, from *entrance, conn wire.Conn) {
	most := wire.MaxRequest
	if from.caller == root {
		most = wire.MaxRootRequest
	}
	for {
		envelope, arguments, err := conn.ReceiveRequest(most)
		if err != nil {
			if fault, ok := errors.AsType[*wire.Error](err); ok {
				w.turnAway(from, fault)
				conn.SendReply(wire.Reply{Error: fault})
			}
			return
		}
		if err := w.pace(from); err != nil {
			conn.SendReply(wire.Reply{Error: wire.AsError(err)})
			return
		}
		heard, hangUp := context.WithCancel(ctx)
		c := &call{Warden: w, ctx: heard, progress: func(how string) {
			how, _ = w.current.Load().redactor.String(how)
			step, _ := json.Marshal(wire.Step{Progress: how})
			// Work stops when the terminal that waits for it has gone.
			if from.caller == root && conn.SendReply(wire.Reply{Data: step}) != nil {
				hangUp()
			}
		}}
		reply := c.dispatch(from.caller, envelope, arguments)
		c.judgeNaming(arguments, reply.Error)
		hangUp()
		w.resting.Reset(restAfter)
		if err = conn.SendReply(reply); err != nil && c.unheard != nil {
			c.unheard()
		}
		if c.pipe != nil {
			if reply.Error != nil {
				conn.Close()
			}
			c.pipe(conn)
			return
		}
		if err != nil {
			return
		}
	}
}

// pace refuses a caller that floods. Only the first refusal is journaled, until it has rested.
func (w *Warden) pace(from *entrance) error {
	if from.limiter.Allow() {
		if from.flooded.Load() && from.limiter.Tokens() > requestRate {
			from.flooded.Store(false)
		}
		return nil
	}
	err := wire.Errorf(wire.Limit, "over %d requests a second have come for too long; slow down", requestRate)
	if !from.flooded.Swap(true) {
		w.record(wire.JournalLine{Actor: from.caller.String(), Action: "flood"}, err)
		if from.caller == worker {
			w.trip(ladder.Flood, "The part of Aromba that talks to the model sent a flood of requests.")
		}
	}
	return err
}

// turnAway journals a caller or a message that never became a request.
func (w *Warden) turnAway(from *entrance, why error) {
	if w.pace(from) == nil {
		w.record(wire.JournalLine{Actor: from.caller.String(), Action: "connect"}, why)
	}
}
