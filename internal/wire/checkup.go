package wire

// TestSetModel is [TestModel] for the first or the second of the models that are set.
const TestSetModel Request[WhichModel, Trial] = "model.check"

type WhichModel struct {
	Second bool `json:"second,omitempty"`
}

// A Checkup is what the doctor has found. It holds nothing that tells one server from another.
type Checkup struct {
	Version string `json:"version"`
	// System is the distribution, the kernel and the architecture.
	System string `json:"system,omitempty"`
	// Home says which kind it is.
	Home     string      `json:"home,omitempty"`
	Findings []Diagnosis `json:"findings"`
}

// A Diagnosis is one finding of one check.
type Diagnosis struct {
	Check string `json:"check"`
	Level Level  `json:"level"`
	Text  string `json:"text"`
	// Fix has commands for a shell, in order.
	Fix []string `json:"fix,omitempty"`
}

// A Level says how much a finding matters.
type Level string

const (
	Sound Level = "ok"
	// Noted is worth knowing, and may well be meant.
	Noted     Level = "note"
	Wrong     Level = "wrong"
	Unchecked Level = "skipped"
)
