package warden

import (
	"maps"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/files"
	"aromba/warden/policy"
	"aromba/warden/skills"
	"aromba/warden/state"
)

func (c *call) grantOf(name string) (*skills.Grant, error) {
	skill, err := c.shelf.Get(name)
	if err != nil {
		return nil, err
	}
	return skill.Grant(c.state.Skills[name])
}

func (c *call) skills(wire.None) ([]wire.Skill, error) {
	described := []wire.Skill{}
	for _, skill := range c.shelf.All() {
		described = append(described, skill.Describe(c.state.Skills[skill.Name]))
	}
	return described, nil
}

func (c *call) module(ask wire.SkillName) (none wire.None, err error) {
	c.line.Subject = ask.Skill
	grant, err := c.grantOf(ask.Skill)
	if err == nil {
		c.text, err = grant.Module()
	}
	return none, err
}

func (c *call) switchSkill(ask wire.SkillSwitch) (none wire.None, err error) {
	c.line.Subject = ask.Skill + map[bool]string{true: " on", false: " off"}[ask.On]
	skill, err := c.shelf.Get(ask.Skill)
	if err == nil && ask.On {
		_, err = skill.Grant(state.Skill{})
	}
	c.editSkill(ask.Skill, func(saved *state.Skill) { saved.Off, saved.Crashes = !ask.On, 0 })
	return none, err
}

// blameSkill hears from a restarted Worker which skill it was running when it went down.
func (c *call) blameSkill(ask wire.SkillName) (none wire.None, err error) {
	c.line.Subject = ask.Skill
	if _, err := c.grantOf(ask.Skill); err != nil {
		return none, err
	}
	if !c.workerFell.Load() {
		return none, wire.Errorf(wire.Refused, "the Worker ended with the Warden or the machine, which is no skill's doing")
	}
	c.editSkill(ask.Skill, func(saved *state.Skill) {
		if saved.Crashes++; saved.Crashes >= skills.MaxCrashes {
			saved.Off = true
			c.tell("Turned the %s skill off: it brought the Worker down twice. \"aromba skill on %[1]s\" turns it on again.", ask.Skill)
		}
	})
	return none, nil
}

func (c *call) setSetting(ask wire.Setting) (wire.Setting, error) {
	c.line.Subject = ask.Skill + " " + ask.Name
	skill, err := c.shelf.Get(ask.Skill)
	if err == nil {
		_, err = skill.Grant(state.Skill{})
	}
	if err != nil {
		return ask, err
	}
	setting, ok := skill.Manifest.Settings[ask.Name]
	if !ok {
		return ask, wire.Errorf(wire.Missing, "the %s skill has no setting named %.40q; its settings are: %s",
			ask.Skill, ask.Name, strings.Join(slices.Sorted(maps.Keys(skill.Manifest.Settings)), ", "))
	}
	if err := setting.Check(ask.Values); err != nil {
		return ask, wire.Errorf(wire.Invalid, "%s: %v", ask.Name, err)
	}
	if setting.Kind == manifests.PathSetting {
		if ask.Values, err = c.grantablePaths(ask.Values, c.state.Skills[ask.Skill].Settings[ask.Name]); err != nil {
			return ask, err
		}
		c.line.Subject += " " + strings.Join(ask.Values, " ")
	}
	c.editSkill(ask.Skill, func(saved *state.Skill) { saved.Settings[ask.Name] = ask.Values })
	return ask, nil
}

// grantablePaths resolves each new path now, so that a link planted later cannot move the grant.
func (c *call) grantablePaths(names, saved []string) (paths []string, err error) {
	for _, name := range names {
		path, err := ownersPath(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(saved, path) {
			var exists bool
			path, exists = files.Lands(path)
			if standing := c.policy.Path(path, true); standing != policy.Open {
				return nil, wire.Errorf(wire.Refused, "%s is %s, which no setting reaches; name another folder", path, standing)
			} else if !exists {
				return nil, wire.Errorf(wire.Missing, "there is no %s; check the spelling", path)
			}
		}
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func (c *call) editSkill(name string, edit func(*state.Skill)) {
	c.edit(func(s *state.State) { s.EditSkill(name, edit) })
}
