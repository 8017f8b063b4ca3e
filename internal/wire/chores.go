package wire

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Chores and their runs.
const (
	Chores      Request[None, []Chore]   = "chores"
	AddChore    Request[Script, Chore]   = "chore.add"
	SaveChore   Request[Script, Step]    = "chore.save" // ends in a card
	RemoveChore Request[ChoreName, None] = "chore.remove"
	Runs        Request[None, []KeptRun] = "runs"
)

type ChoreName struct {
	Name string `json:"name"`
}

// A ChoreRun asks for a chore to be run, with values beside the saved ones.
type ChoreRun struct {
	Name   string            `json:"name"`
	Values map[string]string `json:"values,omitempty"`
	DryRun bool              `json:"dry_run,omitempty"`
	// OrDryRun asks for a dry run in place of probation's refusal.
	OrDryRun bool `json:"or_dry_run,omitempty"`
}

// A ChoreSwitch turns a chore on or off, and may save values and a colour for it.
type ChoreSwitch struct {
	Name   string            `json:"name"`
	On     bool              `json:"on"`
	Values map[string]string `json:"values,omitempty"`
	Colour string            `json:"colour,omitempty"`
}

// A OneOff is a command that is not on the allow list, with what its proposer says that it needs.
type OneOff struct {
	Command string   `json:"command"`
	Touches []string `json:"touches,omitempty"`
	Reads   []string `json:"reads,omitempty"`
	Network bool     `json:"network,omitempty"`
	DryRun  bool     `json:"dry_run,omitempty"`
}

// RunNumber names a run, or the last one if it is zero.
type RunNumber struct {
	Run int `json:"run,omitempty"`
	// Free asks to give up undoing it, for the space.
	Free bool `json:"free,omitempty"`
}

// A Script is a chore's file.
type Script struct {
	Script []byte `json:"script"`
}

// A Chore is a chore as the owner sees it listed.
type Chore struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Author is "aromba", "skill" for another's skill, "owner" or "assistant".
	Author   string            `json:"author"`
	Skill    string            `json:"skill,omitempty"`
	Colour   string            `json:"colour"`
	On       bool              `json:"on"`
	Touches  []string          `json:"touches,omitempty"`
	Values   map[string]string `json:"values,omitempty"`
	Schedule string            `json:"schedule,omitempty"`
	// Fault says why it cannot be run.
	Fault string `json:"fault,omitempty"`
}

func (c Chore) String() string {
	if c.Fault != "" {
		return fmt.Sprintf("%s cannot be run: %s", c.Name, c.Fault)
	}
	words := []string{c.Name}
	for _, name := range slices.Sorted(maps.Keys(c.Values)) {
		words = append(words, name+"="+c.Values[name])
	}
	standing := "off"
	if c.On {
		standing = "on"
	}
	return fmt.Sprintf("%s (%s, %s) – %s", strings.Join(words, " "), c.Colour, standing, c.Summary)
}

// A KeptRun is a run whose saved files are still held.
type KeptRun struct {
	Run     int       `json:"run"`
	Chore   string    `json:"chore"`
	Started time.Time `json:"started"`
	Held    int64     `json:"held"`
	// Undone is set if it was undone but for some files.
	Undone bool `json:"undone,omitempty"`
}

// Values reads words of the form name=value.
func Values(words []string) (map[string]string, error) {
	values := map[string]string{}
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if _, twice := values[name]; !ok || twice {
			return nil, fmt.Errorf("give each value once, like days=30; %q is not that", word)
		}
		values[name] = value
	}
	return values, nil
}
