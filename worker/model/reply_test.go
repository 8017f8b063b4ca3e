package model

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/internal/wire"
)

type recording struct {
	Protocol, Text, Reasoning string
	Status                    int
	Error                     *struct{ Message string }
	Usage                     *struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
	ToolCalls []struct {
		ID, Name  string
		Arguments any
	} `json:"tool_calls"`
}

func TestRecordedReplies(t *testing.T) {
	var expected struct{ Files map[string]recording }
	testbed.Must(t, json.Unmarshal([]byte(corpus.Read(t, "llm-streams/EXPECTED.json")), &expected))
	if files, _ := os.ReadDir(corpus.Path(t, "llm-streams")); len(expected.Files) != len(files)-2 {
		t.Errorf("%d of %d files have an expected result", len(expected.Files), len(files))
	}
	for name, want := range expected.Files {
		for _, bytewise := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " bytewise=", bytewise), func(t *testing.T) {
				b := answering(scripted{status: want.Status, body: corpus.Read(t, "llm-streams/"+name)})
				b.bytewise = bytewise
				synctest.Test(t, func(t *testing.T) { want.check(t, b) })
			})
		}
	}
}

func (want recording) check(t *testing.T, b *bed) {
	provider, _, _ := strings.Cut(want.Protocol, "-")
	streamed := ""
	got, err := b.Next(t.Context(), wire.Models{First: modelOf(provider)}, Request{Streaming: func(soFar string) { streamed = soFar }})
	if want.Usage != nil && (got.Input != want.Usage.Input || got.Output != want.Usage.Output) {
		t.Errorf("the usage is %+v, not %+v", got.Usage, want.Usage)
	}
	if want.Error != nil {
		// The start only, since what follows may be a key.
		testbed.Has(t, fmt.Sprint(err), want.Error.Message[:min(len(want.Error.Message), 26)], strconv.Itoa(want.Status))
		return
	}
	if err != nil || got.Role != "assistant" || got.Content != want.Text || streamed != want.Text || got.Thought.reasoning != want.Reasoning || len(got.ToolCalls) != len(want.ToolCalls) {
		t.Fatalf("got %+v, %v", got, err)
	}
	for i, call := range got.ToolCalls {
		var arguments any
		testbed.Must(t, json.Unmarshal([]byte(call.Function.Arguments), &arguments))
		if want := want.ToolCalls[i]; call.ID == "" || want.ID != "" && call.ID != want.ID || call.Function.Name != want.Name || !reflect.DeepEqual(arguments, want.Arguments) || call.Fault != "" {
			t.Errorf("got %+v, want %+v", call, want)
		}
	}
}

func TestQuirks(t *testing.T) {
	calls := func(pieces ...string) string {
		for i := range pieces {
			pieces[i] = `{"tool_calls":[` + pieces[i] + `]}`
		}
		return deltas(pieces...)
	}
	const a, b = `"function":{"name":"a","arguments":"{\"n\":1}"}`, `"function":{"name":"a","arguments":"{\"n\":2}"}`
	const finish, hi = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`, `{"choices":[{"delta":{"content":"Hi"}}]}`
	for name, c := range map[string]struct{ body, want string }{
		"arguments as an object":  {calls(`{"id":"1","function":{"name":"a","arguments":{"n":1}}}`), `a{"n":1}`},
		"arguments encoded twice": {calls(`{"function":{"name":"a","arguments":"\"{\\\"n\\\":1}\""}}`), `a{"n":1}`},
		"null arguments":          {calls(`{"function":{"name":"a","arguments":null}}`, `{"function":{"name":"b","arguments":"null"}}`), `a{}b{}`},
		"broken arguments":        {calls(`{"function":{"name":"a","arguments":"{\"n\":"}}`), `a{}The arguments must be a JSON object, and you wrote "{\"n\":". Call the tool again.`},
		"a list for arguments":    {calls(`{"function":{"name":"a","arguments":[1]}}`), `a{}The arguments must be a JSON object, and you wrote "[1]". Call the tool again.`},
		"an odd name":             {calls(`{"function":{"name":"a<|end|>"}}`), `unknown{}There is no tool named "a<|end|>". Call one of those offered.`},
		"no id or index":          {calls(`{`+a+`}`, `{`+b+`}`), `a{"n":1}a{"n":2}`},
		"nameless pieces":         {calls(`{"function":{"name":"a","arguments":"{\"n\""}}`, `{"function":{"arguments":":1}"}}`, `{`+b+`}`), `a{"n":1}a{"n":2}`},
		"one index for all":       {calls(`{"index":0,"id":"x",`+a+`}`, `{"index":0,"id":"y",`+b+`}`), `a{"n":1}a{"n":2}`},
		"one id for all":          {calls(`{"index":0,"id":"x",`+a+`}`, `{"index":1,"id":"x",`+b+`}`), `a{"n":1}a{"n":2}`},
		"a call said again":       {calls(`{"index":0,"id":"x",`+a+`}`, `{"index":0,"id":"x",`+a+`}`), `a{"n":1}`},
		"braces ahead":            {calls(`{"index":0,"function":{"name":"a","arguments":"{}"}}`, `{"index":0,"function":{"arguments":"{\"n\":1}"}}`), `a{"n":1}`},
		"interleaved calls": {calls(`{"index":1,"id":7,"function":{"name":"a","arguments":"{"}}`, `{"index":2,`+b+`}`,
			`{"index":1,"function":{"name":"a","arguments":"}"}}`), `a{}a{"n":2}`},
		"comments, BOM and CRLF": {"\ufeff: wait\r\n\r\nevent: x\r\ndata:" + hi + "\r\n\r\n: wait\r\ndata: [DONE]", "Hi"},
		"no empty lines":         {"data: " + hi + "\ndata: " + finish, "Hi"},
		"an event of two lines":  {"data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"Hi\"}}]}\n\n" + events(finish), "Hi"},
		"two finish events":      {events(hi, finish, finish), "Hi"},
		"an empty answer":        {events(finish, "[DONE]"), ""},
		"content in parts":       {deltas(`{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"Hi"}]}`), "Hi"},
		"thinking in the answer": {deltas(`{"content":"<thi"}`, `{"content":"nk>hmm</think>\n\n1 <"}`), "1 <"},
		"thinking never opened":  {deltas(`{"content":"hmm</think>Hi"}`), "Hi"},
		"a cut answer":           {events(hi, `{"choices":[{"finish_reason":"length"}]}`), "Hi\n[The model reached its limit of length here.]"},
		"Ollama's own lines": {`{"message":{"content":"Hi","thinking":"hmm"},"done":false}` + "\n" +
			`{"message":{"tool_calls":[{"function":{"index":0,"name":"a","arguments":{"n":1}}}]},"done":true}`, `Hia{"n":1}`},
	} {
		reply, err := answering(ok(c.body)).ask(t, "openai")
		got, ids := reply.Content, map[string]bool{"": true}
		for _, call := range reply.ToolCalls {
			got, ids[call.ID] = got+call.Function.Name+call.Function.Arguments+call.Fault, true
		}
		if err != nil || got != c.want || len(ids) != len(reply.ToolCalls)+1 {
			t.Errorf("%s: got %s with ids %v, %v", name, got, ids, err)
		}
	}
}

func TestThinkingIsNeverShownHoweverItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.StringMatching(`[a<>/ ]{0,8}`)
		said := words.Draw(t, "said")
		text := thinkOpen + "S" + words.Draw(t, "thought") + thinkClose + said
		d := draft{streaming: func(soFar string) {
			if !strings.HasPrefix(said, soFar) {
				t.Fatalf("%q was shown", soFar)
			}
		}}
		for text != "" {
			length := rapid.IntRange(1, len(text)).Draw(t, "length")
			d.say(text[:length])
			text = text[length:]
		}
		if got := d.answer.whole(); got != said {
			t.Fatalf("got %q", got)
		}
	})
}

// It passes maxStream too.
func TestEdgesOfAReply(t *testing.T) {
	var calls, details []string
	for i := range maxBlocks + 1 {
		calls, details = append(calls, fmt.Sprintf(`{"tool_calls":[{"index":%d}]}`, i)), append(details, `{"reasoning_details":[{}]}`)
	}
	half := strings.Repeat("a", maxWritten/2+1)
	for name, body := range map[string]string{
		"a document": `{"padding":"` + strings.Repeat("a", maxEvent) + `"}`,
		"a line":     "data: " + strings.Repeat("a", maxEvent),
		"an event":   strings.Repeat("data: "+half+"\n", 9),
		"a stream":   strings.Repeat(": "+half+"\n", 65),
		"words":      deltas(`{"content":"`+half+`"}`, `{"reasoning":"`+half+`"}`),
		"calls":      deltas(calls...),
		"details":    deltas(details...),
	} {
		if _, err := answering(ok(body)).ask(t, "openai"); !strings.Contains(fmt.Sprint(err), "over the limit") {
			t.Errorf("%s: %.200v", name, err)
		}
	}
}

func TestCost(t *testing.T) {
	using := func(usage string) string { return strings.TrimSuffix(hello, "}") + `,"usage":{` + usage + "}}" }
	const million = `"prompt_tokens":1000000,"completion_tokens":1000000`
	for _, c := range []struct {
		provider, url, name, body string
		cost                      float64
		estimated                 bool
	}{
		{"openai", "https://api.openai.com/v1", "gpt-6-luna", using(million + `,"prompt_tokens_details":{"cached_tokens":500000}`), 0.555, false},
		{"gemini", "https://a.example", "gemini-3.5-flash-lite", using(million + `,"total_tokens":3000000`), 5.3, false},
		{"anthropic", "https://a.example", "claude-haiku-4-5-20251001",
			`{"type":"message","usage":{"input_tokens":1000000,"cache_read_input_tokens":1000000,"cache_creation_input_tokens":1000000,"output_tokens":1000000}}`, 7.35, false},
		{"openrouter", "https://a.example", "any", using(million + `,"cost":0.25`), 0.25, false},
		{"openrouter", "https://a.example", "any", using(million + `,"cost":-1`), 30, true},
		{"xai", "https://a.example", "any", using(million + `,"cost_in_usd_ticks":5000000000`), 0.5, false},
		{"openai", "https://a.example", "unheard-of", using(million), 30, true},
		{"openai", "http://10.0.0.2:8000/v1", "openai/gpt-oss-20b", using(million), 0, false},
		{"openai", "http://127.0.0.1:4000/v1", "claude-next", using(million), 30, true},
		{"ollama", "https://a.example", "qwen3", using(million), 0, false},
		{"openai", "https://a.example", "unheard-of", hello, 0.005, true},
	} {
		reply, err := answering(ok(c.body)).Next(t.Context(), wire.Models{First: wire.ModelKey{Model: wire.Model{Provider: c.provider, URL: c.url, Name: c.name}}},
			Request{Messages: []Message{{Role: "user", Content: strings.Repeat("a", 2900)}}})
		if err != nil || math.Abs(reply.Cost-c.cost) > 0.0002 || reply.Estimated != c.estimated {
			t.Errorf("%s at %s: %+v, %v", c.name, c.url, reply.Usage, err)
		}
	}
}

// Whatever a server sends, what comes of it can be sent to any provider.
func FuzzReply(f *testing.F) {
	f.Add(hello)
	f.Add(thoughtful)
	f.Add(anthropicThinking)
	f.Add(`{"message":{"content":"<think>a","tool_calls":[{"function":{"name":"a","arguments":{}}}]},"done":true,"eval_count":3}`)
	f.Add(events(`{"error":{"code":429,"message":"later"}}`))
	f.Fuzz(func(t *testing.T, body string) {
		for _, provider := range []string{"openai", "anthropic"} {
			var reply Reply
			err := answering(ok(body)).adapt(t.Context(), modelOf(provider), Request{}, &reply)
			if reply.Cost < 0 || reply.Input < reply.Cached || reply.Output < 0 {
				t.Fatalf("the usage is %+v", reply.Usage)
			} else if err != nil {
				continue
			}
			for _, next := range []string{"openai", "anthropic", "ollama"} {
				b := answering(scripted{status: 401})
				if _, err := b.ask(t, next, withResults(reply)...); len(b.sent) != 1 {
					t.Fatalf("it cannot be sent to %s: %v", next, err)
				}
			}
		}
	})
}
