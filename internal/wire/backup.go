package wire

import "time"

// A Backup says what is in one.
type Backup struct {
	Version string    `json:"version"`
	Made    time.Time `json:"made"`
	Fences  int       `json:"fences"`
	PIN     bool      `json:"pin"`
	Code    bool      `json:"code"`
	Model   bool      `json:"model"`
	// Chores counts those in mine/, and Skills names the installed ones.
	Chores    int      `json:"chores"`
	Skills    []string `json:"skills,omitempty"`
	Paired    bool     `json:"paired"`
	Heartbeat bool     `json:"heartbeat"`
	Step      Rung     `json:"step"`
	// Apps are those whose manifests it has.
	Apps []string `json:"apps,omitempty"`
	// Hosts are those that the Worker may reach. Approvers begin with the chat's owner.
	Hosts     []string `json:"hosts,omitempty"`
	Approvers []Person `json:"approvers,omitempty"`
}

// Restored says how a restore has left a home.
type Restored struct {
	Backup
	// Kept is a backup of what was replaced or, if that was too damaged for one, the folder with its files.
	Kept string `json:"kept,omitempty"`
}
