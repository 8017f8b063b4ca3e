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
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/warden/ladder"
	"aromba/warden/skills"
)

// usualTime is what a request gets, unless its skill's manifest asks for another.
const usualTime = 10 * time.Second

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
	handle := c.handle
	if row.effect == acts && from == worker {
		handle = c.propose
	}
	if err = c.vet(row, envelope); err == nil {
		err = safely(row.name, func() (err error) {
			reply.Data, err = handle(row, envelope, arguments)
			return err
		})
	}

	if err == nil {
		reply.Data, _ = c.redactor.JSON(reply.Data)
		reply.Text = c.text
		if row.effect != ships {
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
		if err = safely(row.name, c.change); err != nil {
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

// vet holds a request against its row: who sends it, and at which step of the ladder.
func (c *call) vet(row row, envelope wire.Envelope) error {
	step := c.state.Ladder.Step
	switch {
	case row.name == "":
		return wire.Errorf(wire.Invalid, "there is no request named %.40q", envelope.Name)
	case row.callers&c.from == 0:
		return notFor(c.from, row)
	case c.from == telegram && !c.state.Pairing.Heeds(c.by.ID):
		return wire.Errorf(wire.Denied, "only this server's approvers may do that")
	case c.from == root || c.forChore || step == wire.Calm:
		return nil
	case step > row.upTo, step >= freeze && c.line.Routine:
		return wire.Errorf(wire.Refused, "%s", step.Holds())
	case step == slow && c.isPaced(row, envelope):
		if wait := c.pacing.Wait(envelope.Command); wait > 0 {
			return wire.Errorf(wire.Limit, "%s; try again in %s", step.Holds(), (wait + time.Second - 1).Truncate(time.Second))
		}
	}
	return nil
}

// notFor refuses a caller that a row does not have. The Worker passes on whatever a module asks, so
// under a skill's name that is the skill's fault.
func notFor(from caller, row row) error {
	err := wire.Errorf(wire.Denied, "a %s may not ask for %s", from, row.name)
	switch from {
	case skill:
		return ladder.Offence{Trigger: ladder.Overstep, Err: err}
	case worker:
		return ladder.Offence{Trigger: ladder.OwnersOnly, Err: err}
	}
	return err
}

// isPaced reports whether a request is a command: a skill's, or the Worker's for a card that Freeze would refuse.
func (c *call) isPaced(row row, envelope wire.Envelope) bool {
	if c.from != skill {
		return c.from == worker && row.effect == acts && row.upTo == slow
	}
	found, err := c.skill(envelope.Skill)
	return err != nil || !found.Ours() || !c.line.Routine
}

type row struct {
	name    string
	callers caller
	effect  effect
	handle  func(c *call, arguments []byte) (data any, err error)
	upTo    wire.Rung
}

func request[Arguments, Data any](name wire.Request[Arguments, Data], callers caller, upTo wire.Rung, effect effect, handler func(*call, Arguments) (Data, error)) row {
	return row{name: string(name), callers: callers, upTo: upTo, effect: effect, handle: func(c *call, encoded []byte) (any, error) {
		var arguments Arguments
		if err := wire.DecodeArguments(encoded, &arguments); err != nil {
			return nil, err
		}
		return handler(c, arguments)
	}}
}

func table(rows ...row) map[string]row {
	byName := map[string]row{}
	for _, row := range rows {
		byName[row.name] = row
	}
	return byName
}
