package warden

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/mod/semver"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/packages"
	"aromba/warden/skills"
	"aromba/warden/state"
)

// maxSkills bounds the installed skills, whose tools every question lists.
const maxSkills = 500

// An arrival is a version of a skill that is to become the installed one.
type arrival struct {
	*packages.Contents
	copy   state.Copy
	module []byte
	// files are the Warden's own, in memory from the request until the owner's yes. So what is
	// checked and shown is what is installed, and a refusal leaves nothing. A rollback has none.
	files packages.Files
	// over is the copy that it was judged against.
	over state.Copy
}

func (c *call) installSkill(ask wire.Install) (wire.Step, error) {
	c.line.Subject = ask.Source
	files, err := packages.Unpack(ask.Package)
	var signer string
	if err == nil && ask.Signature != nil {
		signer, err = packages.Verify(ask.Package, ask.Signature, files)
	}
	if err != nil {
		return wire.Step{}, err
	}
	delete(files, layout.SkillSigner)
	contents, err := packages.Check(files)
	if err != nil {
		return wire.Step{}, err
	}
	contents.Disarm()
	name, version := contents.Manifest.Name, contents.Manifest.Version
	a := &arrival{contents, skills.NewCopy(files, contents.Manifest), files[layout.SkillModule], files, c.state.Skills[name].Installed}
	a.copy.Signer, a.copy.Source, a.copy.Draft = signer, ask.Source, ask.Draft
	c.line.Subject = name + " " + version

	old, _ := c.skill(name)
	refuse := func(format string, values ...any) (wire.Step, error) {
		return wire.Step{}, wire.Errorf(wire.Refused, format, values...)
	}
	switch order := semver.Compare("v"+version, "v"+a.over.Version); {
	case ask.Skill != "" && ask.Skill != name:
		return refuse("its source now holds a skill named %s, not %s; tell the author", name, ask.Skill)
	case ask.Signer != "" && ask.Signer != signer:
		return refuse("%s is not signed by the author that you named, but by %s; check where it came from", name, cmp.Or(signer, "nobody"))
	case old != nil && old.Ours():
		return refuse("%s is the name of a skill that comes with Aromba; give this one another name", name)
	case a.over.Signer != "" && signer == "":
		return refuse("the installed %s is signed, and an unsigned folder never replaces that; install the author's package", name)
	case a.over.Signer != "" && signer != a.over.Signer:
		return refuse("this %s has another key. It is signed by %s, and the installed one by %s. If you are sure of the new author, run \"aromba skill remove %[1]s\" first", name, signer, a.over.Signer)
	case order < 0:
		return refuse("%s %s is older than the installed %s; \"aromba skill rollback %[1]s\" restores the version before that", name, version, a.over.Version)
	case order == 0 && a.over.Signer != "" && a.copy.Sums != a.over.Sums:
		return refuse("%s %s is installed, with other files than these; ask its author for a new version number", name, version)
	case a.copy.Sums == a.over.Sums && signer == a.over.Signer && old.Verify() == nil:
		return c.present(notice("%s %s is installed already.", name, version), c.commit(string(wire.InstallSkill), c.line.Subject, func(s *state.State) {
			s.EditSkill(name, func(saved *state.Skill) {
				if saved.Installed == a.over {
					saved.Installed.Source = ask.Source
				}
			})
		}))
	}
	return c.present(c.admit(a, ask.Wider))
}

func (c *call) rollBackSkill(ask wire.RollBack) (wire.Step, error) {
	c.line.Subject = ask.Skill
	saved, err := c.installedSkill(ask.Skill)
	if err != nil {
		return wire.Step{}, err
	}
	if saved.Previous.Folder == "" {
		return wire.Step{}, wire.Errorf(wire.Missing, "no version of %s from before %s is kept; \"aromba skill off %[1]s\" stops it", ask.Skill, saved.Installed.Version)
	}
	previous, err := c.shelf.Get(ask.Skill, saved.Previous)
	if err == nil {
		err = previous.Verify()
	}
	var module []byte
	if err == nil && previous.HasModule {
		module, err = previous.Module()
	}
	if err != nil {
		return wire.Step{}, wire.Errorf(wire.Refused, "%s %s cannot be restored: %v", ask.Skill, saved.Previous.Version, err)
	}
	return c.present(c.admit(&arrival{Contents: previous.Contents, copy: saved.Previous, module: module, over: saved.Installed}, ask.Wider))
}

// admit switches to an arrival at once if it asks for nothing new, and otherwise asks for the PIN.
func (c *call) admit(a *arrival, wider bool) (wire.Card, error) {
	name := a.Manifest.Name
	if err := cmp.Or(c.checkRoom(a), c.checkLegible(a), c.examine(a, false)); err != nil {
		return wire.Card{}, err
	}
	var text chore.Text
	// With the installed manifest damaged there is nothing to compare with, so all is shown again.
	if old, _ := c.skill(name); old == nil || old.Contents == nil {
		text.Say("Install %s %s?", name, a.copy.Version)
		a.introduce(&text)
		sayRights(&text, "It may:", a.Manifest.Rights(a.Caged()))
	} else if more := a.Manifest.Beyond(a.Caged(), old.Manifest, old.Caged(), skills.Lands); len(more) == 0 {
		return c.switchTo(a)
	} else if !wider {
		text.Say("Refused: %s %s asks for more than the installed %s, which goes on running.", name, a.copy.Version, a.over.Version)
		sayRights(&text, "What is new:", more)
		text.Say("If you agree to that, run the same command with --wider.")
		return refusal("%s", &text), c.announce(wire.JournalLine{Actor: c.line.Actor, Action: c.line.Action, Subject: c.line.Subject,
			Result: string(wire.Refused), Reason: "it asks for more"})
	} else {
		text.Say("Go from %s %s to %s, which asks for more?", name, a.over.Version, a.copy.Version)
		a.introduce(&text)
		sayRights(&text, "What is new:", more)
	}
	text.Say("It gets nothing else, and never a secret file or a fence.")
	return c.askAtTerminal("install", text.String(), choice{Label: "Install", NeedsPIN: true, Act: func(c *call) (wire.Card, error) { return c.switchTo(a) }}), nil
}

// checkRoom refuses an arrival whose names are taken, or that is one too many.
func (c *call) checkRoom(a *arrival) error {
	others := slices.DeleteFunc(c.allSkills(), func(skill *skills.Skill) bool { return skill.Name == a.Manifest.Name })
	if len(others) >= maxSkills {
		return wire.Errorf(wire.Limit, "there are %d skills already; \"aromba skill remove\" makes room", maxSkills)
	}
	for _, name := range slices.Sorted(maps.Keys(a.Chores)) {
		if _, err := os.Lstat(c.mineFile(name)); err == nil {
			return wire.Errorf(wire.Refused, "it has a chore named %s, and so have you; rename yours first", name)
		}
		for _, other := range others {
			if slices.Contains(other.ChoreNames(), name) {
				return wire.Errorf(wire.Refused, "it has a chore named %s, and so has the %s skill; ask its author to rename it", name, other.Name)
			}
		}
	}
	return nil
}

// examine has the Worker judge the module, since root loads no WebAssembly.
func (c *call) examine(a *arrival, compile bool) error {
	// A draft is called at once, and loading it makes the same checks.
	if !a.HasModule || a.copy.Draft {
		return nil
	}
	_, err := wire.Examine.Send(c.ctx, c.worker, wire.Candidate{Skill: a.Manifest.Name, Module: a.module, Compile: compile,
		Time: a.Manifest.Limits.Time.Duration, Memory: a.Manifest.Limits.Memory.Bytes})
	return err
}

// switchTo makes an arrival the installed version, by one save of the state.
func (c *call) switchTo(a *arrival) (wire.Card, error) {
	name := a.Manifest.Name
	defer c.takeShelf()()
	if c.state.Skills[name].Installed != a.over {
		return wire.Card{}, wire.Errorf(wire.Refused, "another version of %s was installed or removed meanwhile; try again", name)
	}
	old, _ := c.skill(name)
	err := c.checkRoom(a)
	if err == nil && !a.copy.Draft {
		c.progress("compiling")
		err = c.examine(a, true)
	}
	if err == nil && a.files != nil {
		err = c.shelf.Place(a.copy, a.files, a.Manifest.Assets, old, c.download)
	}
	if err == nil {
		err = c.commit(string(wire.InstallSkill), name+" "+a.copy.Version, func(s *state.State) { s.Skills[name] = a.takeOver(s.Skills[name]) })
	}
	if errors.Is(err, syscall.ENOSPC) {
		err = wire.Errorf(wire.Limit, "the disk is full; make room, and try again")
	}
	if err != nil {
		return wire.Card{}, fmt.Errorf("%s %s was not installed: %w", name, a.copy.Version, err)
	}
	installed, err := c.skill(name)
	if err != nil {
		return wire.Card{}, err
	}
	return notice("%s", a.welcome(installed.Details(c.state.Skills[name]))), nil
}

// takeOver returns what is kept about the skill once the arrival is installed.
func (a *arrival) takeOver(saved state.Skill) state.Skill {
	switch {
	case a.over.Folder == "":
		saved = state.Skill{ID: strings.ToLower(rand.Text())}
	case a.over.Signer != a.copy.Signer:
		saved.Previous = state.Copy{} // or a rollback would put an unsigned skill in a signed one's place
	case a.over.Sums != a.copy.Sums:
		saved.Previous = a.over
	}
	saved.Installed = a.copy
	if saved.Crashes >= skills.MaxCrashes {
		saved.Off = false
	}
	saved.Crashes = 0
	// What was saved as text must not come to count as a path or an address.
	for name, setting := range a.Manifest.Settings {
		if saved.Kinds[name] != setting.Kind || setting.Check(saved.Settings[name]) != nil {
			delete(saved.Settings, name)
		}
	}
	// Nor may what was saved for one host go to another.
	for name := range a.Manifest.Secrets {
		if saved.Places[name] != a.Manifest.SecretPlace(name) {
			delete(saved.Secrets, name)
		}
	}
	return saved
}

func (c *call) removeSkill(ask wire.SkillName) (wire.Step, error) {
	c.line.Subject = ask.Skill
	defer c.takeShelf()()
	saved, err := c.installedSkill(ask.Skill)
	if err != nil {
		return wire.Step{}, err
	}
	skill, err := c.skill(ask.Skill)
	if err != nil {
		return wire.Step{}, err
	}
	return c.present(notice("Removed %s %s, with its settings, secrets and state.", ask.Skill, saved.Installed.Version),
		c.commit(string(wire.RemoveSkill), ask.Skill, func(s *state.State) {
			delete(s.Skills, ask.Skill)
			for _, name := range skill.ChoreNames() {
				delete(s.Chores, name)
			}
		}))
}

func (c *call) installedSkill(name string) (state.Skill, error) {
	skill, err := c.skill(name)
	if err == nil && skill.Ours() {
		err = wire.Errorf(wire.Refused, "the %s skill comes with Aromba, and changes only with it; \"aromba skill off %[1]s\" turns it off", name)
	}
	return c.state.Skills[name], err
}

// takeShelf lets one change of the installed skills happen at a time, and brings the call up to
// date. Whatever came of the change, done clears away all that the state does not name.
func (c *call) takeShelf() (done func()) {
	c.shelving.Lock()
	c.standing = c.current.Load()
	return func() {
		defer c.shelving.Unlock()
		c.shelf.Sweep(c.current.Load().state.Skills)
		wire.Tidy.Send(c.life, c.worker, wire.None{}) // a Worker that is down tidies when it starts
	}
}
