package warden

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/layout"
	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/skills"
	"aromba/warden/state"
)

const maxMine = 500

// allChores reads those of the skills that are on, and those in mine/, in the order of their names. It looks at each skill once.
func (c *call) allChores() (sound []*chore.Chore, faulty []wire.Chore) {
	all, names := c.allSkills(), []string{}
	for _, skill := range all {
		if skill.Usable(c.state.Skills[skill.Name]) == nil {
			names = append(names, skill.ChoreNames()...)
		}
	}
	mine, _ := os.ReadDir(c.home.Mine())
	for _, file := range mine {
		if name, ok := strings.CutSuffix(file.Name(), ".sh"); ok && manifests.CheckName(name) == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	holders := choreHolders(all)
	for _, name := range slices.Compact(names) {
		if found, err := c.readChore(name, func(name string) *skills.Skill { return holders[name] }); err != nil {
			faulty = append(faulty, wire.Chore{Name: name, Fault: strings.TrimPrefix(err.Error(), name+": ")})
		} else {
			sound = append(sound, found)
		}
	}
	return sound, faulty
}

func (c *call) mineFile(name string) string { return filepath.Join(c.home.Mine(), name+".sh") }

// findChore reads a chore afresh, so that what is judged is what would run.
func (c *call) findChore(name string) (*chore.Chore, error) {
	return c.readChore(name, c.skillWithChore)
}

// readChore looks in mine/ first. A new release can bring a name that is in use, which then stays the owner's.
func (c *call) readChore(name string, holder func(name string) *skills.Skill) (*chore.Chore, error) {
	missing := wire.Errorf(wire.Missing, "there is no chore named %.40q; /chores or \"aromba chore list\" shows them", name)
	if manifests.CheckName(name) != nil {
		return nil, missing
	}
	if script, err := os.ReadFile(c.mineFile(name)); !errors.Is(err, os.ErrNotExist) {
		origin := chore.Owners
		if c.state.Chores[name].ByAssistant {
			origin = chore.Assistants
		}
		return parseChore(name, script, err, origin)
	}
	skill := holder(name)
	if skill == nil {
		return nil, missing
	}
	grant, err := skill.Grant(c.state.Skills[skill.Name])
	if err != nil {
		return nil, err
	}
	header := grant.Chores[name]
	// Trust that a newer manifest no longer covers is void.
	if trusted, err := chore.Trusted(header, c.state.Skills[skill.Name].Trusted[name], grant.Manifest); err == nil {
		header = trusted
	}
	return c.skillsChore(grant, header), nil
}

func (c *call) skillWithChore(name string) *skills.Skill { return choreHolders(c.allSkills())[name] }

// choreHolders has the skill of each chore, by the chore's name. That is ours before it is a stranger's.
func choreHolders(all []*skills.Skill) map[string]*skills.Skill {
	holders := map[string]*skills.Skill{}
	for _, skill := range all {
		for _, name := range skill.ChoreNames() {
			if holders[name] == nil || skill.Ours() {
				holders[name] = skill
			}
		}
	}
	return holders
}

// skillsChore gives one of a skill's chores or scripts what its skill has.
func (c *call) skillsChore(grant *skills.Grant, header *manifests.Chore) *chore.Chore {
	found := &chore.Chore{Chore: header, Origin: chore.Ours, Skill: grant.Name, Assets: grant.AssetsFolder(), Settings: grant.Settings()}
	if !grant.Ours() {
		narrowed := *header
		narrowed.Network = new(grant.Manifest.Permissions.Network && (header.Network == nil || *header.Network))
		found.Chore, found.Origin, found.Hosts = &narrowed, chore.Strangers, grant.Hosts()
		// A setting's default reaches the script, and is the author's to change.
		defaults := map[string][]string{}
		for name, setting := range grant.Manifest.Settings {
			defaults[name] = setting.Or(nil)
		}
		found.Basis = fmt.Sprintf("%s %q %v %q", c.state.Skills[grant.Name].ID, found.Hosts, grant.Manifest.Assets, defaults)
	}
	return found
}

// parseChore reads a script, which must bear the name if one is given.
func parseChore(name string, script []byte, err error, origin chore.Origin) (parsed *chore.Chore, _ error) {
	var header *manifests.Chore
	if err == nil {
		header, err = manifests.ParseChore(script)
	}
	if err == nil && name != "" && header.Name != name {
		err = errors.New("its header and its file give it different names; make them the same")
	}
	if err == nil {
		parsed, err = chore.New(header, origin)
	}
	if err != nil {
		return nil, wire.Errorf(wire.Invalid, "%s: %v", cmp.Or(name, "the chore"), err)
	}
	return parsed, nil
}

func (c *call) describe(found *chore.Chore, saved state.Chore) wire.Chore {
	standing, values := found.Standing(saved), map[string]string{}
	for _, param := range found.Params {
		values[param.Name] = cmp.Or(standing.Values[param.Name], param.Default, "?")
	}
	return wire.Chore{Name: found.Name, Summary: found.Summary, Author: string(found.Origin), Skill: found.Skill, Colour: string(c.colour(found, standing)),
		On: standing.On, Touches: found.Touches, Values: values, Schedule: found.Schedule}
}

func (c *call) chores(wire.None) ([]wire.Chore, error) {
	sound, faulty := c.allChores()
	listed := append([]wire.Chore{}, faulty...)
	for _, found := range sound {
		listed = append(listed, c.describe(found, c.state.Chores[found.Name]))
	}
	slices.SortFunc(listed, func(a, b wire.Chore) int { return strings.Compare(a.Name, b.Name) })
	return listed, nil
}

// addChore keeps the owner's chore, in place of any of theirs with that name.
func (c *call) addChore(ask wire.Script) (wire.Chore, error) {
	added, err := parseChore("", ask.Script, nil, chore.Owners)
	if err != nil {
		return wire.Chore{}, err
	}
	c.line.Subject, c.change = added.Name, func() error { return c.writeChore(added) }
	return c.describe(added, c.state.Chores[added.Name]), c.checkPlace(added)
}

// checkPlace says whether a chore may go into mine/.
func (c *call) checkPlace(added *chore.Chore) error {
	_, unused := os.Lstat(c.mineFile(added.Name))
	mine, _ := os.ReadDir(c.home.Mine())
	switch skill := c.skillWithChore(added.Name); {
	case skill != nil && unused != nil:
		return wire.Errorf(wire.Refused, "the %s skill has a chore named %s; choose another name", skill.Name, added.Name)
	case added.Proposed() && (added.Safety != manifests.Red || added.Author != "mine"):
		return wire.Errorf(wire.Refused, `a chore from the assistant needs "safety: red" and "author: mine" in its header`)
	case added.Proposed() && unused == nil:
		return wire.Errorf(wire.Refused, "there is a chore named %s already; choose another name", added.Name)
	case unused != nil && len(mine) >= maxMine:
		return wire.Errorf(wire.Limit, "there are %d chores already; \"aromba chore remove\" makes room", maxMine)
	}
	return nil
}

// writeChore needs c.changing held. No crash may leave the assistant's script passing for the
// owner's, so that mark is saved before the script, and taken off after it.
func (c *call) writeChore(added *chore.Chore) error {
	standing := added.Standing(c.state.Chores[added.Name])
	mark := func(s *state.State) { s.Chores[added.Name] = standing }
	if added.Proposed() {
		standing = added.Standing(state.Chore{}) // red and off, whatever a lost file of that name was allowed
		if err := c.save(mark); err != nil {
			return err
		}
	}
	c.balanceReserve()
	if err := layout.Save(c.mineFile(added.Name), added.Script, 0o600); err != nil {
		return err
	}
	return c.save(mark)
}

func (c *call) removeChore(ask wire.ChoreName) (none wire.None, err error) {
	c.line.Subject = ask.Name
	if _, err := os.Lstat(c.mineFile(ask.Name)); err != nil || manifests.CheckName(ask.Name) != nil {
		return none, wire.Errorf(wire.Missing, "you have added no chore named %.40q; a skill's can be turned off instead", ask.Name)
	}
	c.change = func() error {
		if err := os.Remove(c.mineFile(ask.Name)); err != nil {
			return err
		}
		return c.save(func(s *state.State) { delete(s.Chores, ask.Name) })
	}
	return none, nil
}

// checkShowable refuses what a card could not show exactly. A proposer could otherwise hide part of
// a command by making it look like a secret.
func (c *call) checkShowable(text string) error {
	if _, hits := c.redactor.String(text); hits > 0 || strings.Contains(text, redact.Mark) {
		return wire.Errorf(wire.Refused, "that holds what looks like a secret, so no card could show it exactly; run it yourself over SSH")
	}
	if !manifests.IsLine(strings.NewReplacer("\r\n", "", "\n", "", "\t", "").Replace(text)) {
		return wire.Errorf(wire.Invalid, "that holds control characters, so no card could show it exactly; remove them")
	}
	return nil
}

// job returns a chore with the given values over its saved ones.
func (c *call) job(name string, given map[string]string) (chore.Job, state.Chore, error) {
	found, err := c.findChore(name)
	if err != nil {
		return chore.Job{}, state.Chore{}, err
	}
	standing := found.Standing(c.state.Chores[name])
	values := map[string]string{}
	maps.Copy(values, standing.Values)
	for name, value := range given {
		values[strings.ToLower(name)] = value
	}
	if values, err = found.Values(values); err != nil {
		return chore.Job{}, standing, wire.Errorf(wire.Invalid, "%v", err)
	}
	job := chore.Job{Chore: found, Values: values}
	return job, standing, c.checkShowable(job.String())
}
