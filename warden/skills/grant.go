package skills

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/ladder"
	"aromba/warden/state"
)

// MaxCrashes is how often a skill may bring the Worker down before it is turned off.
const MaxCrashes = 2

// A Grant is what a skill that is on may ask for: its manifest, extended by the owner's settings.
type Grant struct {
	*Skill
	saved state.Skill
}

// Grant refuses a skill that is off, or whose files are not the ones that it came with.
func (s *Skill) Grant(saved state.Skill) (*Grant, error) {
	if err := cmp.Or(s.Sound(), s.Usable(saved)); err != nil {
		return nil, err
	}
	if lacking := s.Lacks(saved); len(lacking) > 0 {
		return nil, wire.Errorf(wire.Missing, "the %s skill's download of its %s is gone, changed or out of date; \"aromba skill on %[1]s\" gets it again", s.Name, strings.Join(lacking, " and its "))
	}
	return &Grant{s, saved}, nil
}

// Usable is the part of Grant that is quick enough for a listing. It says how to turn the skill on.
func (s *Skill) Usable(saved state.Skill) error {
	switch {
	case s.Fault() != nil:
		return s.refusal(s.Fault())
	case saved.Off && saved.Crashes >= MaxCrashes:
		return wire.Errorf(wire.Refused, "the %s skill is off because it brought the Worker down twice; \"aromba skill on %[1]s\" turns it on again", s.Name)
	case saved.Off, s.Ours() && s.Manifest.StartsOff && !saved.Chosen:
		return wire.Errorf(wire.Refused, "the %s skill is off; \"aromba skill on %[1]s\" turns it on", s.Name)
	}
	return nil
}

// Sound refuses a skill whose own files are not the ones that it came with, whether it is on or off.
func (s *Skill) Sound() error { return s.refusal(s.Verify()) }

func (s *Skill) refusal(fault error) error {
	if fault == nil {
		return nil
	}
	return wire.Errorf(wire.Refused, "the %s skill cannot be used: %v", s.Name, fault)
}

// Settings returns the owner's values, or else the default, for each setting that the manifest has.
func (g *Grant) Settings() map[string][]string {
	settings := map[string][]string{}
	for name, setting := range g.Manifest.Settings {
		settings[name] = setting.Or(g.saved.Settings[name])
	}
	return settings
}

func (g *Grant) savedOfKind(kind string) (values []string) {
	for _, name := range slices.Sorted(maps.Keys(g.Manifest.Settings)) {
		if g.Manifest.Settings[name].Kind == kind {
			values = append(values, g.saved.Settings[name]...)
		}
	}
	return values
}

// SavedPaths returns the paths that the owner has added to what the skill reads.
func (g *Grant) SavedPaths() []string { return g.savedOfKind(manifests.PathSetting) }

// Addresses returns the URLs that the owner has added to what the skill fetches.
func (g *Grant) Addresses() []string { return g.savedOfKind(manifests.URLSetting) }

// Hosts returns each host:port that the manifest names.
func (s *Skill) Hosts() (endpoints []string) {
	for _, host := range s.Manifest.Permissions.Hosts {
		endpoints = append(endpoints, manifests.Endpoint(host))
	}
	return endpoints
}

// A Secret is a header that the Warden adds to the skill's requests to some host:port.
type Secret struct {
	Name, Header string
	// Value is the whole of the header's value, and empty until the owner has saved one.
	Value     string
	Endpoints []string
}

// Secrets returns those that the manifest has, by name.
func (g *Grant) Secrets() (secrets []Secret) {
	for _, name := range slices.Sorted(maps.Keys(g.Manifest.Secrets)) {
		declared := g.Manifest.Secrets[name]
		secret := Secret{Name: name, Header: declared.Header}
		if value := g.saved.Secrets[name]; value != "" {
			secret.Value = strings.Replace(cmp.Or(declared.Format, "{}"), "{}", value, 1)
		}
		if g.Manifest.Settings[declared.Host].Kind != manifests.URLSetting {
			secret.Endpoints = []string{manifests.Endpoint(declared.Host)}
		} else {
			for _, saved := range g.saved.Settings[declared.Host] {
				if address, err := url.Parse(saved); err == nil {
					secret.Endpoints = append(secret.Endpoints, manifests.EndpointOf(address))
				}
			}
		}
		secrets = append(secrets, secret)
	}
	return secrets
}

func (g *Grant) Script(name string) (*manifests.Chore, error) {
	if script, ok := g.Scripts[name]; ok {
		return script, nil
	}
	return nil, wire.Errorf(wire.Missing, "the %s skill has no script named %.40q; its folder would need scripts/%.40[2]s.sh", g.Name, name)
}

// Runs refuses a command that the manifest does not name.
func (g *Grant) Runs(command string) error {
	if slices.ContainsFunc(g.Manifest.Permissions.Commands, func(permission string) bool { return manifests.CoversCommand(permission, command) }) {
		return nil
	}
	return overstep(wire.Errorf(wire.Refused, "the %s skill may not run %s; its skill.toml would need commands = [%[2]q] under [permissions]", g.Name, command))
}

// Has refuses a request whose permission is a switch, unless that is on.
func (g *Grant) Has(permission string, on bool) error {
	if on {
		return nil
	}
	return overstep(wire.Errorf(wire.Refused, "the %s skill may not ask for that; its skill.toml would need %s = true under [permissions]", g.Name, permission))
}

// Reads refuses a place, given with all links resolved, that is outside the skill's folders.
func (g *Grant) Reads(landed string) error {
	// A search comes here for each file, so the names are tried before any is resolved.
	granted := g.Manifest.Permissions.Reads
	if slices.ContainsFunc(granted, func(folder string) bool { return manifests.Within(landed, folder) }) {
		return nil
	}
	otherWay := ""
	for _, name := range slices.Sorted(maps.Keys(g.Manifest.Settings)) {
		setting := g.Manifest.Settings[name]
		if setting.Kind != manifests.PathSetting {
			continue
		}
		// These were resolved when the owner saved them.
		if slices.ContainsFunc(g.saved.Settings[name], func(folder string) bool { return manifests.Within(landed, folder) }) {
			return nil
		}
		if setting.Many {
			otherWay = fmt.Sprintf("allow its folder at the terminal with \"aromba skill set %s %s --add FOLDER\", or else ", g.Name, name)
		} else if otherWay == "" {
			otherWay = fmt.Sprintf("allow it at the terminal with \"aromba skill set %s %s PATH\", or else ", g.Name, name)
		}
	}
	if slices.ContainsFunc(granted, func(folder string) bool { return manifests.Within(landed, Lands(folder)) }) {
		return nil
	}
	refusal := wire.Errorf(wire.Refused, "the %s skill may not read %s; %sits skill.toml would need reads = [%[2]q] under [permissions]", g.Name, landed, otherWay)
	return g.astray(refusal, len(granted) > 0, manifests.PathSetting)
}

func overstep(refusal error) error { return ladder.Offence{Trigger: ladder.Overstep, Err: refusal} }

// OffItsHosts marks the refusal of an address as astray.
func (g *Grant) OffItsHosts(refusal error) error {
	return g.astray(refusal, len(g.Hosts()) > 0 || g.Manifest.Permissions.LocalSites, manifests.URLSetting)
}

// astray marks the refusal of a path or an address as an overstep. A skill of ours that declares some, or has a setting of
// that kind, is spared: it only passes on what the owner or the model has named, and the refusal is its answer.
func (g *Grant) astray(refusal error, declares bool, kind string) error {
	for _, setting := range g.Manifest.Settings {
		declares = declares || setting.Kind == kind
	}
	if g.Ours() && declares {
		return refusal
	}
	return overstep(refusal)
}
