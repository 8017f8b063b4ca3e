package assistant

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"aromba/internal/wire"
	"aromba/worker/model"
	"aromba/worker/wording"
)

const (
	maxCallsPerStep = 8
	// maxAtOnce bounds the memory of a step, since each call has a module's instance of its own.
	maxAtOnce = 4
	// maxSame lets the model look once more, as it should after a change.
	maxSame = 2
	// maxResult is the most of one tool's result that the model is shown.
	maxResult = 16 << 10
)

// A call is one use of a tool. Its arguments are in their one spelling, so that a repeat can be told.
type call struct {
	name      string
	arguments json.RawMessage
	result    string
	err       error
}

// step makes a message's calls, and returns it with their results in order.
func (t *turn) step(ctx context.Context, message model.Message) []model.Message {
	dropped := max(len(message.ToolCalls)-maxCallsPerStep, 0)
	message.ToolCalls = message.ToolCalls[:len(message.ToolCalls)-dropped]
	var names []string
	for _, wish := range message.ToolCalls {
		c := t.admit(wish)
		t.calls = append(t.calls, c)
		names = append(names, fmt.Sprintf("%.40s", strings.Replace(c.name, "_", " ", 1)))
	}
	t.Working("looking (" + strings.Join(slices.Compact(names), ", ") + ")")
	t.log(wire.Unfinished, "")
	calls := t.calls[len(t.calls)-len(message.ToolCalls):]
	t.makeCalls(ctx, calls)

	messages := []model.Message{message}
	for i, c := range calls {
		if skill, _, ok := strings.Cut(c.name, "_"); ok && c.err == nil {
			t.likely = skill
		}
		messages = append(messages, model.Message{Role: "tool", ToolCallID: message.ToolCalls[i].ID, Content: c.asData()})
	}
	if dropped > 0 {
		messages[len(calls)].Content += fmt.Sprintf("\nOnly your first %d calls were made.", maxCallsPerStep)
	}
	return messages
}

// admit reads a call, and refuses one that is broken or has been made enough.
func (t *turn) admit(wish model.ToolCall) *call {
	c := &call{name: wish.Function.Name, arguments: json.RawMessage(wish.Function.Arguments)}
	if wish.Fault != "" {
		c.err = errors.New(wish.Fault)
	} else if c.name == useTool.Name {
		c.name, c.arguments, c.err = unwrap(c.arguments)
	}
	// Spelling them anew also leaves one value for each key, so that what is checked is what is used.
	object, broken := decodeObject(c.arguments)
	if c.arguments, c.err = nil, cmp.Or(c.err, broken); c.err == nil {
		c.arguments = encode(object)
	}
	same := 0
	for _, earlier := range t.calls {
		if earlier.name == c.name && string(earlier.arguments) == string(c.arguments) {
			same++
		}
	}
	if same >= maxSame && c.err == nil {
		c.err = errors.New("you have made this very call twice, so it was not made again; go by its results, or try something else")
	}
	t.circling = t.circling || same > maxSame
	return c
}

// makeCalls makes those that were admitted, side by side.
func (t *turn) makeCalls(ctx context.Context, calls []*call) {
	var running sync.WaitGroup
	places := make(chan struct{}, maxAtOnce)
	for _, c := range calls {
		if c.err == nil {
			places <- struct{}{}
			running.Go(func() {
				defer func() { <-places }()
				c.result, c.err = t.use(ctx, c.name, c.arguments)
			})
		}
	}
	running.Wait()
}

// use makes one call that the hooks let through: of an ability, or else of a skill's tool.
func (t *turn) use(ctx context.Context, name string, arguments json.RawMessage) (string, error) {
	if err := context.Cause(ctx); err != nil {
		return "", err
	}
	for _, check := range []func(*Turn, string, json.RawMessage) error{t.Confide, t.Check} {
		if check == nil {
			continue
		}
		if err := check(&t.Turn, name, arguments); err != nil {
			return "", err
		}
	}
	if ability, ok := named(t.abilities, name); ok {
		return ability.Use(ctx, &t.Turn, arguments)
	}
	skill, tool, _ := strings.Cut(name, "_")
	answer, err := t.Toolbox.CallTool(ctx, wire.ToolCall{Skill: skill, Tool: tool, Input: arguments})
	if errors.Is(err, wire.Missing) {
		return "", fmt.Errorf("%w; look for the right one with %s", err, findTools.Name)
	} else if err != nil {
		return "", err
	}
	// Alerts come first, where no cut reaches them.
	return answer.AlertLines() + answer.Words(), answer.Failure()
}

// asData is the call's result as the model is shown it. It is shown a failure too, since it can often find another way.
func (c *call) asData() string {
	text := c.result
	if c.err != nil {
		text = "The tool failed: " + c.err.Error()
	}
	return wire.Untrusted(wording.Cut(text, maxResult, wording.AskForLess))
}

// checkLadder ends a turn whose calls meet any safety step, even Slow, since the model would pay to try each again.
// A skill can word its failure as it likes, so the Warden is asked.
func (t *turn) checkLadder(ctx context.Context, calls []*call) error {
	if !slices.ContainsFunc(calls, func(c *call) bool { return c.err != nil }) {
		return nil
	}
	if step, _ := wire.LadderStep.Send(ctx, t.Warden, wire.None{}); step > wire.Calm {
		return fmt.Errorf("that question was stopped, since %s", step.Holds())
	}
	return nil
}

func decodeObject(arguments json.RawMessage) (object map[string]any, _ error) {
	decoder := json.NewDecoder(strings.NewReader(string(arguments)))
	decoder.UseNumber()
	if !json.Valid(arguments) || decoder.Decode(&object) != nil || object == nil {
		return nil, errors.New("the arguments must be a JSON object; write the call again")
	}
	return object, nil
}

// encode leaves "<" and "&" as they are, for a model or the owner to read.
func encode(value any) json.RawMessage {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.Encode(value) // it has been JSON before
	return json.RawMessage(strings.TrimSpace(text.String()))
}
