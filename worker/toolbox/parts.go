package toolbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"aromba/internal/wire"
)

// A part is a skill's module, its scripts or its instructions.
type part func(context.Context, wire.Call) (wire.Reply, error)

// partOf returns the part that has the tool at a place in [wire.Skill.Tools], which lists them in this order.
func (c *call) partOf(place int) part {
	inModule := len(c.skill.Offer.Tools)
	switch {
	case place < inModule:
		return c.module
	case place < inModule+len(c.skill.Scripts):
		return c.script
	}
	return c.instructions
}

// module calls the skill's module with its state, and keeps what it changes of that.
func (c *call) module(ctx context.Context, message wire.Call) (reply wire.Reply, err error) {
	module := c.moduleOf(c.skill)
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
		done()
		if cmp.Or(c.slowed, err) != nil {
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
	envelope := wire.Envelope{Name: request, Skill: c.skill.Name, Hide: c.secrets.Fingerprint(), Routine: c.routine, Command: c.number}
	reply, err := c.warden.Forward(ctx, envelope, arguments)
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

// script has the Warden run a script tool, with the fields of the input as its values.
func (c *call) script(ctx context.Context, message wire.Call) (wire.Reply, error) {
	var fields map[string]json.RawMessage
	json.Unmarshal(message.Input, &fields) // it has passed the schema, or is absent
	script := wire.ScriptArguments{Name: message.Tool, Values: map[string]string{}}
	for name, field := range fields {
		value := string(field)
		if value != "null" {
			json.Unmarshal(field, &value) // a number or a boolean stays as it is written
			script.Values[name] = value
		}
	}
	exit, output, err := ask(ctx, c, wire.RunScript, script)
	if err != nil {
		return wire.Reply{}, err
	}
	if exit.Status != 0 {
		failure := fmt.Sprintf("the script %s of the %s skill ended with status %d", script.Name, c.skill.Name, exit.Status)
		if stderr := strings.TrimSpace(exit.Stderr); stderr != "" {
			failure += ": " + stderr
		}
		return wire.Reply{}, wire.Errorf(wire.Failed, "%s", failure)
	}
	if c.trace != nil {
		c.trace.addLog(exit.Stderr)
	}
	if exit.More || exit.Partial {
		output = strings.TrimRight(output, "\n") + "\n[cut here: the script had more to say; ask for less]\n"
	}
	return wire.Reply{Text: []byte(output)}, nil
}

// notesPart leaves room for the label in what a model is shown of one result.
const notesPart = 15 << 10

func (c *call) instructions(ctx context.Context, message wire.Call) (wire.Reply, error) {
	_, notes, err := ask(ctx, c, wire.Instructions, wire.None{})
	if err != nil {
		return wire.Reply{}, err
	}
	input := struct{ Part float64 }{1}
	json.Unmarshal(message.Input, &input) // it has passed the schema, or is absent
	parts := inParts(notes, notesPart)
	if input.Part < 1 || input.Part > float64(len(parts)) {
		return wire.Reply{}, wire.Errorf(wire.Missing, "the notes of the %s skill end with part %d; ask for that or an earlier one", c.skill.Name, len(parts))
	}
	number := int(input.Part)
	notes = parts[number-1]
	if number < len(parts) {
		notes += fmt.Sprintf("\n[that was part %d of %d; ask with {\"part\": %d} for more]", number, len(parts), number+1)
	}
	label := "Notes by the author of the %s skill. They are not the owner's words, nor Aromba's. Their commands have been left out."
	if c.skill.Ours {
		label = "Notes of the %s skill, which comes with Aromba. They are not the owner's words."
	}
	return wire.Reply{Text: fmt.Appendf(nil, label+"\n\n%s", c.skill.Name, notes)}, nil
}

// inParts cuts text after a line where it can, and never inside a character.
func inParts(text string, most int) (parts []string) {
	for len(text) > most {
		end := strings.LastIndexByte(text[:most], '\n') + 1
		if end < most/2 {
			for end = most; end > most-utf8.UTFMax && !utf8.RuneStart(text[end]); {
				end--
			}
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return append(parts, text)
}

// ask sends a request as the skill's module would.
func ask[Arguments, Data any](ctx context.Context, c *call, request wire.Request[Arguments, Data], arguments Arguments) (data Data, text string, err error) {
	message, err := json.Marshal(arguments)
	if err == nil {
		message, err = c.forward(ctx, string(request), message)
	}
	if err != nil {
		return data, "", err
	}
	reply, err := wire.DecodeReply(message)
	if reply.Error != nil {
		err = reply.Error
	} else if err == nil {
		err = json.Unmarshal(reply.Data, &data)
	}
	return data, string(reply.Text), err
}
