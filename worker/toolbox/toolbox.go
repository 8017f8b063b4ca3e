// Package toolbox calls skills. It runs a module in the host, and passes each of its requests to
// the Warden under the skill's name.
package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"aromba/host"
	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/wire"
)

// idleTime is how long an unused module stays loaded.
const idleTime = 30 * time.Second

// A Toolbox is safe for concurrent use.
type Toolbox struct {
	warden  *wire.Client
	host    *host.Host
	running *running
	secrets Secrets
}

// Secrets are the Worker's own, which the Warden cannot recognize by itself.
type Secrets interface {
	Redactor() *redact.Redactor
	Fingerprint() *redact.Fingerprint
}

// Open returns a toolbox, after telling the Warden of any skill that the last Worker went down in.
func Open(ctx context.Context, home layout.Home, warden *wire.Client, secrets Secrets) (*Toolbox, error) {
	running, suspects, err := openRunning(home.RunningSkills())
	if err != nil {
		return nil, err
	}
	for _, suspect := range suspects {
		if _, err := wire.BlameSkill.Send(ctx, warden, wire.SkillName{Skill: suspect}); errors.Is(err, wire.ErrDown) {
			return nil, err
		}
	}
	host, err := host.New(home.ModuleCache(), idleTime)
	if err != nil {
		return nil, err
	}
	return &Toolbox{warden, host, running, secrets}, nil
}

// Close marks the Worker's end as orderly, so that no skill is blamed for it.
func (t *Toolbox) Close() { t.running.close() }

// Skills returns the installed skills as they stand now.
func (t *Toolbox) Skills(ctx context.Context) ([]wire.Skill, error) {
	return wire.Skills.Send(ctx, t.warden, wire.None{})
}

// Compile fills the disk cache, so that a skill's first call need not wait for the compiler.
func (t *Toolbox) Compile(ctx context.Context) {
	skills, _ := t.Skills(ctx)
	for _, skill := range skills {
		if !skill.On || skill.Digest == "" {
			continue
		}
		done := t.running.begin(skill.Name)
		if err := t.host.Compile(ctx, t.module(skill)); err != nil && ctx.Err() == nil {
			log.Printf("the %s skill could not be compiled ahead of its use: %v", skill.Name, err)
		}
		done()
	}
}

// Load gets a skill ready for a call that may come. If that fails, the call will say why.
func (t *Toolbox) Load(ctx context.Context, skill wire.Skill) {
	defer t.running.begin(skill.Name)()
	t.host.Load(ctx, t.module(skill))
}

// CallTool calls a tool of one of the given skills.
func (t *Toolbox) CallTool(ctx context.Context, skills []wire.Skill, call wire.ToolCall) (wire.Reply, error) {
	at := slices.IndexFunc(skills, func(skill wire.Skill) bool { return skill.Name == call.Skill })
	if at < 0 {
		return wire.Reply{}, wire.Errorf(wire.Missing, "there is no skill named %.40q; \"aromba skill list\" shows them", call.Skill)
	}
	skill := skills[at]
	if !skill.On {
		return wire.Reply{}, wire.Errorf(wire.Refused, "%s", skill.Why)
	}
	var names []string
	for _, tool := range skill.Offer.Tools {
		if names = append(names, tool.Name); tool.Name != call.Tool {
			continue
		}
		if err := checkInput(tool, call.Input); err != nil {
			return wire.Reply{}, wire.Errorf(wire.Invalid, "the input does not fit %s: %v; its schema is %s", tool.Name, err, tool.Input)
		}
		return t.call(ctx, skill, tool.Name, wire.Call{Tool: tool.Name, Input: call.Input})
	}
	return wire.Reply{}, wire.Errorf(wire.Missing, "the %s skill has no tool named %.40q; its tools are: %s", skill.Name, call.Tool, strings.Join(names, ", "))
}

// CallCommand runs one of a skill's chat commands.
func (t *Toolbox) CallCommand(ctx context.Context, skill wire.Skill, command string, words []string) (wire.Reply, error) {
	if !skill.On {
		return wire.Reply{}, wire.Errorf(wire.Refused, "%s", skill.Why)
	}
	return t.call(ctx, skill, "/"+command, wire.Call{Command: command, Words: words})
}

func (t *Toolbox) call(ctx context.Context, skill wire.Skill, name string, call wire.Call) (wire.Reply, error) {
	call.Settings = skill.Settings
	_, call.UTCOffset = time.Now().Zone()
	done := t.running.begin(skill.Name)
	reply, err := t.host.Call(ctx, t.module(skill), host.Limits{Time: skill.Time, Memory: skill.Memory}, call,
		func(ctx context.Context, request string, arguments []byte) ([]byte, error) {
			// The name is stamped here, where the module has no say in it.
			return t.warden.Forward(ctx, wire.Envelope{Name: request, Skill: skill.Name, Hide: t.secrets.Fingerprint()}, arguments)
		})
	done()
	if err != nil {
		reply = wire.Reply{Error: wire.AsError(err)}
	}
	redactor := t.secrets.Redactor()
	text, inText := redactor.String(string(reply.Text))
	data, inData := redactor.JSON(reply.Data)
	// Text and data are two views of one answer.
	line := wire.WorkerLine{Tool: skill.Name + " " + name, Redactions: max(inText, inData)}
	if reply.Error != nil {
		reply.Error.Message, _ = redactor.String(reply.Error.Message)
		// A module chooses its own error's kind, and must not choose the journal's words with it.
		if !slices.Contains(wire.ErrorKinds, reply.Error.Kind) {
			reply.Error.Kind = wire.Failed
		}
		line.Failure = reply.Error.Kind
	}
	if _, err := wire.AddLine.Send(context.WithoutCancel(ctx), t.warden, line); err != nil {
		return wire.Reply{}, err
	}
	if reply.Error != nil {
		return wire.Reply{}, reply.Error
	}
	return wire.Reply{Data: data, Text: []byte(text)}, nil
}

func (t *Toolbox) module(skill wire.Skill) host.Module {
	return host.Module{Name: skill.Name, Digest: skill.Digest, Bytes: func(ctx context.Context) ([]byte, error) {
		_, module, err := wire.Module.SendForText(ctx, t.warden, wire.SkillName{Skill: skill.Name})
		return module, err
	}}
}

func checkInput(tool wire.Tool, input json.RawMessage) error {
	value := map[string]any{}
	if len(input) > 0 && json.Unmarshal(input, &value) != nil {
		return errors.New("it must be a JSON object")
	}
	// Models write null for what they mean to leave out.
	maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
	var schema jsonschema.Schema
	if err := json.Unmarshal(tool.Input, &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(value)
}

// Words returns a tool's answer as text: its own words, or else its data.
func Words(reply wire.Reply) string {
	if len(reply.Text) > 0 {
		return strings.TrimRight(string(reply.Text), "\n")
	}
	return string(reply.Data)
}
