package model

import (
	"cmp"
	"encoding/json"
	"net/http"
)

type object = map[string]any

// unsigned is what Google's documentation gives for a call that another model made.
var unsigned = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)

// An openAIMessage is a message as it is sent, in OpenAI's protocol or in Ollama's.
type openAIMessage struct {
	Role       string       `json:"role"`
	Content    string       `json:"content"`
	ToolCalls  []openAICall `json:"tool_calls,omitempty"`
	ToolCallID string       `json:"tool_call_id,omitempty"`
	ToolName   string       `json:"tool_name,omitempty"`

	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	Thinking         string          `json:"thinking,omitempty"`
	Details          []*block        `json:"reasoning_details,omitempty"`
	Extra            json.RawMessage `json:"extra_content,omitempty"`
}

type openAICall struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function openAIFunction  `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type openAIFunction struct {
	Name      string `json:"name"`
	Arguments any    `json:"arguments"`
}

type openAITool struct {
	Type     string `json:"type"`
	Function Tool   `json:"function"`
}

func (e *exchange) forOpenAI() object {
	body := e.chat(e.openAIMessages())
	if !e.noStreamOptions {
		body["stream_options"] = object{"include_usage": true}
	}
	if e.noReasoning {
		body["reasoning_effort"] = "none"
	}
	if e.provider.LengthField != "" {
		body[e.provider.LengthField] = min(maxTokens, e.Window/2)
	}
	return body
}

// forOllama is for Ollama's own protocol. By OpenAI's it takes no window, uses 4,096 tokens on most
// machines, and drops what does not fit without a word.
func (e *exchange) forOllama() object {
	messages, names := e.openAIMessages(), map[string]string{}
	for i, message := range messages {
		for j, call := range message.ToolCalls {
			names[call.ID] = call.Function.Name
			message.ToolCalls[j].Function.Arguments = json.RawMessage(call.Function.Arguments.(string))
		}
		messages[i].ToolName = names[message.ToolCallID]
	}
	body := e.chat(messages)
	body["options"] = object{"num_ctx": e.Window}
	body["truncate"], body["shift"] = false, false
	return body
}

func (e *exchange) chat(messages []openAIMessage) object {
	body := object{"model": e.Name, "messages": messages, "stream": true}
	var tools []openAITool
	for _, tool := range e.tools() {
		tools = append(tools, openAITool{"function", tool})
	}
	if tools != nil {
		body["tools"] = tools
	}
	return body
}

func (e *exchange) openAIMessages() (messages []openAIMessage) {
	for _, message := range e.conversation() {
		thought := message.Thought
		sent := openAIMessage{Role: message.Role, Content: message.Content, ToolCallID: message.ToolCallID, Details: thought.blocks, Extra: thought.extra}
		switch {
		case thought.field == "reasoning_content" || e.provider.NeedsReasoning && message.Role == "assistant":
			sent.ReasoningContent = &thought.reasoning
		case thought.field == "thinking":
			sent.Thinking = thought.reasoning
		case thought.blocks == nil:
			sent.Reasoning = thought.reasoning
		}
		for j, call := range message.ToolCalls {
			if e.provider.NeedsSignature && j == 0 && call.Extra == nil && thought.author == "" {
				call.Extra = unsigned
			}
			sent.ToolCalls = append(sent.ToolCalls, openAICall{call.ID, "function", openAIFunction{call.Function.Name, call.Function.Arguments}, call.Extra})
		}
		messages = append(messages, sent)
	}
	return messages
}

// A delta is a piece of a message, or a whole one.
type delta struct {
	Content, Refusal    words
	ReasoningContent    words `json:"reasoning_content"`
	Reasoning, Thinking words
	Details             []*block `json:"reasoning_details"`
	Extra               opaque   `json:"extra_content"`
	ToolCalls           []struct {
		Index    *int
		ID       words
		Function struct {
			Name      string
			Arguments verbatim
		}
		Extra opaque `json:"extra_content"`
	} `json:"tool_calls"`
}

type openAIUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached int `json:"cached_tokens"`
		Stored int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	// DeepSeek's
	Hits int `json:"prompt_cache_hit_tokens"`
	// OpenRouter's. With the owner's own key to a provider, Cost is only OpenRouter's fee.
	Cost        *float64
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
	// xAI's
	Ticks float64 `json:"cost_in_usd_ticks"`
}

func (u *openAIUsage) counts() counts {
	if u.Ticks > 0 {
		u.Cost = new(u.Ticks / 1e10)
	} else if u.Cost != nil && u.OwnKey {
		*u.Cost += u.CostDetails.Upstream
	}
	return counts{u.Prompt, max(u.Details.Cached, u.Hits), u.Details.Stored, u.Completion, u.Total - u.Prompt - u.Completion, u.Cost}
}

func (d *draft) takeOpenAI(encoded []byte) error {
	var event struct {
		Error   opaque
		Usage   *openAIUsage
		Choices []struct {
			Delta, Message *delta
			Finish         string `json:"finish_reason"`
			Error          opaque
		}
		// Ollama's
		Message *delta
		Done    bool
		Reason  string `json:"done_reason"`
		Read    int    `json:"prompt_eval_count"`
		Written int    `json:"eval_count"`
	}
	err := json.Unmarshal(encoded, &event)
	if event.Usage != nil {
		d.counts = event.Usage.counts()
	}
	switch {
	case event.Error != nil:
		return complaint(http.StatusOK, encoded)
	case err != nil:
		return d.garbled(err)
	case len(event.Choices) > 0:
		choice := event.Choices[0]
		if choice.Error != nil || choice.Finish == "error" {
			return complaint(http.StatusOK, choice.Error)
		}
		d.finish = cmp.Or(choice.Finish, d.finish)
		d.ended = d.ended || d.finish != "" || choice.Delta == nil && choice.Message != nil
		return d.takeDelta(cmp.Or(choice.Delta, choice.Message, &delta{}))
	case event.Message != nil:
		d.ended, d.finish = event.Done, event.Reason
		d.counts = counts{input: event.Read, output: event.Written}
		return d.takeDelta(event.Message)
	}
	return nil
}

func (d *draft) takeDelta(piece *delta) error {
	d.begun = true
	reasoning := cmp.Or(piece.ReasoningContent, piece.Reasoning, piece.Thinking)
	if err := d.grow(len(piece.Content), len(piece.Refusal), len(reasoning), len(piece.Extra)); err != nil {
		return err
	}
	d.say(string(piece.Content + piece.Refusal))
	d.reasoning.WriteString(string(reasoning))
	switch {
	case piece.ReasoningContent != "":
		d.reasoningField = "reasoning_content"
	case piece.Thinking != "":
		d.reasoningField = "thinking"
	}
	if piece.Extra != nil {
		d.extra = json.RawMessage(piece.Extra)
	}
	for _, detail := range piece.Details {
		if err := d.detail(detail); err != nil {
			return err
		}
	}
	for _, call := range piece.ToolCalls {
		d.call(draftCall{call.Index, string(call.ID), call.Function.Name, call.Function.Arguments, json.RawMessage(call.Extra)})
		if err := d.grow(len(call.ID), len(call.Function.Name), len(call.Function.Arguments), len(call.Extra)); err != nil {
			return err
		}
	}
	return nil
}
