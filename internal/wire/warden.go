package wire

import "time"

// The exit statuses of a Warden whose home has one, and of one that "aromba panic" keeps from starting.
const AlreadyRunning, Disarmed = 3, 4

// None stands for no arguments, or no data.
type None struct{}

// What the Warden is asked about itself. Its table says who may send these, and each of its other requests.
const (
	Status Request[None, WardenStatus] = "status"
	// LadderStep is the part of Status that is asked for around each watcher and job.
	LadderStep Request[None, Rung] = "ladder.step"
	// Profile is a few lines about the server, from the latest scan.
	Profile Request[None, string] = "profile"
	// Hold keeps an instance that a command started running, until the connection is half closed.
	// A byte then comes back if others still hold it.
	Hold Request[None, None] = "hold"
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
