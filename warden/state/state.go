// Package state keeps what the owner has told the Warden, in one file that is replaced whole.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/approval"
	"aromba/warden/integrity"
	"aromba/warden/schedule"
)

// format stays as it is for as long as members are only added, which is all that a rollback allows.
const format = 1

type State struct {
	Format int              `json:"format"`
	Fences []string         `json:"fences,omitempty"`
	Skills map[string]Skill `json:"skills"`
	Chores map[string]Chore `json:"chores"`
	Guard  approval.Guard   `json:"guard,omitzero"`
	Ladder wire.Ladder      `json:"ladder,omitzero"`
	// Probation is set in a new state, until seven quiet days have passed or the owner ends it.
	Probation           bool `json:"probation,omitempty"`
	ProbationEndedEarly bool `json:"probation_ended_early,omitempty"`
	// Panicked is how a file from before the ladder says Cut.
	Panicked bool    `json:"panicked,omitempty"`
	Pairing  Pairing `json:"pairing,omitzero"`
	// Heartbeat is the address of a dead-man service.
	Heartbeat string `json:"heartbeat,omitempty"`
	// Zone is the owner's time zone, if it is not the server's.
	Zone      string         `json:"zone,omitempty"`
	Timetable schedule.Table `json:"timetable,omitempty"`
	Receipts  Receipts       `json:"receipts,omitzero"`
	// Fenced has more on each of Fences. Lifted has the fences that the owner removed, which no scan puts back.
	Fenced map[string]Fence `json:"fenced,omitempty"`
	Lifted []string         `json:"lifted,omitempty"`
	Prod   Prod             `json:"prod,omitzero"`
	Survey Survey           `json:"survey,omitzero"`
	// DailyCap is the most that models may cost, if the owner has set it.
	DailyCap  wire.Dollars `json:"daily_cap,omitempty"`
	Integrity Integrity    `json:"integrity,omitzero"`
	Decoys    Decoys       `json:"decoys,omitzero"`
	// Runs is the number of the latest run, and LastWithoutUndo of the latest that saved nothing.
	Runs            int `json:"runs,omitempty"`
	LastWithoutUndo int `json:"last_without_undo,omitempty"`

	Updates Updates `json:"updates,omitzero"`

	Dashboard Dashboard `json:"dashboard,omitzero"`
	// Occasions are those for which a product gets a page before the owner has seen it.
	Occasions []wire.Occasion `json:"occasions,omitempty"`

	unknown unknown
}

// Chore is what the owner has decided about one chore.
type Chore struct {
	// Script is the digest of the script that all the rest holds for.
	Script      string `json:"script"`
	ByAssistant bool   `json:"by_assistant,omitempty"`
	// Ours is set if that script came with Aromba.
	Ours   bool              `json:"ours,omitempty"`
	On     bool              `json:"on,omitempty"`
	Colour manifests.Colour  `json:"colour"`
	Values map[string]string `json:"values,omitempty"`
	// Lowered is set if the PIN was given for Colour, which then holds in prod mode too.
	Lowered bool `json:"lowered,omitempty"`
	// Asked is when it was last due and, because of prod mode, got a card.
	Asked time.Time `json:"asked,omitzero"`
	// Seen is the digest, with values, of the run that the owner has seen rehearsed and agreed to.
	Seen string `json:"seen,omitempty"`
	// RaisedCap is set once the owner has said yes to its higher cap, for which a receipt cannot stand.
	RaisedCap bool `json:"raised_cap,omitempty"`
	// Rehearsed waits to be shown in a receipt.
	Rehearsed Rehearsal `json:"rehearsed,omitzero"`
	// Failing is set once the owner has been told that it fails by the clock.
	Failing bool `json:"failing,omitempty"`
}

// Skill is what is kept about one skill.
type Skill struct {
	Off bool `json:"off,omitempty"`
	// Chosen is set once the owner has turned it on, which a skill that starts off waits for.
	Chosen bool `json:"chosen,omitempty"`
	// Crashes counts the times that the Worker went down during one of its calls.
	Crashes  int                 `json:"crashes,omitempty"`
	Settings map[string][]string `json:"settings,omitempty"`
	// Kinds has the kind that each setting had when it was saved.
	Kinds   map[string]string `json:"kinds,omitempty"`
	Secrets map[string]string `json:"secrets,omitempty"`
	// Places has where each secret was to be sent when it was saved.
	Places  map[string]string `json:"places,omitempty"`
	Trusted map[string]Trust  `json:"trusted,omitempty"`

	// The rest is zero for a skill of the release. ID lasts from the first install to the removal.
	ID        string `json:"id,omitempty"`
	Installed Copy   `json:"installed,omitzero"`
	Previous  Copy   `json:"previous,omitzero"`
}

// A Copy is one installed version of a skill, in a folder of its own.
type Copy struct {
	Folder  string `json:"folder"`
	Version string `json:"version"`
	// Sums is the SHA-256 of the list of its files' hashes.
	Sums   string `json:"sums"`
	Signer string `json:"signer,omitempty"`
	Source string `json:"source"`
	Draft  bool   `json:"draft,omitempty"`
}

// Trust is what the owner has given one of a skill's chores beyond its header.
type Trust struct {
	// Script is the digest of the script that it holds for.
	Script  string   `json:"script"`
	Touches []string `json:"touches,omitempty"`
	Reads   []string `json:"reads,omitempty"`
	Network bool     `json:"network,omitempty"`
}

// Load reads the file at path, or its copy if it has been edited. A file that cannot be understood is an error, since going on
// without it would drop the fences.
func Load(path string) (*State, error) {
	content, err := integrity.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return decode(fmt.Appendf(nil, `{"format":%d,"probation":true}`, format))
	}
	if err != nil {
		return nil, err
	}
	state, err := decode(content)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); restore it from a backup, or remove it and set the fences again", path, err)
	}
	if state.Format != format {
		return nil, fmt.Errorf("%s has format %d, and this Aromba reads format %d; use the version that wrote it", path, state.Format, format)
	}
	state.unknown = unknownIn(content, state)
	return state, nil
}

// Edit saves and returns a changed copy. A State that others can see is never changed.
func (s *State) Edit(path string, edit func(*State)) (*State, error) {
	// The fences can be most of it, and an edit only ever replaces one whole, so they need no deep copy.
	rest := *s
	rest.Fences, rest.Fenced = nil, nil
	content, err := json.Marshal(&rest)
	if err != nil {
		return nil, err
	}
	edited, err := decode(content)
	if err != nil {
		return nil, err
	}
	edited.Fences, edited.Fenced, edited.unknown = slices.Clone(s.Fences), maps.Clone(s.Fenced), s.unknown
	edit(edited)
	if content, err = json.Marshal(edited); err == nil {
		content, err = json.MarshalIndent(edited.unknown.addTo(content), "", "\t")
	}
	if err != nil {
		return nil, err
	} else if len(edited.unknown) > 0 {
		edited.unknown = unknownIn(content, edited)
	}
	return edited, integrity.Write(path, append(content, '\n'))
}

func (s *State) EditSkill(name string, edit func(*Skill)) {
	skill := s.Skills[name]
	skill.Settings, skill.Kinds, skill.Trusted = made(skill.Settings), made(skill.Kinds), made(skill.Trusted)
	skill.Secrets, skill.Places = made(skill.Secrets), made(skill.Places)
	edit(&skill)
	s.Skills[name] = skill
}

func made[Value any](values map[string]Value) map[string]Value {
	if values == nil {
		return map[string]Value{}
	}
	return values
}

// Secrets returns the values that nothing may show.
func (s *State) Secrets() (values []string) {
	for _, skill := range s.Skills {
		values = slices.AppendSeq(values, maps.Values(skill.Secrets))
	}
	for _, user := range s.Dashboard.Users {
		values = append(values, user.CodeKey)
	}
	values = append(values, s.Decoys.Files.Tags()...)
	return append(values, s.Guard.CodeKey, s.Pairing.WardenToken, s.Pairing.WorkerToken, s.Heartbeat)
}

func decode(content []byte) (*State, error) {
	state := &State{Skills: map[string]Skill{}, Chores: map[string]Chore{}}
	err := json.Unmarshal(content, state)
	if state.Panicked {
		state.Panicked, state.Ladder = false, wire.Ladder{Step: wire.Cut, Why: "/panic was sent."}
	}
	return state, err
}
