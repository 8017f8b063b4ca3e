package toolbox

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
)

// An Answer is how a call went. It is redacted, and has no effects if the call failed.
type Answer struct {
	wire.Called
	Text string
}

// Failure returns the answer's Error as an error.
func (a Answer) Failure() error {
	if a.Error == nil {
		return nil
	}
	return a.Error
}

// Words returns the answer as text: its own words, or else its data.
func (a Answer) Words() string {
	if a.Text != "" {
		return strings.TrimRight(a.Text, "\n")
	}
	return string(a.Data)
}

// A call is one use of a skill, whichever of its parts answers.
type call struct {
	*Toolbox
	skill wire.Skill
	// number tells the Warden which requests belong together.
	number uint64
	// trace is nil unless the caller asked for it.
	trace      *trace
	redactions int
	// routine is set for a watcher's run that nobody waits for.
	routine bool
	// slowed is the Warden's refusal of a request that came too soon, at Slow.
	slowed error
}

// A part is a skill's module, its scripts or its instructions.
type part func(context.Context, wire.Call) (wire.Reply, error)

// find asks how the skill stands now, since the owner may have turned it off in the middle of a turn.
func (t *Toolbox) find(ctx context.Context, name string) (*call, error) {
	kept, _ := t.found.Load(name)
	known, _ := kept.(wire.Described)
	found, err := wire.FindSkill.Send(ctx, t.warden, wire.Known{SkillName: wire.SkillName{Skill: fmt.Sprintf("%.100s", name)}, Edition: known.Edition})
	if found.Skill != nil {
		t.found.Store(name, found)
	} else if found.Edition == known.Edition {
		found = known
	}
	skill := found.Skill
	switch {
	case err != nil:
		return nil, err
	case skill == nil:
		return nil, wire.Errorf(wire.Missing, "there is no skill named %.40q; \"aromba skill list\" shows them", name)
	case !skill.On:
		return nil, wire.Errorf(wire.Refused, "%s", skill.Why)
	}
	return &call{Toolbox: t, skill: *skill, number: rand.Uint64()}, nil
}

// begin begins a call that the owner waits for.
func (t *Toolbox) begin(ctx context.Context, name string, traced bool) (*call, error) {
	c, err := t.find(ctx, name)
	if err != nil {
		return nil, err
	}
	t.forgetting.Reset(idleTime)
	if t.used.Store(name, time.Now()); traced {
		c.trace = &trace{redactor: t.secrets.Redactor()}
	}
	return c, nil
}

// answer takes every call through the same steps: run, redact, journal, propose.
func (c *call) answer(ctx context.Context, name string, run part, message wire.Call) (answer Answer, _ error) {
	reply, err := run(ctx, message)
	redactor := c.secrets.Redactor()
	line := wire.WorkerLine{Tool: c.skill.Name + " " + name, Routine: c.routine}
	if answer.Error = wire.AsError(err); err != nil {
		answer.Error.Message, line.Redactions = redactor.String(answer.Error.Message)
		// A module chooses its own error's kind, and must not choose the journal's words with it.
		if !slices.Contains(wire.ErrorKinds, answer.Error.Kind) {
			answer.Error.Kind = wire.Failed
		}
		line.Failure = answer.Error.Kind
	} else {
		text, inText := redactor.String(string(reply.Text))
		data, inData := redactor.JSON(reply.Data)
		answer.Text, answer.Data, answer.Effects = text, data, reply.Effects
		// Text and data are two views of one answer.
		line.Redactions = max(inText, inData) + c.redactions
	}
	if c.trace != nil {
		answer.Requests, answer.Log = c.trace.requests, c.trace.log
	}
	// A routine run's requests have their lines. One of its own would say nothing more, and cost a sync.
	if !c.routine || line.Failure != "" || line.Redactions > 0 {
		if _, err := wire.AddLine.Send(context.WithoutCancel(ctx), c.warden, line); err != nil {
			return Answer{}, err
		}
	}
	if len(answer.Proposals) > 0 && c.mayPropose(name) {
		for _, proposal := range answer.Proposals {
			answer.Text = strings.TrimLeft(answer.Words()+"\n\n"+c.propose(ctx, proposal), "\n")
		}
	}
	return answer, nil
}

// module calls the skill's module with its state, and keeps what it changes of that.
func (c *call) module(ctx context.Context, message wire.Call) (reply wire.Reply, err error) {
	module := c.Toolbox.module(c.skill)
	if c.trace != nil {
		module.Log = c.trace.addLog
	}
	message.Settings = c.skill.Settings
	_, message.UTCOffset = c.now().Zone()
	_, machines := time.Now().Zone()
	message.ServerAhead = machines - message.UTCOffset
	err = c.states.update(ctx, c.skill, func(kept state) (changes state, err error) {
		message.State = kept
		done := c.running.begin(c.skill.Name)
		reply, err = c.host.Call(ctx, module, limitsOf(c.skill), message, c.forward)
		// A module that goes on after a refusal would give it once for each of its requests.
		if done(); cmp.Or(c.slowed, err) != nil {
			return nil, cmp.Or(c.slowed, err)
		} else if reply.Error != nil {
			return nil, reply.Error
		} else if err := checkEffects(c.skill, reply.Effects); err != nil {
			return nil, err
		}
		reply.Effects, c.redactions, err = redactEffects(c.secrets.Redactor(), reply.Effects)
		return reply.State, err
	})
	if !c.routine && len(reply.State) > 0 {
		c.states.store.Save()
	}
	return reply, err
}

// forward stamps a request with the skill's name here, where the module has no say in it.
func (c *call) forward(ctx context.Context, request string, arguments []byte) ([]byte, error) {
	start := time.Now()
	reply, err := c.warden.Forward(ctx, wire.Envelope{Name: request, Skill: c.skill.Name, Hide: c.secrets.Fingerprint(), Routine: c.routine, Command: c.number}, arguments)
	if head, _, _ := bytes.Cut(reply, []byte("\n")); bytes.Contains(head, []byte(wire.Slow.Holds())) {
		if refused, _ := wire.DecodeReply(head); refused.Error != nil && refused.Error.Kind == wire.Limit {
			c.slowed = refused.Error
		}
	}
	if c.trace != nil {
		c.trace.addRequest(request, arguments, reply, err, time.Since(start))
	}
	return reply, err
}
