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
	"aromba/warden/skills"
)

const (
	// usualTime is what a request gets, unless its skill's manifest asks for another.
	usualTime = 10 * time.Second
	// Each socket may send this many requests at once, and then so many a second. Every one can
	// cost a line in the journal, so this also bounds how fast a caller can fill the disk.
	requestBurst = 10_000
	requestRate  = 100
)

// A call is one request on its way through the Warden. A handler returns the reply's data, and
// may set the fields from line onward.
type call struct {
	*Warden
	*standing
	ctx   context.Context
	grant *skills.Grant // set when the caller is a skill

	line wire.JournalLine
	text []byte
	// change is made once the line that announces it is on disk.
	change func() error
	// pipe takes over the connection after the reply.
	pipe func(wire.Conn)
}

// An entrance is one of the Warden's sockets.
type entrance struct {
	caller  caller
	limiter *rate.Limiter
	flooded atomic.Bool
}

func (c caller) String() string {
	return map[caller]string{root: "root", worker: "worker", skill: "skill", dashboard: "dashboard"}[c]
}

// serve answers one connection's requests in turn.
func (w *Warden) serve(ctx context.Context, from *entrance, conn wire.Conn) {
	for {
		envelope, arguments, err := conn.ReceiveRequest()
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
		w.resting.Reset(restAfter)
		c := &call{Warden: w, ctx: ctx}
		reply := c.dispatch(from.caller, envelope, arguments)
		err = conn.SendReply(reply)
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
	}
	return err
}

// turnAway journals a caller or a message that never became a request.
func (w *Warden) turnAway(from *entrance, why error) {
	if w.pace(from) == nil {
		w.record(wire.JournalLine{Actor: from.caller.String(), Action: "connect"}, why)
	}
}

// dispatch takes every request through the same steps: admit, handle, redact, journal, change.
func (c *call) dispatch(from caller, envelope wire.Envelope, arguments []byte) wire.Reply {
	c.line = wire.JournalLine{Actor: from.String(), Action: envelope.Name}
	row, known := requests[envelope.Name]
	if from == worker && envelope.Skill != "" {
		from, c.line.Actor = skill, "skill:"+envelope.Skill
	}
	if row.effect == changes && row.callers&from != 0 {
		c.changing.Lock()
		defer c.changing.Unlock()
	}
	c.standing = c.current.Load()

	var reply wire.Reply
	var err error
	switch {
	case !known:
		err = wire.Errorf(wire.Invalid, "there is no request named %.40q", envelope.Name)
	case row.callers&from == 0:
		err = wire.Errorf(wire.Denied, "a %s may not ask for %s", from, row.name)
	default:
		reply.Data, err = c.handle(row, from, envelope, arguments)
	}

	if err == nil {
		reply.Data, _ = c.redactor.JSON(reply.Data)
		if reply.Text = c.text; row.effect != ships {
			reply.Text = c.redactText(c.text)
			c.line.Redactions += bytes.Count(reply.Data, []byte(redact.Mark)) + bytes.Count(reply.Text, []byte(redact.Mark))
		}
	}
	if err != nil || row.effect >= reads {
		if unrecorded := c.record(c.line, err); unrecorded != nil && err == nil {
			err = fmt.Errorf("the journal cannot be written (%w), so nothing is done; free some space on its disk", unrecorded)
		}
	}
	if err == nil && c.change != nil {
		if err = c.change(); err != nil {
			c.record(c.line, err)
		}
	}
	if err != nil {
		return wire.Reply{Error: c.outward(err)}
	}
	return reply
}

func (c *call) handle(row row, from caller, envelope wire.Envelope, arguments []byte) (encoded []byte, err error) {
	// A fault in a handler must cost one request, not the guard over everything.
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("%s: %v\n%s", row.name, cause, debug.Stack())
			err = fmt.Errorf("the Warden failed at %s; please report this", row.name)
		}
	}()
	limit := usualTime
	if from == skill {
		if c.grant, err = c.grantOf(envelope.Skill); err != nil {
			return nil, err
		}
		limit = cmp.Or(c.grant.Manifest.Limits.Time.Duration, limit)
	}
	if envelope.Within > 0 {
		// Stop early enough that the caller can still use a partial answer.
		limit = min(limit, envelope.Within-min(envelope.Within/5, time.Second))
	}
	var cancel context.CancelFunc
	c.ctx, cancel = context.WithTimeout(c.ctx, limit)
	defer cancel()
	data, err := row.handle(c, arguments)
	if err != nil {
		return nil, err
	}
	return json.Marshal(data)
}

func (w *Warden) redactText(text []byte) []byte {
	if clean, count := w.redactor.String(string(text)); count > 0 {
		return []byte(clean)
	}
	return text
}

// outward returns an error as a caller may see it.
func (w *Warden) outward(err error) *wire.Error {
	outward := wire.AsError(err)
	outward.Message, _ = w.redactor.String(outward.Message)
	if outward.Kind == wire.Denied {
		outward.Kind = wire.Refused
	}
	return outward
}

// record journals an action with its outcome, and tells the owner if it was denied.
func (w *Warden) record(line wire.JournalLine, outcome error) error {
	line.Result = cmp.Or(line.Result, "ok")
	if failure := wire.AsError(outcome); failure != nil {
		line.Result, line.Reason = string(failure.Kind), failure.Message
	}
	for _, field := range []*string{&line.Actor, &line.Action, &line.Subject, &line.Reason} {
		*field, _ = w.redactor.String(*field)
	}
	if errors.Is(outcome, wire.Denied) {
		w.tell("Denied a request from %.50q: %.400s", line.Actor, line.Reason)
	}
	err := w.journal.Add(line)
	if err != nil {
		log.Printf("the journal cannot be written: %v", err)
	}
	return err
}
