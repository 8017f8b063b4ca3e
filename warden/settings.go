package warden

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/files"
	"aromba/warden/policy"
	"aromba/warden/state"
)

const maxSecret = 8 << 10

// planSetting returns a setting and all of its new values, if it can hold them.
func (c *call) planSetting(ask wire.Setting) (setting manifests.Setting, values []string, err error) {
	skill, err := c.soundSkill(ask.Skill)
	if err != nil {
		return setting, nil, err
	}
	setting, ok := skill.Manifest.Settings[ask.Name]
	if !ok {
		return setting, nil, lacks(ask.Skill, "setting", ask.Name, skill.Manifest.Settings)
	}
	values = ask.Values
	if ask.Add {
		values = slices.Concat(setting.Or(c.savedValues(ask)), values)
	}
	if err := setting.Check(values); err != nil {
		return setting, nil, wire.Errorf(wire.Invalid, "%s: %v", ask.Name, err)
	}
	return setting, values, nil
}

func (c *call) savedValues(ask wire.Setting) []string {
	return c.state.Skills[ask.Skill].Settings[ask.Name]
}

func keepSetting(ask wire.Setting, setting manifests.Setting) func(*state.Skill) {
	return func(saved *state.Skill) { saved.Settings[ask.Name], saved.Kinds[ask.Name] = ask.Values, setting.Kind }
}

// proposeSetting is for numbers only. A path or an address widens a grant, and text could hold anything.
func (c *call) proposeSetting(ask wire.Setting) (_ wire.Step, err error) {
	about := ask.Skill + " " + ask.Name
	c.line.Subject = about
	var setting manifests.Setting
	if setting, ask.Values, err = c.planSetting(ask); err != nil {
		return wire.Step{}, err
	} else if ask.Add = false; setting.Kind != manifests.NumberSetting {
		return wire.Step{}, wire.Errorf(wire.Refused, "only a number can be set from the chat; use \"aromba skill set %s\" at the terminal", about)
	}
	shown := func(values []string) string { return cmp.Or(strings.Join(setting.Or(values), ", "), "nothing") }
	next := shown(ask.Values)
	if len(ask.Values) == 0 {
		next += " (its default)"
	}
	var text chore.Text
	text.Say("Change %s of the %s skill from %s to %s?", ask.Name, ask.Skill, shown(c.savedValues(ask)), next)
	text.Quote("The skill says:", setting.Summary)
	return c.present(c.ask("set "+about, text.String(), choice{Label: "Change it", Act: func(c *call) (wire.Card, error) {
		if now, _, err := c.planSetting(ask); err != nil || now != setting {
			return refusal("The %s skill has changed since that card; ask again.", ask.Skill), nil
		}
		return notice("Set %s of the %s skill to %s.", ask.Name, ask.Skill, next), c.commit(string(wire.SetSetting), about+" "+next, func(s *state.State) {
			s.EditSkill(ask.Skill, keepSetting(ask, setting))
		})
	}}), nil)
}

func (c *call) setSetting(ask wire.Setting) (_ wire.Setting, err error) {
	c.line.Subject = ask.Skill + " " + ask.Name
	var setting manifests.Setting
	if setting, ask.Values, err = c.planSetting(ask); err != nil {
		return ask, err
	}
	if setting.Kind == manifests.PathSetting {
		if ask.Values, err = c.grantablePaths(ask.Values, c.savedValues(ask)); err != nil {
			return ask, err
		}
		c.line.Subject += " " + strings.Join(ask.Values, " ")
	}
	c.editSkill(ask.Skill, keepSetting(ask, setting))
	return wire.Setting{Skill: ask.Skill, Name: ask.Name, Values: setting.Or(ask.Values)}, nil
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
			if standing := policy.New(c.fencedPlaces()).Path(path, true); standing != policy.Open {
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

func (c *call) setSecret(ask wire.Secret) (place wire.SecretPlace, err error) {
	c.line.Subject = ask.Skill
	skill, err := c.soundSkill(ask.Skill)
	if err != nil {
		return place, err
	}
	switch _, ok := skill.Manifest.Secrets[ask.Name]; {
	case !ok:
		// The name is not quoted back, since the secret itself could have been typed in its place.
		return place, wire.Errorf(wire.Missing, "the %s skill has no such secret; its secrets are: %s", ask.Skill, namesOf(skill.Manifest.Secrets))
	case ask.Value != "" && len(ask.Value) < redact.Shortest:
		return place, wire.Errorf(wire.Invalid, "a secret of under %d characters could not be kept out of what a server answers; get a longer one", redact.Shortest)
	case len(ask.Value) > maxSecret || !manifests.IsLine(ask.Value):
		return place, wire.Errorf(wire.Invalid, "a secret is one line of up to %d KiB; check what you pasted", maxSecret>>10)
	}
	c.line.Subject += " " + ask.Name
	place.Host = skill.Manifest.SecretPlace(ask.Name)
	c.editSkill(ask.Skill, func(saved *state.Skill) {
		saved.Secrets[ask.Name], saved.Places[ask.Name] = ask.Value, place.Host
		if ask.Value == "" {
			delete(saved.Secrets, ask.Name)
		}
	})
	return place, nil
}

func lacks[Value any](skill, what, name string, has map[string]Value) error {
	return wire.Errorf(wire.Missing, "the %s skill has no %s named %.40q; its %[2]ss are: %[4]s", skill, what, name, namesOf(has))
}

func namesOf[Value any](things map[string]Value) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(things)), ", "), "none")
}
