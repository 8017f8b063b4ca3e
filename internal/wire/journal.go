package wire

import (
	"fmt"
	"strings"
	"time"
)

// The journal's requests.
const (
	AddLine       Request[WorkerLine, None]         = "journal.add"
	AddRootsLine  Request[RootsLine, None]          = "journal.root"
	Journal       Request[Last, []JournalLine]      = "journal"
	BrowseJournal Request[JournalWish, JournalPage] = "journal.browse"
	Verify        Request[None, JournalVerdict]     = "journal.verify"
)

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

// A JournalWish asks for the newest lines that pass all of its filters.
type JournalWish struct {
	// Actor is what comes before any colon, and Action what an action begins with.
	Actor  string `json:"actor,omitempty"`
	Action string `json:"action,omitempty"`
	// Words are looked for in every text of a line, in any letter case.
	Words  string `json:"words,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// All takes in the routine lines.
	All bool `json:"all,omitempty"`
	// Before is an earlier answer's Older.
	Before string `json:"before,omitempty"`
}

// A JournalPage has the newest line first. Only so much is searched at once, so one that is empty may have an Older.
type JournalPage struct {
	Lines []JournalLine `json:"lines"`
	// Older is empty at the journal's start. Reached is how far back the search has come.
	Older   string    `json:"older,omitempty"`
	Reached time.Time `json:"reached,omitzero"`
}
