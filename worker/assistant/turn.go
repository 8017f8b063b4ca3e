package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/worker/model"
)

// maxSteps includes the last, in which the model has no tools and must answer.
const maxSteps = 12

// A turn is a [Turn] with all that it takes to answer it.
type turn struct {
	*Assistant
	Turn
	standing
	models wire.Models
	system model.Message
	tools  []model.Tool
	// room is the weight of conversation that a request can have.
	room int
	// conversation tells the history whether it has been forgotten meanwhile.
	conversation int
	// asked is the question as it is remembered.
	asked string

	calls []*call
	// circling is set once the model has repeated a call that it was told not to.
	circling bool
	// tookOver is for the owner, who would otherwise never learn that a key has stopped working.
	tookOver string
	line     wire.TurnLine
}

// Answer takes a turn, once the one before it has ended.
func (a *Assistant) Answer(ctx context.Context, question Question) (string, error) {
	question.Working("thinking")
	if err := a.floor.Take(ctx); err != nil {
		return "", err
	}
	defer a.floor.Leave()
	if at := slices.IndexFunc(question.Skills, func(skill wire.Skill) bool { return skill.On && skill.Name == a.likely }); at >= 0 {
		go a.Toolbox.Load(ctx, question.Skills[at])
	}
	if err := a.refresh(ctx); err != nil {
		return "", err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	a.stop.Store(&stop)
	defer a.stop.Store(nil)

	t := a.begin(ctx, question)
	answer, err := t.run(ctx)
	t.end(answer, err, err != nil && ctx.Err() != nil)
	if err == nil && t.tookOver != "" {
		answer += "\n\n(" + t.tookOver + ")"
	}
	return answer, err
}

func (a *Assistant) begin(ctx context.Context, question Question) *turn {
	now := a.Now()
	t := &turn{Assistant: a, Turn: Turn{Question: question}, standing: a.standing,
		models: a.Models(), asked: question.Text + stamp(now), line: wire.TurnLine{Time: now}}
	room, notes := roomIn(t.models.First.Window), ""
	if a.Notes != nil {
		notes = shorten(a.Notes(), max(room/8, leastText))
	}
	t.sought = slices.DeleteFunc(slices.Clone(t.abilities), func(ability Ability) bool { return !ability.Sought })
	var more string
	t.tools, more = offer(question.Skills, t.abilities)
	t.system = model.Message{Role: "system", Content: prompt(more, t.profile, notes)}
	t.room = max(room-weigh(t.system)-weighTools(t.tools), leastRoom)

	t.Messages, t.conversation = a.history.messages(ctx, question.Aside != "")
	t.Begins = len(t.Messages)
	t.Messages = append(t.Messages, model.Message{Role: "user", Content: shorten(question.Aside, t.room/3) + t.asked})
	return t
}

// run lets the model call tools until it answers. If it has not by the last step, it must answer without them.
func (t *turn) run(ctx context.Context) (string, error) {
	if weigh(t.Messages[t.Begins]) > t.room {
		return "", fmt.Errorf("that is too long for the model's window of %d tokens; send the part that matters", t.models.First.Window)
	}
	for step := 1; step < maxSteps && !t.circling; step++ {
		message, err := t.ask(ctx, t.withTools)
		if err != nil || len(message.ToolCalls) == 0 {
			return message.Content, err
		}
		earlier := len(t.calls)
		t.Messages = append(t.Messages, t.step(ctx, message)...)
		if err := t.checkLadder(ctx, t.calls[earlier:]); err != nil {
			return "", err
		}
		t.Working("thinking")
	}
	message, err := t.ask(ctx, t.withoutTools)
	if err != nil {
		return "", err
	} else if strings.TrimSpace(message.Content) == "" {
		return "", fmt.Errorf("the model had no answer after %d steps, so I stopped it; ask something narrower", t.line.Steps)
	}
	return message.Content + "\n\n(I had to stop looking there. Ask me to go on if that is not enough.)", nil
}

// ask gets the model's next message. It asks again, with less, for as long as that is too long, and once more after an empty one.
func (t *turn) ask(ctx context.Context, compose func([]model.Message) model.Request) (model.Message, error) {
	for wasEmpty := false; ; {
		models, err := t.withinCap(ctx)
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return model.Message{}, err
		}
		shown := fit(t.Messages, t.room)
		reply, err := t.Client.Next(ctx, models, compose(shown))
		t.count(ctx, reply)
		t.tookOver = cmp.Or(reply.TookOver, t.tookOver)
		switch {
		case ctx.Err() != nil:
			return model.Message{}, context.Cause(ctx)
		case errors.Is(err, model.ErrTooLong) && t.canShowLess(weigh(shown...)):
			t.room = weigh(shown...) / 2
		case errors.Is(err, model.ErrUnfit) && t.Begins > 0:
			return model.Message{}, fmt.Errorf("%w; or send /new, in case it is the earlier talk that it refuses", err)
		case err != nil:
			return model.Message{}, err
		case len(reply.ToolCalls) > 0 || strings.TrimSpace(reply.Content) != "":
			return reply.Message, nil
		case wasEmpty:
			return model.Message{}, errors.New("the model gave an empty answer twice; ask again, or in other words")
		default:
			wasEmpty = true
		}
	}
}

// canShowLess reports whether half the room would make the conversation any lighter.
func (t *turn) canShowLess(weight int) bool { return weigh(fit(t.Messages, weight/2)...) < weight }

func (t *turn) withTools(shown []model.Message) model.Request {
	return model.Request{Messages: slices.Concat([]model.Message{t.system}, shown), Tools: t.tools, Streaming: t.Streaming}
}

// withoutTools retells the turn in one message. Not every provider takes calls in a request that has no tools, or
// holds a model to an answer in one that has.
func (t *turn) withoutTools(shown []model.Message) model.Request {
	shown = shown[lastQuestion(shown):]
	var text strings.Builder
	text.WriteString(shown[0].Content + "\n\nThe tools gave this:\n")
	for _, step := range split(shown[1:], "assistant") {
		for i, call := range step[0].ToolCalls {
			fmt.Fprintf(&text, "%.64q %.200s\n%s\n", call.Function.Name, call.Function.Arguments, step[i+1].Content)
		}
	}
	return model.Request{Messages: []model.Message{t.system, {Role: "user", Content: text.String() + lastStep}}, Streaming: t.Streaming}
}

// end has the turn remembered and logged, and returns at once. One that failed before it did anything is not
// remembered, since it will be asked again.
func (t *turn) end(answer string, err error, stopped bool) {
	end := "answered"
	if stopped {
		end, answer = "stopped", "(I was stopped before I had an answer.)"
	} else if err != nil {
		end, answer = "failed", "(A fault kept me from answering.)"
	}
	messages := append(slices.Clone(t.Messages[t.Begins:]), model.Message{Role: "assistant", Content: answer})
	messages[0].Content = t.asked
	t.history.mutex.Lock()
	go func() {
		defer t.history.mutex.Unlock()
		if end != "failed" || len(t.calls) > 0 {
			t.history.add(t.conversation, messages, t.Aside != "", t.Redactor())
		}
		t.log(end, answer)
	}()
}
