package assistant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/testbed"
	"aromba/worker/model"
)

// stepWith makes the calls of one message, which are given as names and arguments in turn.
func stepWith(t *testing.T, hooks Hooks, calls ...string) []model.Message {
	var message model.Message
	for i := 0; i < len(calls); i += 2 {
		call := model.ToolCall{ID: fmt.Sprint(i / 2)}
		call.Function.Name, call.Function.Arguments = calls[i], calls[i+1]
		message.ToolCalls = append(message.ToolCalls, call)
	}
	one := turn{Assistant: &Assistant{Hooks: hooks}, Turn: Turn{Question: Question{Working: func(string) {}}}, standing: standing{abilities: hooks.Abilities}}
	return one.step(t.Context(), message)
}

func TestEdgesCallsRunSideBySideAndAnswerInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running, fullHouses atomic.Int32
		nap := Ability{Tool: model.Tool{Name: "nap"}, Use: func(_ context.Context, _ *Turn, arguments json.RawMessage) (string, error) {
			var input struct{ Seconds int }
			json.Unmarshal(arguments, &input)
			if now := running.Add(1); now > maxAtOnce {
				t.Errorf("%d calls run at once", now)
			} else if now == maxAtOnce {
				fullHouses.Add(1)
			}
			defer running.Add(-1)
			time.Sleep(time.Duration(input.Seconds) * time.Second)
			return string(arguments), nil
		}}
		var calls []string
		for seconds := 10; seconds > 0; seconds-- {
			calls = append(calls, "nap", fmt.Sprintf(`{"seconds":%d}`, seconds))
		}
		messages := stepWith(t, Hooks{Abilities: []Ability{nap}}, calls...)
		if len(messages[0].ToolCalls) != maxCallsPerStep || len(messages) != 1+maxCallsPerStep || fullHouses.Load() == 0 {
			t.Fatalf("got %+v, with %d full houses", messages, fullHouses.Load())
		}
		for i, result := range messages[1:] {
			if result.ToolCallID != fmt.Sprint(i) || !strings.Contains(result.Content, calls[2*i+1]) {
				t.Errorf("result %d is %+v", i, result)
			}
		}
		testbed.Has(t, messages[maxCallsPerStep].Content, "Only your first 8")
	})
}

func TestNoSpellingGetsPastTheCheck(t *testing.T) {
	echo := Ability{Tool: model.Tool{Name: "echo"}, Use: func(_ context.Context, _ *Turn, arguments json.RawMessage) (string, error) {
		return "used " + string(arguments), nil
	}}
	hooks := Hooks{Abilities: []Ability{echo}, Check: func(_ *Turn, _ string, arguments json.RawMessage) error {
		if strings.Contains(string(arguments), "bad") {
			return errors.New("not that")
		}
		return nil
	}}
	for _, call := range [][]string{{"echo", `{"a":"b\u0061d"}`}, {"useTool", `{"name":"echo","arguments":"{\"a\":\"b\\u0061d\"}"}`}} {
		testbed.Has(t, stepWith(t, hooks, call...)[1].Content, "not that")
	}
	testbed.Has(t, stepWith(t, hooks, "echo", `{"a":"bad", "a":"good"}`)[1].Content, `used {"a":"good"}`)
}
