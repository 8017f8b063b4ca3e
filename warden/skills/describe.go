package skills

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"aromba/internal/wire"
	"aromba/warden/state"
)

// Describe returns the skill as the Worker and the owner see it.
func (s *Skill) Describe(saved state.Skill) wire.Skill {
	described := wire.Skill{Name: s.Name, Version: s.Copy.Version, On: true, Ours: s.Ours(), Signer: s.Copy.Signer, ID: cmp.Or(saved.ID, s.Name), Draft: s.Copy.Draft}
	if err := s.Usable(saved); err != nil {
		described.On, described.Why = false, err.Error()
	}
	if s.Fault() != nil {
		return described
	}
	manifest, may := s.Manifest, s.Manifest.Permissions
	described.Version, described.Summary = manifest.Version, manifest.Summary
	described.Reads, described.Writes, described.Commands, described.Hosts = may.Reads, may.Writes, may.Commands, may.Hosts
	described.LocalSites, described.History, described.OpenFiles, described.Apps = may.LocalSites, may.History, may.OpenFiles, may.Apps
	described.RootCommands, described.Network = may.RootCommands, may.Network
	described.Time, described.Memory = manifest.Limits.Time.Duration, manifest.Limits.Memory.Bytes
	described.Settings = (&Grant{s, saved}).Settings()
	described.Digest, described.Offer = s.Digest(), s.Offer
	described.Chores, described.Instructions = s.ChoreNames(), s.Instructions != ""
	for _, name := range slices.Sorted(maps.Keys(s.Scripts)) {
		described.Scripts = append(described.Scripts, wire.Tool{Name: name, Summary: s.Scripts[name].Summary, Input: s.Scripts[name].Schema()})
	}
	return described
}

func (s *Skill) ChoreNames() []string {
	if s.Contents == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.Chores))
}

// Details adds what only the owner asks for.
func (s *Skill) Details(saved state.Skill) wire.Details {
	fault := s.Verify()
	details := wire.Details{Skill: s.Describe(saved), Source: s.Copy.Source, Previous: saved.Previous.Version}
	if fault != nil {
		return details
	}
	details.Rights, details.StartsOff = s.Manifest.Rights(s.Caged()), s.Ours() && s.Manifest.StartsOff
	for _, name := range s.Lacks(saved) {
		asset := s.Manifest.Assets[name]
		details.Downloads = append(details.Downloads, fmt.Sprintf("%s, %s, from %s", name, humanize.Bytes(uint64(asset.Size)), strings.Join(asset.Hosts(), " by way of ")))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Manifest.Settings)) {
		if setting := s.Manifest.Settings[name]; len(details.Settings[name]) == 0 && !slices.Contains(s.wanted(saved), name) {
			details.Needs = append(details.Needs, fmt.Sprintf("aromba skill set %s %s %s", s.Name, name, strings.ToUpper(setting.Kind)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Manifest.Secrets)) {
		if saved.Secrets[name] == "" {
			details.Needs = append(details.Needs, fmt.Sprintf("aromba skill secret %s %s", s.Name, name))
		}
	}
	return details
}
