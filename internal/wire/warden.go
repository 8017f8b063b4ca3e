package wire

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// AlreadyRunning is the exit status of a Warden whose home has one.
const AlreadyRunning = 3

// None stands for no arguments, or no data.
type None struct{}

// The Warden's requests, beside those that a module can send. Its table says who may send each.
const (
	Status Request[None, WardenStatus] = "status"
	// Hold keeps an instance that a command started running, until the connection is half closed.
	// A byte then comes back if others still hold it.
	Hold Request[None, None] = "hold"

	Fences      Request[None, []string] = "fences"
	AddFence    Request[Path, Fence]    = "fence.add"
	RemoveFence Request[Path, Fence]    = "fence.remove"

	Skills       Request[None, []Skill]        = "skills"
	Module       Request[SkillName, None]      = "skill.module" // the reply's text is the module
	SwitchSkill  Request[SkillSwitch, None]    = "skill.switch"
	SetSetting   Request[Setting, Setting]     = "skill.set"
	BlameSkill   Request[SkillName, None]      = "skill.blame"
	AllowAddress Request[Address, None]        = "network.allow"
	Dial         Request[HostPort, None]       = "network.dial" // the connection then leads there
	AddLine      Request[WorkerLine, None]     = "journal.add"
	Journal      Request[Last, []JournalLine]  = "journal"
	Verify       Request[None, JournalVerdict] = "journal.verify"
)

// WardenStatus says how an instance is running.
type WardenStatus struct {
	Version string    `json:"version"`
	Since   time.Time `json:"since"`
	// Root is false when an ordinary user stands in for root.
	Root bool `json:"root"`
	// Isolated is false where the Worker could not be given namespaces of its own.
	Isolated bool `json:"isolated"`
	PIN      bool `json:"pin"`
	Code     bool `json:"code"`
	Fences   int  `json:"fences"`
	SkillsOn int  `json:"skills_on"`
}

// Gaps lists, for the owner, the guards that do not hold in this instance.
func (s WardenStatus) Gaps() []string {
	var gaps []string
	if !s.Root {
		gaps = append(gaps, "You stand in for root: Aromba sees only what you may see, the Worker has no user of its own, your other programs can change its fences and journal, and there are no decoys.")
	}
	if !s.Isolated {
		gaps = append(gaps, "No cage can be made here: the Worker's view of files is not narrowed, and only WebAssembly tools and allowed commands run.")
	}
	if !s.Root {
		gaps = append(gaps, "Start it with sudo for every guard.")
	}
	return gaps
}

// A Fence is the result of adding or removing one.
type Fence struct {
	// Path is where the given path lands.
	Path string `json:"path"`
	// Message tells the owner what now holds.
	Message string `json:"message"`
}

// A Skill is an installed skill as the Warden knows it.
type Skill struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Summary string `json:"summary"`
	On      bool   `json:"on"`
	// Why says why a skill is off, and how to turn it on.
	Why string `json:"why,omitempty"`

	Reads    []string            `json:"reads,omitempty"`
	Writes   []string            `json:"writes,omitempty"`
	Commands []string            `json:"commands,omitempty"`
	Settings map[string][]string `json:"settings,omitempty"`
	Time     time.Duration       `json:"time,omitempty"`
	Memory   int64               `json:"memory,omitempty"`

	// Digest is the SHA-256 of the module, if there is one.
	Digest string `json:"digest,omitempty"`
	Offer  Offer  `json:"offer"`
}

// String describes the skill to the owner.
func (s Skill) String() string {
	text := strings.TrimSpace(s.Name + " " + s.Version)
	if s.Summary != "" {
		text += " – " + s.Summary
	}
	add := func(label string, values ...string) {
		if list := strings.Join(values, ", "); list != "" {
			text += "\n" + label + ": " + list
		}
	}
	var tools []string
	for _, tool := range s.Offer.Tools {
		tools = append(tools, tool.Name)
	}
	add("Off", s.Why)
	add("Tools", tools...)
	add("Reads", s.Reads...)
	add("Runs", s.Commands...)
	add("Its chores change", s.Writes...)
	for _, name := range slices.Sorted(maps.Keys(s.Settings)) {
		add("Its "+name, s.Settings[name]...)
	}
	return text
}

type SkillName struct {
	Skill string `json:"skill"`
}

type SkillSwitch struct {
	Skill string `json:"skill"`
	On    bool   `json:"on"`
}

// A Setting holds all the values of one of a skill's settings.
type Setting struct {
	Skill  string   `json:"skill"`
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// An Address is the one place that the Worker may reach for a purpose. No URL closes it.
type Address struct {
	Purpose string `json:"purpose"`
	URL     string `json:"url"`
}

// ForModel is the purpose of the model provider's address.
const ForModel = "model"

type HostPort struct {
	Address string `json:"address"`
}

// A WorkerLine is what the Worker may add to the journal: that it called a tool.
type WorkerLine struct {
	Tool       string    `json:"tool"`
	Failure    ErrorKind `json:"failure,omitempty"`
	Redactions int       `json:"redactions,omitempty"`
}

// Last asks for the newest lines of the journal.
type Last struct {
	Lines int `json:"lines"`
}

// A JournalLine records one action.
type JournalLine struct {
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	// Actor is "root", "warden", "worker", "dashboard", "skill:NAME" or "chore:NAME".
	Actor  string `json:"actor"`
	Action string `json:"action"`
	// Subject is the command, path, tool or address acted on.
	Subject string `json:"subject,omitempty"`
	// Result is "ok" or the kind of error, which Reason then explains.
	Result     string `json:"result"`
	Reason     string `json:"reason,omitempty"`
	Redactions int    `json:"redactions"`
	Violations int    `json:"violations"`
	// Changes counts the files that a run changed.
	Changes int `json:"changes,omitempty"`
	// Hash covers the line before it and the rest of this one. It is the last field.
	Hash string `json:"hash,omitempty"`
}

// A JournalVerdict is the result of checking the journal's chain.
type JournalVerdict struct {
	Lines  int64    `json:"lines"`
	Faults []string `json:"faults,omitempty"`
}
