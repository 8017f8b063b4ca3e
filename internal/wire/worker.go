package wire

import "encoding/json"

// The Worker's requests. Only the terminal may send them.
const (
	Say      Request[Said, Event]               = "say" // a reply for each Event, up to one that is Done
	CallTool Request[ToolCall, json.RawMessage] = "call"
	SetModel Request[ModelKey, None]            = "model.set"
	GetModel Request[None, Model]               = "model"
)

// Said is a message from the owner.
type Said struct {
	Text string `json:"text"`
}

// An Event is a step of the answer to what was said.
type Event struct {
	// Working says what the owner is waiting for.
	Working string `json:"working,omitempty"`
	Text    string `json:"text,omitempty"`
	Done    bool   `json:"done,omitempty"`
}

// A ToolCall is one call of a skill's tool.
type ToolCall struct {
	Skill string          `json:"skill"`
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input,omitempty"`
}

// A Model says which model the assistant uses. It is zero when there is none.
type Model struct {
	Provider string `json:"provider,omitempty" toml:"provider"`
	URL      string `json:"url,omitempty" toml:"url"`
	Name     string `json:"name,omitempty" toml:"name"`
}

// A ModelKey is a model with its key. It travels only toward the Worker.
type ModelKey struct {
	Model
	Key string `json:"key,omitempty" toml:"key"`
}
