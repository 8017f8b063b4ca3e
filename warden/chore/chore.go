// Package chore runs a chore in a cage: what it may be given, what is hidden from it, and how to
// put its rehearsal and its result to the owner. Who may ask for a run is the Warden's to decide.
package chore

import (
	"errors"
	"fmt"
	"slices"

	"aromba/manifests"
	"aromba/warden/integrity"
	"aromba/warden/policy"
	"aromba/warden/state"
)

// An Origin is who wrote a chore. It is known from where the chore came, never from its header.
type Origin string

const (
	Ours Origin = "aromba"
	// Strangers came with an installed skill.
	Strangers  Origin = "skill"
	Owners     Origin = "owner"
	Assistants Origin = "assistant"
	// OneOff is an asked command.
	OneOff Origin = "command"
)

// A Chore is a script whose header has been checked against its origin.
type Chore struct {
	*manifests.Chore
	Origin Origin

	// The rest is set for a skill's chore.
	Skill string
	// Hosts, if there are any, has each host:port that its network is limited to.
	Hosts []string
	// Assets is the folder of the skill's assets, if it has any.
	Assets   string
	Settings map[string][]string
	// Basis stands for all beside the script that decides what a stranger's chore does.
	Basis string
}

// Proposed reports whether the Worker could have written the script.
func (c *Chore) Proposed() bool { return c.Origin == Assistants || c.Origin == OneOff }

// maxProposed keeps a script that the owner did not write short enough to be shown whole.
const maxProposed = 3000

// New checks the header of a chore that is no skill's against what its origin may have.
func New(header *manifests.Chore, origin Origin) (*Chore, error) {
	c := &Chore{Chore: header, Origin: origin}
	if len(c.Asks) > 0 || len(c.Does) > 0 {
		return nil, errors.New(`only a skill's chore can have "asks" or "does"; remove those lines`)
	}
	if !c.Proposed() {
		return c, nil
	}
	if len(c.Script) > maxProposed {
		return nil, fmt.Errorf("it is over %d bytes, too long to show on a card; shorten it", maxProposed)
	}
	for _, path := range slices.Concat(c.Touches, c.Reads) {
		if policy.WholeSystemFolder(path) {
			return nil, fmt.Errorf("%s is a whole system folder; name the folder inside it that is needed", path)
		}
	}
	return c, nil
}

// Command returns the chore that runs one line of shell.
func Command(line string, touches, reads []string, network bool) (*Chore, error) {
	return New(&manifests.Chore{Name: "command", Safety: manifests.Red, Touches: touches, Reads: reads, Network: &network,
		MaxFiles: manifests.DefaultMaxFiles, MaxBytes: manifests.DefaultMaxBytes, Timeout: manifests.DefaultTimeout,
		Shell: "/bin/bash", Script: []byte(line + "\n")}, OneOff)
}

// Trusted returns a header with what the owner has added to it, if that stays within its skill's manifest.
func Trusted(header *manifests.Chore, trust state.Trust, skill *manifests.Skill) (*manifests.Chore, error) {
	if trust.Script != integrity.Sum(header.Script) {
		return header, nil
	}
	wider := *header
	wider.Touches, wider.Reads = adding(header.Touches, trust.Touches), adding(header.Reads, trust.Reads)
	if trust.Network {
		wider.Network = &trust.Network
	}
	if slices.Contains(slices.Concat(wider.Touches, wider.Reads), "/") {
		return nil, errors.New("/ is the whole server; name the folders that it needs, with --touches and --reads")
	}
	return &wider, skill.Admits(&wider)
}

func adding(paths, more []string) []string {
	paths = slices.Clone(paths)
	for _, path := range more {
		if !slices.ContainsFunc(paths, func(folder string) bool { return manifests.Within(path, folder) }) {
			paths = append(slices.DeleteFunc(paths, func(inner string) bool { return manifests.Within(inner, path) }), path)
		}
	}
	return paths
}

// HasNetwork reports whether a real run can reach anything beyond its cage.
func (c *Chore) HasNetwork() bool {
	if c.Network != nil {
		return *c.Network
	}
	return c.Origin == Ours || c.Origin == Owners
}

// Digest stands for the exact script, and so its actions and schedule, with these values.
func (c *Chore) Digest(values map[string]string) string {
	return integrity.Sum(fmt.Appendf(nil, "%q %q %q %q %v %q%s", c.Origin, c.Script, c.Touches, c.Reads, c.HasNetwork(), values, c.Basis))
}

// Standing returns what the owner has decided about the chore as it is now. A change to the script
// voids all of that, unless a release has changed one of its own.
func (c *Chore) Standing(saved state.Chore) state.Chore {
	ours := c.Origin == Ours
	if saved.Script == c.Digest(nil) {
		saved.Ours = ours
		return saved
	}
	fresh := state.Chore{Script: c.Digest(nil), Colour: c.StartingColour(), ByAssistant: c.Origin == Assistants, Ours: ours}
	if ours && saved.Ours {
		// It is rehearsed for the owner again, and a lowered colour ends. Without its values it could do more than they meant.
		if _, err := c.Values(saved.Values); err == nil {
			fresh.On, fresh.Values = saved.On, saved.Values
		}
		if Lower(fresh.Colour, saved.Colour) {
			fresh.Colour = saved.Colour
		}
		return fresh
	}
	// That the owner turned it off is the one decision that is safe to keep.
	fresh.On = fresh.Colour == manifests.Green && (saved.Script == "" || saved.On)
	return fresh
}

// StartingColour is the chore's colour until the owner lowers it.
func (c *Chore) StartingColour() manifests.Colour {
	if c.Origin == Ours || !c.Proposed() && len(c.Touches)+len(c.Does) == 0 && !c.HasNetwork() {
		return c.Safety
	}
	return manifests.Red
}

// Colours run from the one that asks least to the one that asks most.
var Colours = []manifests.Colour{manifests.Green, manifests.Yellow, manifests.Red}

// Lower reports whether one colour asks less than another.
func Lower(colour, than manifests.Colour) bool {
	return slices.Index(Colours, colour) < slices.Index(Colours, than)
}

// RaisesCap reports whether the header asks for more than the usual damage cap.
func (c *Chore) RaisesCap() bool {
	return c.MaxFiles > manifests.DefaultMaxFiles || c.MaxBytes > manifests.DefaultMaxBytes
}

// IsCleanup reports whether the chore is kept from removing what is in use.
func (c *Chore) IsCleanup() bool { return c.Verb == "clean" || c.Verb == "purge" }

// IsWatcher reports whether the chore only looks.
func (c *Chore) IsWatcher() bool {
	return c.StartingColour() == manifests.Green && c.Verb == "watch" && len(c.Touches) == 0
}

// Rebuilds reports whether all that the chore removes is caches that rebuild themselves.
func (c *Chore) Rebuilds() bool {
	return c.Origin == Ours && c.Safety != manifests.Red && c.Verb == "purge"
}
