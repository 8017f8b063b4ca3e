package wire

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// The Worker's requests. Only root may send them: the terminal, or else the Warden.
const (
	Say      Request[Said, Event]      = "say"  // a reply for each Event, up to one that is Done
	CallTool Request[ToolCall, Called] = "call" // the reply's text is the answer's
	GetModel Request[None, Model]      = "model"

	// What root must not do itself, when a skill is installed or removed.
	Examine  Request[Candidate, None] = "module.examine"
	Download Request[Location, None]  = "download" // the connection then carries the file
	Tidy     Request[None, None]      = "tidy"     // forgets all about the skills that are gone
)

// A Candidate is the module of a skill that is being installed.
type Candidate struct {
	Skill  string `json:"skill"`
	Module []byte `json:"module"`
	// Compile is set once the owner has agreed. Until then the module is only read.
	Compile bool `json:"compile,omitempty"`
	// Time and Memory are its manifest's limits, under which it must be able to start.
	Time   time.Duration `json:"time,omitempty"`
	Memory int64         `json:"memory,omitempty"`
}

// A Location is where an asset is. Hosts has each host:port that the Warden has opened for it.
type Location struct {
	URL   string   `json:"url"`
	Hosts []string `json:"hosts"`
	// Release is set for a file of the release host instead.
	Release bool `json:"release,omitempty"`
}

// Said is a message from the owner.
type Said struct {
	Text string `json:"text"`
}

// An Event is a step of the answer to what was said.
type Event struct {
	// Working says what the owner is waiting for.
	Working string `json:"working,omitempty"`
	// Text is the answer so far, until it is Done. It can start anew.
	Text string `json:"text,omitempty"`
	Done bool   `json:"done,omitempty"`
}

// A ToolCall is one call of a skill's tool, or of a watcher.
type ToolCall struct {
	Skill string          `json:"skill"`
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input,omitempty"`
	// Trace asks for the call's requests and log, as its author would want them.
	Trace bool `json:"trace,omitempty"`
}

// Called is how a call went, once it has reached its skill.
type Called struct {
	Error *Error          `json:"error,omitempty"`
	Data  json.RawMessage `json:"data,omitempty"`
	Effects
	Requests []Asked `json:"requests,omitempty"`
	Log      string  `json:"log,omitempty"`
}

// AlertLines returns a line for each of the call's alerts.
func (c Called) AlertLines() string {
	var lines strings.Builder
	for _, alert := range c.Alerts {
		kind := "Alert"
		if alert.Critical {
			kind = "Critical alert"
		}
		lines.WriteString(kind)
		if alert.Subject != "" {
			fmt.Fprintf(&lines, " (%s)", alert.Subject)
		}
		lines.WriteString(": " + strings.Join(strings.Fields(alert.Text), " "))
		if alert.Fix != nil {
			fmt.Fprintf(&lines, " (the skill suggests its chore %s)", alert.Fix.Chore)
		}
		lines.WriteString("\n")
	}
	return lines.String()
}

// Asked is one request of a module, with the Warden's verdict.
type Asked struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	Error     *Error          `json:"error,omitempty"`
	Bytes     int             `json:"bytes"`
	Took      time.Duration   `json:"took"`
}
