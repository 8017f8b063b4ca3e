package warden

import (
	"slices"

	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/integrity"
	"aromba/warden/state"
)

// trustChore lets a skill's chore have more of what its skill's manifest has, for exactly its script.
func (c *call) trustChore(ask wire.Trust) (wire.Step, error) {
	c.line.Subject = ask.Chore
	before, err := c.findChore(ask.Chore)
	if err != nil {
		return wire.Step{}, err
	}
	if before.Skill == "" {
		return wire.Step{}, wire.Errorf(wire.Refused, "%s is no skill's chore, so its header alone says what it gets; change that, and run \"aromba chore add\" again", ask.Chore)
	}
	grant, err := c.grantOf(before.Skill)
	if err != nil {
		return wire.Step{}, err
	}
	subject := ask.Chore
	if ask.Off {
		subject = ask.Chore + " off"
	}
	keep := func(c *call, trust *state.Trust) error {
		return c.commit(string(wire.TrustChore), subject, func(s *state.State) {
			s.EditSkill(before.Skill, func(saved *state.Skill) {
				delete(saved.Trusted, ask.Chore)
				if trust != nil {
					saved.Trusted[ask.Chore] = *trust
				}
			})
		})
	}
	if ask.Off {
		return c.present(notice("%s gets what its header asks for, and no more.", ask.Chore), keep(c, nil))
	}
	if may := grant.Manifest.Permissions; len(ask.Touches)+len(ask.Reads) == 0 && !ask.Network {
		ask.Touches, ask.Reads, ask.Network = may.Writes, may.Reads, may.Network
	}
	// What it has now is kept, whether its header or an earlier trust gave it.
	trust := state.Trust{Script: integrity.Sum(before.Script), Touches: slices.Concat(before.Touches, ask.Touches),
		Reads: slices.Concat(before.Reads, ask.Reads), Network: ask.Network || before.Network != nil && *before.Network}
	for _, paths := range [][]string{trust.Touches, trust.Reads} {
		for i := range paths {
			if paths[i], err = ownersPath(paths[i]); err != nil {
				return wire.Step{}, err
			}
		}
	}
	header, err := chore.Trusted(grant.Chores[ask.Chore], trust, grant.Manifest)
	if err != nil {
		return wire.Step{}, wire.Errorf(wire.Refused, "%s cannot be given that: %v", ask.Chore, err)
	}
	after := c.skillsChore(grant, header)
	if after.Digest(nil) == before.Digest(nil) {
		return c.present(notice("%s has all of that already.", ask.Chore), nil)
	}
	var text chore.Text
	text.Say("Trust %s with more of what the %s skill has?", ask.Chore, before.Skill)
	text.Gap()
	text.Say("Until now:")
	text.Bounds(chore.Job{Chore: before})
	text.Gap()
	text.Say("From now on:")
	text.Bounds(chore.Job{Chore: after})
	text.Gap()
	text.Say("Its next run is rehearsed and asks you again. A change to its script ends this trust.")
	return c.present(c.askAtTerminal("trust", text.String(), choice{Label: "Trust", NeedsPIN: true, Act: func(c *call) (wire.Card, error) {
		if now, err := c.findChore(ask.Chore); err != nil || now.Digest(nil) != before.Digest(nil) {
			return refusal("%s has changed since that card; ask again.", ask.Chore), nil
		}
		return notice("%s is trusted with that. \"aromba trust %[1]s --off\" takes it back.", ask.Chore), keep(c, &trust)
	}}), nil)
}
