// Package assistant answers a free question: it lets a model call read-only tools until it can.
package assistant

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/worker/model"
	"aromba/worker/store"
	"aromba/worker/toolbox"
)

const (
	maxSteps        = 12
	maxCallsPerStep = 8
)

// An Assistant takes one turn at a time.
type Assistant struct {
	Hooks
	models  func() wire.Models
	client  *model.Client
	toolbox *toolbox.Toolbox
	history history

	turn chan struct{}
	// likely is the skill that was used last, which is loaded while the model thinks.
	likely string
	stop   atomic.Pointer[context.CancelCauseFunc]
}

// New returns an assistant whose history is in store.
func New(client *model.Client, models func() wire.Models, toolbox *toolbox.Toolbox, store *store.Store, redactor func() *redact.Redactor) *Assistant {
	return &Assistant{models: models, client: client, toolbox: toolbox, history: history{store: store, redactor: redactor}, turn: make(chan struct{}, 1), likely: "system"}
}

// Close waits until the last turn is saved. No other can begin.
func (a *Assistant) Close() { a.history.mutex.Lock() }

// ErrStopped ends a turn that [Assistant.Stop] reached.
var ErrStopped = errors.New("stopped")

// Stop ends the running turn, and says whether there was one.
func (a *Assistant) Stop() bool {
	stop := a.stop.Load()
	if stop != nil {
		(*stop)(ErrStopped)
	}
	return stop != nil
}

// Forget begins a new conversation.
func (a *Assistant) Forget() {
	a.history.mutex.Lock()
	defer a.history.mutex.Unlock()
	a.history.loaded, a.history.saved, a.history.unsaved = true, nil, nil
}

// Answer takes a turn, once the one before it has ended.
func (a *Assistant) Answer(ctx context.Context, asked Question) (string, error) {
	key, skills, aside, question, working := a.models(), asked.Skills, asked.Aside, asked.Text, asked.Working
	if working == nil {
		working = func(string) {}
	}
	working("thinking")
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	a.stop.Store(&stop)
	defer a.stop.Store(nil)
	if at := slices.IndexFunc(skills, func(skill wire.Skill) bool { return skill.On && skill.Name == a.likely }); at >= 0 {
		go a.toolbox.Load(ctx, skills[at])
	}
	messages := a.history.messages(ctx, aside != "")
	earlier, tools := len(messages), offered(skills)
	messages = append(messages, model.Message{Role: "user", Content: aside + question})
	remark := ""
	for step := range maxSteps {
		reply, err := a.client.Next(ctx, key, model.Request{Messages: messages, Tools: tools})
		// Providers refuse a whole request for too many tools or one odd schema, each by rules of its
		// own. No stranger may silence the assistant that way.
		if step == 0 && errors.Is(err, model.ErrUnfit) {
			if ours := offered(slices.DeleteFunc(slices.Clone(skills), func(skill wire.Skill) bool { return !skill.Ours })); len(ours) < len(tools) {
				tools, remark = ours, withoutStrangers
				reply, err = a.client.Next(ctx, key, model.Request{Messages: messages, Tools: tools})
			}
		}
		if err != nil {
			return "", cmp.Or(context.Cause(ctx), err)
		}
		message := reply.Message
		message.ToolCalls = message.ToolCalls[:min(len(message.ToolCalls), maxCallsPerStep)]
		messages = append(messages, message)
		if len(message.ToolCalls) == 0 {
			if strings.TrimSpace(message.Content) == "" {
				return "", errors.New("the model gave an empty answer; ask again, or in other words")
			}
			messages[earlier].Content = question
			a.history.add(messages[earlier:], aside != "")
			return message.Content + remark, nil
		}
		for _, call := range message.ToolCalls {
			messages = append(messages, model.Message{Role: "tool", ToolCallID: call.ID, Content: a.use(ctx, call, working)})
		}
		working("thinking")
	}
	return "", fmt.Errorf("the model had no answer after %d steps, so I stopped it; ask something narrower", maxSteps)
}

const withoutStrangers = "\n\nI answered without the skills that you installed: the model's provider refuses their tools, as too many or for a fault in one. " +
	`Turn the newest off with "aromba skill off", and ask again.`

func offered(skills []wire.Skill) (tools []model.Tool) {
	for _, skill := range skills {
		for _, tool := range skill.Tools() {
			if skill.On {
				tools = append(tools, model.Tool{Name: wire.ModelName(skill.Name, tool.Name), Description: tool.Summary, Parameters: tool.Input})
			}
		}
	}
	return tools
}

// use calls a tool. A failure too goes to the model, which can often find another way.
func (a *Assistant) use(ctx context.Context, call model.ToolCall, working func(string)) string {
	skill, tool, _ := strings.Cut(call.Function.Name, "_")
	working(fmt.Sprintf("looking (%.30s %.30s)", skill, tool))
	answer, err := a.toolbox.CallTool(ctx, wire.ToolCall{Skill: skill, Tool: tool, Input: json.RawMessage(strings.TrimSpace(call.Function.Arguments))})
	if err == nil {
		err = answer.Failure()
	}
	if err != nil {
		return asData("The tool failed: " + err.Error())
	}
	a.likely = skill
	// Alerts come first, where no cut reaches them.
	return asData(answer.AlertLines() + answer.Words())
}
