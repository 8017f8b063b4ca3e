package toolbox

import (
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

// CallTool calls a skill's tool. Once the call has reached the skill, a failure
// is in the answer.
func (t *Toolbox) CallTool(ctx context.Context, ask wire.ToolCall) (Answer, error) {
	return t.callNamed(ctx, ask, false)
}

// CallToolOrWatcher is CallTool for the owner, who may also call a watcher.
func (t *Toolbox) CallToolOrWatcher(ctx context.Context, ask wire.ToolCall) (Answer, error) {
	return t.callNamed(ctx, ask, true)
}

func (t *Toolbox) callNamed(ctx context.Context, ask wire.ToolCall, withWatchers bool) (Answer, error) {
	c, err := t.begin(ctx, ask.Skill, ask.Trace)
	if err != nil {
		return Answer{}, err
	}
	var names []string
	for at, tool := range c.skill.Tools() {
		names = append(names, tool.Name)
		if tool.Name != ask.Tool {
			continue
		}
		if err := t.checkInput(tool, ask.Input); err != nil {
			return Answer{}, wire.Errorf(wire.Invalid, "the input does not fit %s: %v; its schema is %s", tool.Name, err, tool.Input)
		}
		return c.answer(ctx, tool.Name, c.partOf(at), wire.Call{Tool: tool.Name, Input: ask.Input})
	}
	for _, watcher := range c.skill.Offer.Watchers {
		if !withWatchers {
			break
		}
		names = append(names, watcher.Name)
		if watcher.Name == ask.Tool {
			return c.answer(ctx, watcher.Name, c.module, wire.Call{Watcher: watcher.Name})
		}
	}
	if len(names) == 0 {
		return Answer{}, wire.Errorf(wire.Missing, "the %s skill has no tools; \"aromba skill show %[1]s\" says what it brings", ask.Skill)
	}
	return Answer{}, wire.Errorf(wire.Missing, "the %s skill has no tool named %.40q; its tools are: %s", ask.Skill, ask.Tool, strings.Join(names, ", "))
}

// CallCommand runs one of a skill's chat commands.
func (t *Toolbox) CallCommand(ctx context.Context, skill, command string, words []string) (Answer, error) {
	c, err := t.begin(ctx, skill, false)
	if err != nil {
		return Answer{}, err
	}
	return c.answer(ctx, "/"+command, c.module, wire.Call{Command: command, Words: words})
}

// begin begins a call that the owner waits for.
func (t *Toolbox) begin(ctx context.Context, name string, traced bool) (*call, error) {
	c, err := t.find(ctx, name)
	if err != nil {
		return nil, err
	}
	t.forgetting.Reset(idleTime)
	t.used.Store(name, time.Now())
	if traced {
		c.trace = &trace{redactor: t.secrets.Redactor()}
	}
	return c, nil
}

// find asks how the skill stands now, since the owner may have turned it off in the middle of a turn.
func (t *Toolbox) find(ctx context.Context, name string) (*call, error) {
	kept, _ := t.found.Load(name)
	known, _ := kept.(wire.Described)
	wanted := wire.SkillName{Skill: fmt.Sprintf("%.100s", name)}
	found, err := wire.FindSkill.Send(ctx, t.warden, wire.Known{SkillName: wanted, Edition: known.Edition})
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

// answer takes every call through the same steps: run, redact, journal, propose.
func (c *call) answer(ctx context.Context, name string, run part, message wire.Call) (answer Answer, _ error) {
	reply, err := run(ctx, message)
	redactor := c.secrets.Redactor()
	line := wire.WorkerLine{Tool: c.skill.Name + " " + name, Routine: c.routine}
	answer.Error = wire.AsError(err)
	if err != nil {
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
