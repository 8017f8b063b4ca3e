package calendar

import (
	"encoding/json"
	"fmt"
	"testing"

	"aromba/internal/testbed"
	"aromba/worker/assistant"
	"aromba/worker/model"
)

// use calls a tool within a turn, which then has its result.
func (b *bed) use(turn *assistant.Turn, tool, arguments string) string {
	for _, ability := range b.Join(b.t.Context(), assistant.Hooks{}).Abilities {
		if ability.Name == toolPrefix+tool {
			result, err := ability.Use(b.t.Context(), turn, json.RawMessage(arguments))
			if err != nil {
				result = err.Error()
			}
			turn.Messages = append(turn.Messages, model.Message{Role: "tool", Content: result})
			return result
		}
	}
	return "no such tool"
}

func asked(text string) *assistant.Turn {
	return &assistant.Turn{Question: assistant.Question{Text: text, OwnersWords: true}, Messages: []model.Message{{Role: "user", Content: text}}}
}

func TestTheOwnerIsToldOfEachChangeByTheModel(t *testing.T) {
	b, turn := newBed(t), asked("tidy my reminders")
	b.wish(0, "friday at 9 to renew")
	b.use(turn, "remind", `{"number":1,"when":"every monday","title":"nothing"}`)
	same(t, b.heard(), "The assistant changed reminder 1. Mon 11 Jan 2027 09:00, then every week: nothing\n"+
		"To have it as it was: /reminders change 1 once Fri 8 Jan 2027 09:00 to renew")
	same(t, b.wish(1, "once Fri 8 Jan 2027 09:00 to renew"), "Fri 8 Jan 2027 09:00 to renew")

	testbed.Has(t, b.use(&assistant.Turn{}, "delete", `{"number":1}`), "has not asked")
	testbed.Has(t, b.use(turn, "remind", `{}`), "1. Fri 8 Jan 2027 09:00: renew")
	b.use(turn, "delete", `{"number":1}`)
	b.restart()
	same(t, b.heard(), "The assistant deleted reminder 1. Fri 8 Jan 2027 09:00: renew\nTo have it back: /remind Fri 8 Jan 2027 09:00 to renew")

	testbed.Has(t, b.use(turn, "remind", `{"when":"whenever","title":"x"}`), "not understood")
	for range maxChanges {
		b.use(turn, "remind", `{"when":"2027-01-08T09:00:00","title":"x"}`)
	}
	testbed.Has(t, b.use(turn, "delete", `{"number":2}`), "one turn may change 5")
	testbed.Has(t, b.heard(), "added reminder 5.")
}

func TestATitleStaysOutOfOtherToolsArguments(t *testing.T) {
	b, turn := newBed(t), asked("what is on, and is postgres up?")
	b.wish(0, "friday to see Dr Medlar")
	b.addFile("work", "SUMMARY:Interview at Quince & Sons|LOCATION:Damson Road|DTSTART:20270107", "SUMMARY:nginx|DTSTART:20270107", "SUMMARY:postgres|DTSTART:20270107",
		"SUMMARY:redis|DTSTART:20270107", "SUMMARY:歯医者の予約|DTSTART:20270107", "SUMMARY:Sloe gin|DTSTART:soon")
	b.use(turn, "agenda", `{}`)
	b.restart()
	turn.Messages = append(turn.Messages, model.Message{Role: "tool", Content: "nginx.service has failed"})
	for text, isRefused := range map[string]bool{
		"/var/log/interview-at-quince-sons": true, "at%20Quince%20Sons": true, "xInterviewAtQuince": true, "DAMSON road": true, "see dr medlar": true,
		"/tmp/x歯医者の予約.log": true, "sloe gin": true, "redis": true,
		"nginx": false, "postgres": false, "redistribute": false, "/var/log/syslog": false,
	} {
		arguments := fmt.Appendf(nil, `{"paths":[{"path":%q}]}`, text)
		if err := b.confide(turn, "system_search", arguments); (err != nil) != isRefused {
			t.Errorf("%s: got %v", text, err)
		}
		testbed.Must(t, b.confide(turn, toolPrefix+"remind", arguments), b.confide(asked("a new conversation"), "system_search", arguments))
	}
}
