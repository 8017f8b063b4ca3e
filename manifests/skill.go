package manifests

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/mod/semver"
)

// A Skill is a skill.toml.
type Skill struct {
	Name        string             `toml:"name"`
	Version     string             `toml:"version"`
	Summary     string             `toml:"summary"`
	Permissions Permissions        `toml:"permissions"`
	Limits      Limits             `toml:"limits"`
	Settings    map[string]Setting `toml:"settings"`
	Secrets     map[string]Secret  `toml:"secrets"`
	Assets      map[string]Asset   `toml:"assets"`
	// StartsOff counts only for a skill of the release: any other is there because the owner asked for it.
	StartsOff bool `toml:"starts_off"`
}

// Limits are what one call may take. Zero means the default.
type Limits struct {
	Time   Duration `toml:"time"`
	Memory Size     `toml:"memory"`
}

// These keep a manifest within what installing can show.
const (
	maxSkillName   = 64
	maxVersion     = 64
	maxPermissions = 32 // in each list
	maxPermission  = 260
	maxSettings    = 32
	maxSecrets     = 8
	maxAssets      = 16
)

// What a call gets if the manifest does not say, and the most that a manifest may ask for.
const (
	DefaultTime   = 10 * time.Second
	DefaultMemory = 64 << 20

	MaxTime   = 5 * time.Minute
	MaxMemory = 1 << 30
)

var (
	namePattern      = LazyPattern(`^[a-z][a-z0-9-]{0,29}$`)
	skillNamePattern = LazyPattern(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	keyPattern       = LazyPattern(`^[a-z][a-z0-9_]{0,31}$`)
)

// CheckSkillName refuses what cannot be the name of a skill. Any name of a chore will do, and any
// that the Agent Skills format allows.
func CheckSkillName(name string) error {
	if len(name) > maxSkillName || !skillNamePattern().MatchString(name) && !namePattern().MatchString(name) {
		return fmt.Errorf("%.40q is not a name; use up to %d lower-case letters and digits, with single dashes between them", name, maxSkillName)
	}
	return nil
}

// CheckName refuses what cannot be the name of a chore.
func CheckName(name string) error {
	if !namePattern().MatchString(name) {
		return fmt.Errorf("%.40q is not a name; use up to 30 lower-case letters, digits and dashes, with a letter first", name)
	}
	return nil
}

// CheckKey refuses what cannot be the name of a tool, a chat command, a setting or a secret.
func CheckKey(key string) error {
	if !keyPattern().MatchString(key) {
		return fmt.Errorf("%.40q is not a name; use up to 32 lower-case letters, digits and underscores, with a letter first", key)
	}
	return nil
}

// ParseSkill reads and checks a skill.toml.
func ParseSkill(content []byte) (*Skill, error) {
	var skill Skill
	if err := decodeTOML(content, &skill); err != nil {
		return nil, err
	}
	if place, err := skill.check(); err != nil {
		return nil, faultAt(content, place, err)
	}
	return &skill, nil
}

// check returns the first fault, and the path of keys to it. It also brings each value into its one spelling.
func (s *Skill) check() (place []string, err error) {
	if err := CheckSkillName(s.Name); err != nil {
		return []string{"name"}, err
	}
	if len(s.Version) > maxVersion || semver.Canonical("v"+s.Version) != "v"+s.Version {
		return []string{"version"}, fmt.Errorf(`%.40q is not a version; write it like "1.0.0"`, s.Version)
	}
	if err := checkSummary(s.Summary); err != nil {
		return []string{"summary"}, err
	}
	if s.Limits.Time.Duration > MaxTime {
		return []string{"limits", "time"}, fmt.Errorf("a call may take at most %s; ask for less", MaxTime)
	}
	if s.Limits.Memory.Bytes > MaxMemory {
		return []string{"limits", "memory"}, fmt.Errorf("a call may take at most %s; ask for less", humanize.IBytes(MaxMemory))
	}
	if place, err := s.Permissions.check(); err != nil {
		return append([]string{"permissions"}, place...), err
	}
	if place, err := checkTable("settings", s.Settings, maxSettings, CheckKey, (*Setting).check); err != nil {
		return place, err
	}
	if place, err := checkTable("secrets", s.Secrets, maxSecrets, CheckKey, s.checkSecret); err != nil {
		return place, err
	}
	return checkTable("assets", s.Assets, maxAssets, checkFileName, (*Asset).check)
}

func checkTable[Entry any](title string, table map[string]Entry, most int, checkName func(string) error, check func(*Entry) (key string, err error)) (place []string, err error) {
	for i, name := range slices.Sorted(maps.Keys(table)) {
		entry := table[name]
		if i == most {
			return []string{title, name}, tooMany(most)
		} else if err := checkName(name); err != nil {
			return []string{title, name}, err
		} else if key, err := check(&entry); err != nil {
			return []string{title, name, key}, err
		}
		table[name] = entry
	}
	return nil, nil
}

func tooMany(most int) error {
	return fmt.Errorf("there are more than %d, too many to show the owner; use fewer", most)
}

func checkSummary(summary string) error {
	if strings.TrimSpace(summary) == "" || utf8.RuneCountInString(summary) > 200 || !IsLine(summary) {
		return errors.New("say what it does in one line of up to 200 characters")
	}
	return nil
}
