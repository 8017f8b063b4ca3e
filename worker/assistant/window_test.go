package assistant

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"aromba/internal/wire"
	"aromba/worker/model"
)

// drawConversation draws some turns that have ended, and one that has not.
func drawConversation(t *rapid.T) (messages []model.Message) {
	text := func(most int) string {
		return strings.Repeat(rapid.SampledFrom([]string{"word ", "10.0.0.1 ", "été 日本"}).Draw(t, "piece"), rapid.IntRange(1, most).Draw(t, "pieces"))
	}
	for turns := rapid.IntRange(0, 5).Draw(t, "turns"); ; turns-- {
		messages = append(messages, model.Message{Role: "user", Content: fmt.Sprint(turns, text(20))})
		for range rapid.IntRange(0, 6).Draw(t, "steps") {
			step := []model.Message{{Role: "assistant"}}
			for range rapid.IntRange(1, 4).Draw(t, "calls") {
				id := fmt.Sprint(len(messages) + len(step))
				step[0].ToolCalls = append(step[0].ToolCalls, model.ToolCall{ID: id})
				step = append(step, model.Message{Role: "tool", ToolCallID: id, Content: wire.Untrusted(text(1200))})
			}
			messages = append(messages, step...)
		}
		if turns == 0 {
			return messages
		}
		messages = append(messages, model.Message{Role: "assistant", Content: text(100)})
	}
}

var wrapperName = regexp.MustCompile(`^<(data-\w+) untrusted>\n`)

func TestFitNeverPartsACallFromItsResult(t *testing.T) {
	flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		whole, room := drawConversation(t), rapid.OneOf(rapid.IntRange(0, 6000), rapid.IntRange(0, 100_000)).Draw(t, "room")
		before := slices.Clone(whole)
		shown := fit(whole, room)
		if !cmp.Equal(whole, before, cmpopts.IgnoreUnexported(model.Thought{})) {
			t.Fatal("the conversation itself was changed")
		}
		var owed []model.ToolCall
		for i, message := range shown {
			if message.Role != "tool" {
				if len(owed) > 0 || (message.Role == "user") != (i == 0 || shown[i-1].Role == "assistant") {
					t.Fatalf("message %d, the %s's, is out of its place", i, message.Role)
				}
				owed = message.ToolCalls
				continue
			}
			if len(owed) == 0 || owed[0].ID != message.ToolCallID {
				t.Fatalf("result %d has no call", i)
			}
			name := wrapperName.FindStringSubmatch(message.Content)
			if owed = owed[1:]; name == nil || !strings.HasSuffix(message.Content, "\n</"+name[1]+">") || !utf8.ValidString(message.Content) {
				t.Fatalf("result %d has lost its wrapper: %q", i, message.Content)
			}
		}
		if len(owed) > 0 || shown[lastQuestion(shown)].Content != whole[lastQuestion(whole)].Content || shown[len(shown)-1].ToolCallID != whole[len(whole)-1].ToolCallID {
			t.Fatal("the question or the last step is not whole")
		}
		// Only the question and the last step at its shortest can be over.
		least := len(split(shown[1:], "assistant")) <= 1 && !slices.ContainsFunc(shown[1:], func(m model.Message) bool { return len(m.Content) > leastResult })
		if weigh(shown...) > room && !least {
			t.Fatalf("it weighs %d, in a room of %d", weigh(shown...), room)
		}
		if weigh(whole...) <= room && weigh(shown...) != weigh(whole...) {
			t.Fatal("what fits was cut")
		}
	})
}
