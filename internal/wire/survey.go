package wire

// ScanServer looks the whole server over now. It is not the Scan of a log.
const ScanServer Request[None, SurveyStep] = "survey"

// A SurveyStep is how the scan is going, and at last what it found.
type SurveyStep struct {
	Step
	Survey *Survey `json:"survey,omitempty"`
}

// A Survey is the outcome of one scan.
type Survey struct {
	Files   int       `json:"files"`
	Seconds float64   `json:"seconds"`
	Found   []Holding `json:"found"`
	Prod    Prod      `json:"prod"`
	// TurnedProdOn is set if it was off before this scan.
	TurnedProdOn bool   `json:"turned_prod_on"`
	Profile      string `json:"profile"`
	// Gaps says what a limit kept the scan from, and Elsewhere has the network and FUSE mounts that it left alone.
	Gaps      []string `json:"gaps,omitempty"`
	Elsewhere []string `json:"elsewhere,omitempty"`
}

// A Holding is data that a scan came upon.
type Holding struct {
	Path string `json:"path"`
	What string `json:"what"`
	// Fenced is false where the owner has removed the fence, or a limit was reached. New is set if this scan added it.
	Fenced bool `json:"fenced"`
	New    bool `json:"new"`
}
