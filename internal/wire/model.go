package wire

// A Model says which model the assistant uses. It is zero when there is none.
type Model struct {
	Provider string `json:"provider,omitempty" toml:"provider"`
	URL      string `json:"url,omitempty" toml:"url"`
	Name     string `json:"name,omitempty" toml:"name"`
	// Window is how many tokens a request and its reply may come to.
	Window int `json:"window,omitempty" toml:"window,omitempty"`
}

// A ModelKey is a model with its key. It travels only toward the Worker.
type ModelKey struct {
	Model
	Key string `json:"key,omitempty" toml:"key"`
}

// Models holds the assistant's model, and the one that takes over when that is down.
type Models struct{ First, Second ModelKey }

// TestCall is all that a model is asked when it is set.
const TestCall = "This is a test of the connection. Answer OK."
