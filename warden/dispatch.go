package warden

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/ladder"
	"aromba/warden/skills"
)

const (
	// usualTime is what a request gets, unless its skill's manifest asks for another.
	usualTime = 10 * time.Second
	// Each socket may send this many requests at once, and then so many a second. Every one can
	// cost a line in the journal, so this also bounds how fast a caller can fill the disk.
	requestBurst = 10_000
	requestRate  = 100
	// The Worker may ask for this many cards at once, and then one a second. Each can cost a rehearsal.
	proposalBurst = 200
)

// A call is one request on its way through the Warden. A handler returns the reply's data, and
// may set the fields from line onward.
type call struct {
	*Warden
	*standing
	ctx  context.Context
	from caller
	// upTo is the highest step at which the request works.
	upTo wire.Rung
	// by is who tapped or gave the order, when the caller is Telegram.
	by wire.Person
	// mark goes on the card that the Worker asks for.
	mark string
	// progress tells the terminal how a long request is going.
	progress func(string)
	// grant and hidden are set when the caller is a skill.
	grant  *skills.Grant
	hidden *redact.Fingerprint

	line wire.JournalLine
	text []byte
	// change is made once the line that announces it is on disk.
	change func() error
	// pipe takes over the connection after the reply.
	pipe func(wire.Conn)
	// unheard is called if the reply cannot be delivered.
	unheard func()
	// forChore is set on an ask of a chore, which has been admitted already.
	forChore bool
	// announced is set once a line of the handler's own stands for the request.
	announced bool
}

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
		if w.record(wire.JournalLine{Actor: from.caller.String(), Action: "flood"}, err); from.caller == worker {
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

// dispatch takes every request through the same steps: vet, handle, redact, journal, change.
func (c *call) dispatch(from caller, envelope wire.Envelope, arguments []byte) wire.Reply {
	c.line = wire.JournalLine{Actor: from.String(), Action: envelope.Name}
	row := requests[envelope.Name]
	if from == worker && envelope.Skill != "" {
		from, c.line.Actor = skill, "skill:"+envelope.Skill
		c.line.Routine = envelope.Routine && row.effect == reads
	} else if from == telegram {
		c.line.Actor = actorOf(c.by)
	} else if from == dashboard && wire.IsUserName(envelope.User) {
		c.line.Actor += ":" + envelope.User
	}
	var err error
	defer func() { // once changing is free again
		if err != nil {
			c.judge(envelope.Skill, err)
		}
	}()
	if row.effect == changes && row.callers&from != 0 {
		c.changing.Lock()
		defer c.changing.Unlock()
	}
	c.from, c.upTo, c.standing = from, row.upTo, c.current.Load()

	var reply wire.Reply
	switch err = c.vet(row, envelope); {
	case err != nil:
	case row.effect == acts && from == worker:
		reply.Data, err = c.propose(row, envelope, arguments)
	default:
		err = safely(row.name, func() (err error) {
			reply.Data, err = c.handle(row, envelope, arguments)
			return err
		})
	}

	if err == nil {
		reply.Data, _ = c.redactor.JSON(reply.Data)
		if reply.Text = c.text; row.effect != ships {
			reply.Text = c.redactText(c.text)
			c.line.Redactions += bytes.Count(reply.Data, []byte(redact.Mark)) + bytes.Count(reply.Text, []byte(redact.Mark))
		}
	}
	if err != nil {
		c.record(c.line, err)
	} else if row.effect >= reads && !c.announced {
		err = c.announce(c.line)
	}
	if err == nil && c.change != nil {
		if err = c.change(); err != nil {
			c.record(c.line, err)
		}
	}
	if err != nil {
		reply = wire.Reply{Error: c.outward(err)}
		// The chat learns that the owner has just been told, and so does not say it again.
		if from == worker && row.effect == acts && errors.Is(err, wire.Denied) {
			reply.Error.Kind = wire.Denied
		}
	}
	return reply
}

// safely has a fault cost one piece of work, not the guard over everything.
func safely(what string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("%s: %v\n%s", what, cause, debug.Stack())
			err = fmt.Errorf("the Warden failed at %s; please report this", what)
		}
	}()
	return work()
}

func (c *call) handle(row row, envelope wire.Envelope, arguments []byte) (encoded []byte, err error) {
	limit := usualTime
	if c.from == skill {
		if c.grant, err = c.grantOf(envelope.Skill); err != nil {
			return nil, err
		}
		c.hidden, limit = envelope.Hide, cmp.Or(c.grant.Manifest.Limits.Time.Duration, limit)
	}
	if envelope.Within > 0 {
		// Stop early enough that the caller can still use a partial answer.
		limit = min(limit, envelope.Within-min(envelope.Within/5, time.Second))
	}
	if row.effect != acts {
		var stop context.CancelFunc
		c.ctx, stop = context.WithTimeout(c.ctx, limit)
		defer stop()
	}
	if row.upTo < cut {
		var stop context.CancelFunc
		c.ctx, stop = context.WithCancel(c.ctx)
		defer stop()
		defer context.AfterFunc(c.calm, stop)()
	}
	data, err := row.handle(c, arguments)
	if err != nil {
		return nil, err
	}
	return json.Marshal(data)
}

func (w *Warden) redactText(text []byte) []byte {
	if clean, count := w.current.Load().redactor.String(string(text)); count > 0 {
		return []byte(clean)
	}
	return text
}

// outward returns an error as a caller may see it.
func (w *Warden) outward(err error) *wire.Error {
	outward := wire.AsError(err)
	outward.Message, _ = w.current.Load().redactor.String(outward.Message)
	if outward.Kind == wire.Denied {
		outward.Kind = wire.Refused
	}
	return outward
}
