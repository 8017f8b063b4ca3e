package warden

import (
	"cmp"
	"fmt"

	"aromba/internal/wire"
	"aromba/warden/skills"
	"aromba/warden/state"
)

func (c *call) skill(name string) (*skills.Skill, error) {
	return c.shelf.Get(name, c.state.Skills[name].Installed)
}

func (c *call) allSkills() []*skills.Skill { return c.shelf.All(c.state.Skills) }

func (c *call) grantOf(name string) (*skills.Grant, error) {
	skill, err := c.skill(name)
	if err != nil {
		return nil, err
	}
	return skill.Grant(c.state.Skills[name])
}

// soundSkill returns a skill that can be set up, whether it is on or off.
func (c *call) soundSkill(name string) (*skills.Skill, error) {
	skill, err := c.skill(name)
	if err == nil {
		err = skill.Sound()
	}
	return skill, err
}

func (c *call) skills(wire.None) ([]wire.Skill, error) {
	described := []wire.Skill{}
	for _, skill := range c.allSkills() {
		described = append(described, skill.Describe(c.state.Skills[skill.Name]))
	}
	return described, nil
}

// skillsSince spares each message of the owner's a look at every skill.
func (c *call) skillsSince(known wire.Edition) (catalogue wire.Catalogue, err error) {
	// It is taken first, so that a change during the listing makes it out of date.
	catalogue.Edition.Edition = fmt.Sprint(c.edition, c.shelf.Edition())
	if catalogue.Edition != known {
		catalogue.Skills, err = c.skills(wire.None{})
	}
	return catalogue, err
}

// findSkill begins each call, so that a skill whose files have changed runs none of its code.
func (c *call) findSkill(ask wire.Known) (wire.Described, error) {
	before := c.shelf.Findings()
	skill, missing := c.skill(ask.Skill)
	if missing != nil {
		return wire.Described{}, nil // an error would put a name of the model's choosing in the journal
	}
	skill.Verify()
	found := wire.Described{Edition: wire.Edition{Edition: fmt.Sprint(c.edition, before)}}
	if found.Edition != ask.Edition || c.shelf.Findings() != before {
		found.Skill = new(skill.Describe(c.state.Skills[ask.Skill]))
	}
	return found, nil
}

func (c *call) showSkill(ask wire.SkillName) (wire.Details, error) {
	c.line.Subject = ask.Skill
	skill, err := c.skill(ask.Skill)
	if err != nil {
		return wire.Details{}, err
	}
	return skill.Details(c.state.Skills[ask.Skill]), nil
}

func (c *call) instructions(wire.None) (wire.None, error) {
	c.text = []byte(c.grant.Notes())
	return wire.None{}, nil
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
	c.line.Subject = ask.Skill + " " + onOrOff(ask.On)
	skill, err := c.skill(ask.Skill)
	if err == nil && ask.On {
		err = skill.Sound()
	}
	c.editSkill(ask.Skill, func(saved *state.Skill) { saved.Off, saved.Chosen, saved.Crashes = !ask.On, ask.On, 0 })
	if save := c.change; !ask.On {
		c.change = func() error { return cmp.Or(save(), c.shelf.Drop(skill)) }
	}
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
		saved.Crashes++
		if saved.Crashes >= skills.MaxCrashes {
			saved.Off = true
			c.tell("Turned the %s skill off: it brought the Worker down twice. \"aromba skill on %[1]s\" turns it on again.", ask.Skill)
		}
	})
	return none, nil
}

func (c *call) editSkill(name string, edit func(*state.Skill)) {
	c.edit(func(s *state.State) { s.EditSkill(name, edit) })
}
