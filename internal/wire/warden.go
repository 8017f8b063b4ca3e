package wire

import (
	"fmt"
	"strings"
	"time"
)

// The exit statuses of a Warden whose home has one, and of one that "aromba panic" keeps from starting.
const AlreadyRunning, Disarmed = 3, 4

// None stands for no arguments, or no data.
type None struct{}

// The Warden's requests, beside those that a module can send. Its table says who may send each.
const (
	Status Request[None, WardenStatus] = "status"
	// LadderStep is the part of Status that is asked for around each watcher and job.
	LadderStep Request[None, Rung] = "ladder.step"
	// Profile is a few lines about the server, from the latest scan.
	Profile Request[None, string] = "profile"
	// Hold keeps an instance that a command started running, until the connection is half closed.
	// A byte then comes back if others still hold it.
	Hold Request[None, None] = "hold"

	Fences      Request[None, []string] = "fences"
	AddFence    Request[Path, Fence]    = "fence.add"
	RemoveFence Request[Path, Fence]    = "fence.remove"

	AllowAddress Request[Address, None]        = "network.allow"
	Hosts        Request[None, []string]       = "network.hosts" // each host:port that may be dialled now
	Dial         Request[HostPort, None]       = "network.dial"  // the connection then leads there
	AddLine      Request[WorkerLine, None]     = "journal.add"
	AddRootsLine Request[RootsLine, None]      = "journal.root"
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
	// Panicked is set at Cut.
	Panicked bool   `json:"panicked"`
	Ladder   Ladder `json:"ladder"`

	Prod      Prod      `json:"prod"`
	Probation Probation `json:"probation"`

	Pairing Pairing `json:"pairing,omitzero"`
	// Heartbeat is the host that gets one, and HeartbeatFault why the last did not arrive.
	Heartbeat      string `json:"heartbeat,omitempty"`
	HeartbeatFault string `json:"heartbeat_fault,omitempty"`
	// DecoysFault is why an opening of a decoy would go unseen.
	DecoysFault string `json:"decoys_fault,omitempty"`
}

// Gaps lists, for the owner, the guards that do not hold in this instance.
func (s WardenStatus) Gaps() []string {
	var gaps []string
	if !s.Root {
		gaps = append(gaps, "You stand in for root: Aromba sees only what you may see, the Worker has no user of its own, your other programs can change its fences and journal, and there are no decoys.")
	}
	if !s.Isolated {
		gaps = append(gaps, "No cage can be made here: the Worker's view of files is not narrowed, and only WebAssembly tools, allowed commands and, as root, the system skill's green chores run.")
	}
	if s.DecoysFault != "" {
		gaps = append(gaps, "No decoy is watched for who opens it: "+s.DecoysFault+".")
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
	Routine    bool      `json:"routine,omitempty"`
}

// Last asks for the newest lines of the journal.
type Last struct {
	Lines int `json:"lines"`
	// All takes in the routine ones.
	All bool `json:"all,omitempty"`
}

// A RootsLine tells of a change that a command makes by itself, and not through the Warden.
type RootsLine struct {
	Action  string `json:"action"`
	Subject string `json:"subject,omitempty"`
	Fault   string `json:"fault,omitempty"`
}

// A JournalLine records one action.
type JournalLine struct {
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	// Actor is "root", "warden", "worker", "dashboard", "dashboard:USER", "skill:NAME", "chore:NAME" or "telegram:ID".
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
	// Freed is the bytes that a run gave back, and Held those that it kept for Undo.
	Freed int64 `json:"freed,omitempty"`
	Held  int64 `json:"held,omitempty"`
	// Routine marks a watcher's read that was not refused.
	Routine bool `json:"routine,omitempty"`
	// Hash covers the line before it and the rest of this one. It is the last field.
	Hash string `json:"hash,omitempty"`
}

// Who names the actor in the owner's words. A skill's name is only what the Worker has claimed, so it is quoted.
func (l JournalLine) Who() string {
	switch kind, name, _ := strings.Cut(l.Actor, ":"); kind {
	case "worker":
		return "the chat or its assistant"
	case "root":
		return "the terminal"
	case "telegram":
		return fmt.Sprintf("Telegram user %.20s", name)
	case "dashboard":
		if name != "" {
			return fmt.Sprintf("the dashboard, which names %.40q", name)
		}
	case "skill", "chore":
		return fmt.Sprintf("the %s %.50q", kind, name)
	}
	return fmt.Sprintf("the %.50s", l.Actor)
}

// A JournalVerdict is the result of checking the journal's chain.
type JournalVerdict struct {
	Lines  int64    `json:"lines"`
	Faults []string `json:"faults,omitempty"`
}
