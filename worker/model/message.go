package model

import (
	"encoding/json"

	"aromba/internal/wire"
)

// A Request asks for a model's next message.
type Request struct {
	Messages []Message
	Tools    []Tool
	// Streaming, if set, is given the answer as it grows. A retry starts it anew.
	Streaming func(soFar string)
	// trial ends the reply at its first piece.
	trial bool
}

// A Reply is a model's message, and what it took.
type Reply struct {
	Message
	By wire.Model
	Usage
	// TookOver says why one model has just taken over from the other, if it has.
	TookOver string
}

// Usage is counted in tokens and dollars.
type Usage struct {
	// Input includes Cached, which the provider had kept from an earlier request.
	Input, Cached, Output int
	Cost                  float64
	// Estimated is set if the provider gave no counts, or the model's price is not known.
	Estimated bool
}

// A Message is one step of a conversation with a model. Its JSON is for storing.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Thought is needed only until the end of its turn.
	Thought Thought `json:"-"`
}

// A Thought is what a model wants to see again, as it came, when it is given its calls' results.
type Thought struct {
	// author is the only model that it is sent to.
	author string
	// The reasoning goes back in the field that it came in.
	field, reasoning string
	blocks           []*block
	extra            json.RawMessage
}

// A ToolCall is a model's wish to use a tool.
type ToolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name string `json:"name"`
		// Arguments is always a JSON object.
		Arguments string `json:"arguments"`
	} `json:"function"`
	// Fault is set if the model wrote arguments that are no JSON object. The call must then not be
	// made: these words are its result, and have the model try again.
	Fault string `json:"fault,omitempty"`
	// Extra is the provider's own, and goes with the message's Thought.
	Extra json.RawMessage `json:"-"`
}

// A Tool is offered to a model.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}
