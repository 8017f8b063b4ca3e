package packages

import (
	"fmt"
	"slices"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/policy"
)

// Contents are what a skill's files say, once checked.
type Contents struct {
	Manifest *manifests.Skill
	Offer    wire.Offer
	// Scripts and Chores go by name, and are all within the manifest.
	Scripts, Chores map[string]*manifests.Chore
	// Instructions are still all that their author wrote: see [manifests.WithoutCommands].
	Instructions string
	HasModule    bool
}

// Caged reports whether any part of the skill runs in a cage.
func (c *Contents) Caged() bool { return len(c.Scripts)+len(c.Chores) > 0 }

// Check does all the checking that needs no running of a skill. It never looks inside the module,
// whose content may be nil.
func Check(files Files) (*Contents, error) {
	paths, err := files.paths()
	if err != nil {
		return nil, err
	}
	has := func(path string) bool { return slices.Contains(paths, path) }
	switch {
	case !has(layout.SkillManifest):
		return nil, wire.Errorf(wire.Invalid, "there is no %s, which every skill has; %s", layout.SkillManifest, packAgain)
	case has(layout.SkillModule) != has(layout.SkillOffer):
		return nil, wire.Errorf(wire.Invalid, `only one of %s and %s is there; "aromba skill build DIR" makes both`, layout.SkillModule, layout.SkillOffer)
	}
	c := &Contents{Scripts: map[string]*manifests.Chore{}, Chores: map[string]*manifests.Chore{}, HasModule: has(layout.SkillModule)}
	if err := c.readManifest(files[layout.SkillManifest]); err != nil {
		return nil, faultIn(layout.SkillManifest, err)
	}
	// In this order the scripts come before the offer, whose names must differ from theirs.
	for _, path := range paths {
		switch folder, name, _ := shellFile(path); {
		case folder == layout.SkillChores:
			err = c.readChore(name, files[path])
		case folder == layout.SkillScripts:
			err = c.readScript(name, files[path])
		case path == layout.SkillInstructions:
			err = c.readInstructions(files[path])
		case path == layout.SkillOffer:
			err = c.readOffer(files[path])
		}
		if err != nil {
			return nil, faultIn(path, err)
		}
	}
	return c, nil
}

func faultIn(path string, err error) error {
	if wire.AsError(err).Kind == wire.Limit {
		return wire.Errorf(wire.Limit, "%s: %v", path, err)
	}
	return wire.Errorf(wire.Invalid, "%s: %v", path, err)
}

func (c *Contents) readManifest(content []byte) (err error) {
	if c.Manifest, err = manifests.ParseSkill(content); err != nil {
		return err
	}
	allowed := policy.CommandNames()
	for _, permission := range c.Manifest.Permissions.Commands {
		if !slices.ContainsFunc(allowed, func(name string) bool { return manifests.CoversCommand(permission, name) }) {
			return fmt.Errorf(`permissions.commands: %q is not on the allow list; "aromba policy" shows what is`, permission)
		}
	}
	return nil
}

func (c *Contents) readChore(name string, content []byte) error {
	chore, err := manifests.ParseChore(content)
	if err != nil {
		return err
	}
	if chore.Name != name {
		return fmt.Errorf("its header names it %s, but its file %s; make them the same", chore.Name, name)
	}
	c.Chores[name] = chore
	return c.Manifest.Admits(chore)
}

func (c *Contents) readScript(name string, content []byte) error {
	script, err := manifests.ParseScript(name, content)
	if err != nil {
		return err
	}
	if err := c.checkToolName(name); err != nil {
		return err
	}
	c.Scripts[name] = script
	return c.Manifest.Admits(script)
}

func (c *Contents) readInstructions(content []byte) (err error) {
	if c.Instructions, err = manifests.Text(content); err != nil {
		return err
	}
	return c.checkModelName(wire.InstructionsTool)
}
