package wire

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// What the Warden is asked about skills.
const (
	Skills       Request[None, []Skill]       = "skills"
	SkillsSince  Request[Edition, Catalogue]  = "skills.since"
	FindSkill    Request[Known, Described]    = "skill.find"
	ShowSkill    Request[SkillName, Details]  = "skill.show"
	Module       Request[SkillName, None]     = "skill.module" // the reply's text is the module
	Instructions Request[None, None]          = "instructions" // asked under the skill's name; the reply's text has them
	SwitchSkill  Request[SkillSwitch, None]   = "skill.switch"
	SetSetting   Request[Setting, Setting]    = "skill.set"
	SetSecret    Request[Secret, SecretPlace] = "skill.secret"
	BlameSkill   Request[SkillName, None]     = "skill.blame"

	InstallSkill  Request[Install, Step]   = "skill.install"
	RollBackSkill Request[RollBack, Step]  = "skill.rollback"
	RemoveSkill   Request[SkillName, Step] = "skill.remove"
	BringAssets   Request[SkillName, Step] = "skill.assets" // of a skill of the release
	TrustChore    Request[Trust, Step]     = "chore.trust"
)

// A Skill is an installed skill as the Warden knows it.
type Skill struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Summary string `json:"summary"`
	On      bool   `json:"on"`
	// Why says why a skill is off, and how to turn it on.
	Why string `json:"why,omitempty"`

	// Ours is set for a skill of the release. Of another, Signer is the author's public key, if it is signed.
	Ours   bool   `json:"ours,omitempty"`
	Signer string `json:"signer,omitempty"`
	// ID lasts from the first install to the removal, so that no later skill of the name inherits its state.
	ID string `json:"id"`
	// Draft is set for an author's build, which is soon replaced and so not worth compiling well.
	Draft bool `json:"draft,omitempty"`

	Reads        []string            `json:"reads,omitempty"`
	Writes       []string            `json:"writes,omitempty"`
	Commands     []string            `json:"commands,omitempty"`
	Hosts        []string            `json:"hosts,omitempty"`
	Apps         bool                `json:"apps,omitempty"`
	LocalSites   bool                `json:"local_sites,omitempty"`
	History      bool                `json:"history,omitempty"`
	OpenFiles    bool                `json:"open_files,omitempty"`
	RootCommands []string            `json:"root_commands,omitempty"`
	Network      bool                `json:"network,omitempty"`
	Settings     map[string][]string `json:"settings,omitempty"`
	Time         time.Duration       `json:"time,omitempty"`
	Memory       int64               `json:"memory,omitempty"`

	// Digest is the SHA-256 of the module, if there is one, and Offer is what the module offers.
	Digest       string   `json:"digest,omitempty"`
	Offer        Offer    `json:"offer"`
	Scripts      []Tool   `json:"scripts,omitempty"`
	Chores       []string `json:"chores,omitempty"`
	Instructions bool     `json:"instructions,omitempty"`
}

// An Edition stands for the skills as they were at one time.
type Edition struct {
	Edition string `json:"edition"`
}

// A Catalogue lists the skills, unless its edition is the one that was named.
type Catalogue struct {
	Edition
	Skills []Skill `json:"skills,omitempty"`
}

// Known names a skill, and the edition of it that the Worker has, if any.
type Known struct {
	SkillName
	Edition
}

// Described has the skill, unless its edition is the one that was named. It is zero if there is none.
type Described struct {
	Edition
	Skill *Skill `json:"skill,omitempty"`
}

// InstructionsTool is the name of the tool that reads a skill's instructions.
const InstructionsTool = "instructions"

// Tools lists all that a model can call of the skill.
func (s Skill) Tools() []Tool {
	tools := slices.Concat(s.Offer.Tools, s.Scripts)
	if s.Instructions {
		tools = append(tools, Tool{Name: InstructionsTool, Summary: "Reads the notes of a skill whose author says: " + s.Summary,
			Input: json.RawMessage(`{"type":"object","properties":{"part":{"type":"integer","minimum":1,"description":"Which part of long notes to read"}}}`)})
	}
	return tools
}

// ModelName is what a model calls a skill's tool. A skill's name has no underscore, so it can be undone.
func ModelName(skill, tool string) string { return skill + "_" + tool }

// String describes the skill to the owner.
func (s Skill) String() string {
	text := strings.TrimSpace(s.Name + " " + s.Version)
	switch {
	case s.Ours:
	case s.Signer != "":
		text += " (signed)"
	default:
		text += " (unsigned)"
	}
	if s.Summary != "" {
		text += " – " + s.Summary
	}
	add := func(label string, values ...string) {
		if list := strings.Join(values, ", "); list != "" {
			text += "\n" + label + ": " + list
		}
	}
	var tools, watchers []string
	for _, tool := range s.Tools() {
		tools = append(tools, tool.Name)
	}
	for _, watcher := range s.Offer.Watchers {
		watchers = append(watchers, watcher.Name)
	}
	add("Off", s.Why)
	add("Tools", tools...)
	add("Watchers", watchers...)
	add("Chores", s.Chores...)
	add("Reads", s.Reads...)
	add("Runs", s.Commands...)
	add("Contacts", s.Hosts...)
	if s.LocalSites {
		add("Visits", "this server's own sites")
	}
	if s.History {
		add("Sees", "what Aromba has run")
	}
	if s.Apps {
		add("Sees", "the hosted apps and their logs")
	}
	if s.OpenFiles {
		add("Sees", "which files are open")
	}
	add("Its chores change", s.Writes...)
	add("Its chores run as root", s.RootCommands...)
	if s.Network {
		add("Its chores reach", cmp.Or(strings.Join(s.Hosts, ", "), "the whole network"))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Settings)) {
		if !s.IsThreshold(name) {
			add("Its "+name, s.Settings[name]...)
		}
	}
	return text
}

// IsThreshold reports whether a setting is a number of a skill that watches.
func (s Skill) IsThreshold(setting string) bool {
	_, err := strconv.ParseFloat(strings.Join(s.Settings[setting], " "), 64)
	return err == nil && len(s.Offer.Watchers) > 0
}

// Details is all that the owner can be told of one skill.
type Details struct {
	Skill
	// Source is where it was installed from, and Previous the version that a rollback would restore.
	Source   string `json:"source,omitempty"`
	Previous string `json:"previous,omitempty"`
	// Rights are its permissions in plain words.
	Rights []string `json:"rights"`
	// Needs has the command for each setting and secret that has no value yet.
	Needs []string `json:"needs,omitempty"`
	// StartsOff is set on a skill of the release that waits to be turned on. Downloads describes each asset that it lacks.
	StartsOff bool     `json:"starts_off,omitempty"`
	Downloads []string `json:"downloads,omitempty"`
}

// String describes the skill to the owner.
func (d Details) String() string {
	lines := []string{d.Skill.String(), ""}
	add := func(label string, values ...string) {
		if len(values) > 0 && values[0] != "" {
			lines = append(lines, label+strings.Join(values, "\n  "))
		}
	}
	if d.Ours {
		lines = append(lines, "It comes with Aromba.")
	}
	add("Signed by ", d.Signer)
	add("Installed from ", d.Source)
	add("A rollback would restore ", d.Previous)
	add("Its permissions:\n  ", d.Rights...)
	var thresholds []string
	for _, name := range slices.Sorted(maps.Keys(d.Settings)) {
		if d.IsThreshold(name) {
			thresholds = append(thresholds, name+" "+d.Settings[name][0])
		}
	}
	add("Its thresholds:\n  ", thresholds...)
	add("Turning it on downloads:\n  ", d.Downloads...)
	add("These have no value yet:\n  ", d.Needs...)
	return strings.Join(lines, "\n")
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
	// Add keeps the values that it has.
	Add bool `json:"add,omitempty"`
}

// A Secret is the value of one of a skill's secrets. No value forgets it.
type Secret struct {
	Skill string `json:"skill"`
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A SecretPlace says where a secret is sent.
type SecretPlace struct {
	Host string `json:"host"`
}

// Install hands the Warden its own copy of a skill. Without a Signature, Package was made from a folder.
type Install struct {
	Package   []byte `json:"package"`
	Signature []byte `json:"signature,omitempty"`
	// Source is the full path or the address that it came from.
	Source string `json:"source"`
	// Skill and Signer, if set, are the name and the public key that it must have.
	Skill  string `json:"skill,omitempty"`
	Signer string `json:"signer,omitempty"`
	Wider  bool   `json:"wider,omitempty"`
	Draft  bool   `json:"draft,omitempty"`
}

// RollBack asks for the version before the installed one.
type RollBack struct {
	Skill string `json:"skill"`
	Wider bool   `json:"wider,omitempty"`
}

// Trust gives a skill's chore more than its header asks for. If it names nothing, that is all that
// the skill's manifest has. Off takes it back.
type Trust struct {
	Chore   string   `json:"chore"`
	Touches []string `json:"touches,omitempty"`
	Reads   []string `json:"reads,omitempty"`
	Network bool     `json:"network,omitempty"`
	Off     bool     `json:"off,omitempty"`
}
