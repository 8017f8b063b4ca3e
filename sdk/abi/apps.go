package abi

import "time"

// An AppQuery asks for every hosted app or, with a Name, for one with the last Lines of its log.
type AppQuery struct {
	Name  string `json:"name,omitempty"`
	Lines int    `json:"lines,omitempty"`
}

// Apps are those that Aromba hosts, in the order of their names.
type Apps struct {
	Apps []App `json:"apps,omitempty"`
}

// An App is as it was found just now, by its health checks.
type App struct {
	Name string `json:"name"`
	// State is "running", "starting", "stopped", "failing" or "not applied".
	State string `json:"state"`
	// Faults says what is wrong with each process that fails.
	Faults    []string  `json:"faults,omitempty"`
	Addresses []string  `json:"addresses,omitempty"`
	Version   int       `json:"version,omitempty"`
	Commit    string    `json:"commit,omitempty"`
	Applied   time.Time `json:"applied,omitzero"`
	// Back is the version that a rollback leads to, if any.
	Back int `json:"back,omitempty"`
	// Restarts counts its crashes since it was last started, and Memory is in bytes.
	Restarts int   `json:"restarts,omitempty"`
	Memory   int64 `json:"memory,omitempty"`
	// Edited is set if its manifest is not the one applied, and Busy while it is being changed.
	Edited bool `json:"edited,omitempty"`
	Busy   bool `json:"busy,omitempty"`
	// AtTerminal is set if no card can change it.
	AtTerminal bool `json:"at_terminal,omitempty"`
	// Watched is set while the apps skill is on, which alerts when it fails.
	Watched bool `json:"watched,omitempty"`
	// Changes are its last few, newest first. They come only with a name.
	Changes []string `json:"changes,omitempty"`
}

// What a skill that may see the apps can propose as a chore, with an app's name as the value "app".
const (
	RestartApp  = "app.restart"
	ApplyApp    = "app.apply"
	RollBackApp = "app.rollback"
)
