package wire

// The Worker's requests about its models, beside [GetModel].
const (
	SetModel  Request[ModelChange, None] = "model.set"
	TestModel Request[ModelKey, Trial]   = "model.test" // fails if waiting would not help
	GetModels Request[None, [2]Model]    = "models"     // the first and the second
)

// The purposes of a second model's address, and of one that is listed only while it is tested.
const (
	ForSecondModel = "second_model"
	ForModelTest   = "model_test"
)

// TestCall is all that a model is asked when it is set.
const TestCall = "This is a test of the connection. Answer OK."

// A Model says which model the assistant uses. It is zero when there is none.
type Model struct {
	Provider string `json:"provider,omitempty" toml:"provider"`
	URL      string `json:"url,omitempty" toml:"url"`
	Name     string `json:"name,omitempty" toml:"name"`
	// Window is how many tokens a request and its reply may come to.
	Window int `json:"window,omitempty" toml:"window,omitempty"`
	// Timeout is for how many seconds it may send nothing.
	Timeout int `json:"timeout,omitempty" toml:"timeout,omitempty"`
	// KeyGone is set if it had a key, which the ladder removed.
	KeyGone bool `json:"key_gone,omitempty" toml:"key_gone,omitempty"`
}

// A ModelKey is a model with its key. It travels only toward the Worker.
type ModelKey struct {
	Model
	Key string `json:"key,omitempty" toml:"key"`
}

// Models holds the assistant's model, and the one that takes over when that is down.
type Models struct {
	First  ModelKey `toml:"model"`
	Second ModelKey `toml:"second,omitempty"`
}

// A ModelChange sets a model, or with a zero one removes it.
type ModelChange struct {
	ModelKey
	Second bool `json:"second,omitempty"`
}

// A Trial is what a test call showed.
type Trial struct {
	// Trouble is a failure that may pass.
	Trouble string `json:"trouble,omitempty"`
	// Window is set if the server tells.
	Window int `json:"window,omitempty"`
}
