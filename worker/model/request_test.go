package model

import (
	"encoding/json"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

var (
	thoughtful = deltas(`{"reasoning_content":"Let me "}`, `{"reasoning_content":"look.","extra_content":{"signed":"SIGN-message"}}`,
		`{"reasoning_details":[{"type":"reasoning.text","text":"One ","index":0,"format":"f"}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","text":"two","signature":"SIGN-text","index":0},{"type":"reasoning.encrypted","data":"SIGN-data"}]}`,
		`{"tool_calls":[{"index":0,"id":"functions.disk:0","function":{"name":"disk","arguments":"{\"n\":1}"},"extra_content":{"signed":"SIGN-call"}}]}`)
	anthropicThinking = events(`{"type":"message_start","message":{"usage":{"input_tokens":9}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"thinking":"Let me look."}}`,
		`{"type":"content_block_delta","index":0,"delta":{"signature":"SIGN-thinking"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"toolu_1","name":"disk","input":{}}}`,
		`{"type":"content_block_delta","index":1,"delta":{"partial_json":"{\"n\":"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"redacted_thinking","data":"SIGN-data"}}`,
		`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"toolu_2","name":"load","input":{}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`)
)

// sentBack returns the request that carries to one provider what another replied.
func sentBack(t *testing.T, body, from, to string, more ...Message) string {
	b := answering(ok(body), scripted{status: 401})
	reply, err := b.ask(t, from, question)
	testbed.Must(t, err)
	b.ask(t, to, append(withResults(reply), more...)...)
	return b.last()
}

func TestThoughtsGoBackToTheirAuthor(t *testing.T) {
	testbed.Has(t, sentBack(t, thoughtful, "openrouter", "openrouter"), "https://openrouter.example/v1/chat/completions Bearer "+key,
		`{"role":"assistant","content":"","tool_calls":[{"id":"functions.disk:0","type":"function","function":{"name":"disk","arguments":"{\"n\":1}"},"extra_content":{"signed":"SIGN-call"}}],`+
			`"reasoning_content":"Let me look.","reasoning_details":[{"format":"f","index":0,"signature":"SIGN-text","text":"One two","type":"reasoning.text"},`+
			`{"data":"SIGN-data","type":"reasoning.encrypted"}],"extra_content":{"signed":"SIGN-message"}},{"role":"tool","content":"Full.","tool_call_id":"functions.disk:0"}`,
		`"stream":true,"stream_options":{"include_usage":true}`, `"max_tokens":8192`)
	testbed.Has(t, sentBack(t, anthropicThinking, "anthropic", "anthropic"), "https://anthropic.example/v1/messages "+key,
		`{"role":"assistant","content":[{"signature":"SIGN-thinking","thinking":"Let me look.","type":"thinking"},{"id":"toolu_1","input":{},"name":"disk","type":"tool_use"},`+
			`{"data":"SIGN-data","type":"redacted_thinking"},{"id":"toolu_2","input":{},"name":"load","type":"tool_use"}]},`+
			`{"role":"user","content":[{"content":"Full.","tool_use_id":"toolu_1","type":"tool_result"},{"cache_control":{"type":"ephemeral"},"content":"Full.","tool_use_id":"toolu_2"`,
		`"system":[{"cache_control":{"type":"ephemeral"},"text":"Help.","type":"text"}]`)
	testbed.HasNot(t, sentBack(t, anthropicThinking, "anthropic", "anthropic", question), "SIGN")
}

func TestAnothersTurnIsMadeFitToSend(t *testing.T) {
	for provider, want := range map[string][]string{
		"anthropic": {`{"id":"call00001","input":{"n":1},"name":"disk","type":"tool_use"}`, `"tool_use_id":"call00001"`},
		"gemini":    {`"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`},
		"deepseek":  {`"reasoning_content":""`},
		"mistral":   {`"id":"call00001"`, `"tool_call_id":"call00001"`, `"stream":true}`},
		"ollama":    {"https://ollama.example/api/chat", `"arguments":{"n":1}`, `"tool_name":"disk"`, `"options":{"num_ctx":16384}`, `"truncate":false`},
	} {
		sent := sentBack(t, thoughtful, "openrouter", provider, question)
		testbed.Has(t, sent, want...)
		testbed.HasNot(t, sent, "SIGN", "Let me look", "functions.disk")
	}
	testbed.HasNot(t, sentBack(t, anthropicThinking, "anthropic", "openai"), "SIGN", "Let me look", "fault")
}

func TestAStoredMessageOfAnyAgeLoads(t *testing.T) {
	var messages []Message
	testbed.Must(t, json.Unmarshal([]byte(`[{"role":"assistant","content":"Hi","tool_calls":[{"id":"1","type":"function",`+
		`"function":{"name":"disk","arguments":"{\"n\":"},"extra_content":{"signed":"SIGN"}}]},{"role":"tool","content":"Full.","tool_call_id":"1"}]`), &messages))
	b := answering(scripted{status: 401})
	b.ask(t, "anthropic", messages...)
	testbed.Has(t, b.last(), `"text":"Hi"`, `"id":"call00001","input":{}`, `"tool_use_id":"call00001"`)
}

func TestARefusalThatSaysHowIsHeeded(t *testing.T) {
	for _, c := range []struct {
		provider      string
		status        int
		words, change string
		added         bool
	}{
		{"openai", 422, `{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}`, "stream_options", false},
		{"openai", 400, `{"error":{"message":"use /v1/responses or set reasoning_effort to 'none'"}}`, `"reasoning_effort":"none"`, true},
		{"ollama", 404, "404 page not found", "/v1/chat/completions", true},
	} {
		b := answering(scripted{status: c.status, body: c.words}, ok(hello))
		for range 2 {
			_, err := b.ask(t, c.provider, question)
			testbed.Must(t, err)
		}
		if len(b.sent) != 3 || strings.Contains(b.sent[0], c.change) == c.added || strings.Contains(b.last(), c.change) != c.added {
			t.Errorf("after %s, these were sent: %q", c.words, b.sent)
		}
	}

	b := answering(ok(anthropicThinking), scripted{status: 400, body: `{"error":{"message":"invalid signature in thinking block"}}`})
	reply, _ := b.ask(t, "anthropic", question)
	if b.ask(t, "anthropic", withResults(reply)...); len(b.sent) != 3 || strings.Contains(b.last(), "SIGN") {
		t.Errorf("these were sent: %q", b.sent)
	}
}

func TestOpenAIsOwnServerIsToldWhatItNeeds(t *testing.T) {
	b := answering(ok(hello))
	b.Next(t.Context(), wire.Models{First: wire.ModelKey{Model: wire.Model{URL: "https://api.openai.com/v1", Name: "gpt-6-luna"}}}, Request{})
	testbed.Has(t, b.last(), `"max_completion_tokens":8192`, `"reasoning_effort":"none"`)
	b.ask(t, "openai")
	testbed.HasNot(t, b.last(), "max_", "reasoning_effort")
}

func TestSchemasAreMadePlain(t *testing.T) {
	const anything = `{"anyOf":[{"type":"string"},{"type":"number"},{"type":"boolean"},{"type":"object"}]}`
	for property, want := range map[string]string{
		`{"type":"integer","minimum":1,"description":"Days"}`:            `{"description":"Days","minimum":1,"type":"integer"}`,
		`{"type":"string","pattern":"\\d+","maxLength":65536,"not":{}}`:  `{"description":"(pattern: \\d+)","type":"string"}`,
		`{"type":["null","array"],"items":{"type":"string"}}`:            `{"items":{"type":"string"},"type":"array"}`,
		`{"type":["string","boolean"]}`:                                  `{"anyOf":[{"type":"string"},{"type":"boolean"}]}`,
		`{"oneOf":[{"type":"null"},{"type":"string"}]}`:                  `{"type":"string"}`,
		`{"type":"integer","enum":[1,2]}`:                                `{"description":"(enum: [1 2])","type":"integer"}`,
		`{"enum":["a","b"]}`:                                             `{"enum":["a","b"],"type":"string"}`,
		`{"type":"object","additionalProperties":false,"properties":{}}`: `{"type":"object"}`,
		`{"$ref":"#/$defs/name"}`:                                        `{"type":"string"}`,
		`{"type":"array"}`:                                               `{"items":` + anything + `,"type":"array"}`,
		`true`:                                                           anything,
	} {
		got := new(schemas).plain([]byte(`{"$defs":{"name":{"type":"string"}},"properties":{"pattern":` + property + `},"required":["pattern","absent"]}`))
		if string(got) != `{"properties":{"pattern":`+want+`},"required":["pattern"],"type":"object"}` {
			t.Errorf("%s became %s", property, got)
		}
	}
	for _, empty := range []string{"", "{}", `{"type":"object"}`} {
		testbed.Has(t, string(new(schemas).plain([]byte(empty))), `{"properties":{},"type":"object"}`)
	}
	const self = `{"$ref":"#"}`
	if endless := new(schemas).plain([]byte(`{"properties":{"a":` + self + `,"b":` + self + `,"c":` + self + `,"d":` + self + `}}`)); len(endless) > 20<<10 {
		t.Errorf("a schema that refers to itself came to %d bytes", len(endless))
	}
}
