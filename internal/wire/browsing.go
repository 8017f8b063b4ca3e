package wire

import (
	"slices"
	"time"
)

// What the dashboard's pages ask the Warden.
const (
	ShowRun       Request[RunNumber, RunReport] = "run.show"
	LastRuns      Request[None, []RunReport]    = "runs.last" // of each chore, without its changes
	LastIntegrity Request[None, Integrity]      = "integrity.last"
	PolicyText    Request[None, None]           = "policy" // the reply's text is policy.toml
	// TurnCodeOff takes the PIN or a code, which then approves nothing else.
	TurnCodeOff Request[Digits, None] = "code.off"
)

// What the Warden passes on to the Worker. The answers are the Worker's own word.
const (
	ShowHealth Request[RangeName, Health] = "health"
	ShowTurns  Request[Skip, TurnPage]    = "turns.page"
)

// A RunReport is what is remembered of a run, whether or not it can be undone.
type RunReport struct {
	Report
	// Chore is empty for a one-off command. What has the values too, or the command.
	Chore string    `json:"chore,omitempty"`
	What  string    `json:"what"`
	Actor string    `json:"actor"`
	Ended time.Time `json:"ended"`
	// Fault is empty if all went well.
	Fault string `json:"fault,omitempty"`
}

// A Range is the time that a chart covers, in columns of one width.
type Range struct {
	Name    string
	Width   time.Duration
	Columns int
}

var Ranges = []Range{{"hour", time.Minute, 60}, {"day", 10 * time.Minute, 144}, {"week", time.Hour, 168},
	{"month", 4 * time.Hour, 180}, {"year", 48 * time.Hour, 183}}

type RangeName struct {
	Range string `json:"range"`
}

// Find returns the range of that name.
func (n RangeName) Find() (Range, error) {
	at := slices.IndexFunc(Ranges, func(r Range) bool { return r.Name == n.Range })
	if at < 0 {
		return Range{}, Errorf(Invalid, "there is no range named %.20q; ask for hour, day, week, month or year", n.Range)
	}
	return Ranges[at], nil
}

// Charted are the metrics that have a [Trend]. All are in percent.
var Charted = []string{"disk", "memory", "cpu"}

// MaxTrends is the most that one metric has.
const MaxTrends = 4

// LongestSilence is how long a measurement holds, since a watcher need not measure on every run.
const LongestSilence = 20 * time.Minute

// A Trend is the history of one metric and subject.
type Trend struct {
	Metric  string `json:"metric"`
	Subject string `json:"subject,omitempty"`
	// Peaks has the highest value in each column up to the present one, or -1 where nothing was measured.
	Peaks []float64 `json:"peaks"`
	// Last and Measured are zero after [LongestSilence].
	Last     float64   `json:"last"`
	Measured time.Time `json:"measured"`
}

// Health is how the server is, by the watchers.
type Health struct {
	// Away is set, and nothing else, if the Worker gave no sound answer.
	Away   bool        `json:"away,omitempty"`
	Alerts AlertDigest `json:"alerts"`
	// Unlisted counts the open alerts that are too many to list.
	Unlisted int `json:"unlisted,omitempty"`
	// Trends has the highest of each metric first.
	Trends   []Trend  `json:"trends"`
	Spending Spending `json:"spending"`
}

// Skip passes over so many of the newest.
type Skip struct {
	Skip int `json:"skip,omitempty"`
}

// TurnsPerPage is the most that a [TurnPage] has.
const TurnsPerPage = 20

// A TurnPage has some of the week's turns, the newest first. Their tools have no arguments.
type TurnPage struct {
	Away     bool       `json:"away,omitempty"`
	Turns    []TurnLine `json:"turns"`
	Count    int        `json:"count"`
	Spending Spending   `json:"spending"`
}
