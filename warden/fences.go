package warden

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/files"
	"aromba/warden/policy"
	"aromba/warden/state"
	"aromba/warden/trail"
)

const maxFences, maxFencePath = 5000, 1024

// planFence returns the fence for a path, and the edit that adds it unless it stands already.
func (c *call) planFence(name string) (wire.Fence, func(*state.State), error) {
	c.line.Subject = name
	path, err := ownersPath(name)
	if err != nil {
		return wire.Fence{}, nil, err
	}
	// The place is fenced, not the name, so that the fence holds however it is reached.
	path, exists := files.Lands(path)
	// By name only: a place that another fence has followed its files to can get one of its own.
	if fence, ok := c.policy.Fence(path); ok {
		return wire.Fence{Path: fence, Message: fmt.Sprintf("%s is fenced already.", chore.Shown(fence))}, nil, nil
	}
	switch {
	case path == "/" || c.policy.Path(path, true) == policy.Unreachable:
		return wire.Fence{}, nil, wire.Errorf(wire.Invalid, "%s cannot be fenced; name the folder or file that holds your data", name)
	case len(c.state.Fences) >= maxFences:
		return wire.Fence{}, nil, wire.Errorf(wire.Limit, "there are %d fences already; remove some at the terminal, and fence their parent instead", maxFences)
	}
	c.line.Subject = path
	message := fmt.Sprintf("Fenced %s. Nothing in Aromba reads or changes it now.", chore.Shown(path))
	if !exists {
		message += " Nothing is there yet, so check the spelling."
	}
	// What the owner named is marked now, and whatever stands there at their yes as well.
	named := c.trail.With(map[string][]trail.Mark{path: c.trail.Look().Marks(path)})
	return wire.Fence{Path: path, Message: message}, func(s *state.State) { s.SetFence(path, state.Fence{Marks: named.Look().Marks(path)}) }, nil
}

func (c *call) addFence(ask wire.Path) (wire.Fence, error) {
	fence, add, err := c.planFence(ask.Path)
	if add != nil {
		c.edit(add)
	}
	return fence, err
}

func (c *call) proposeFence(ask wire.Path) (wire.Step, error) {
	fence, add, err := c.planFence(ask.Path)
	if add == nil {
		return c.present(notice("%s", fence.Message), err)
	}
	text := fmt.Sprintf("Fence %s?\nNothing in Aromba will read or change it. Only the terminal can lift a fence.", chore.Shown(fence.Path))
	return c.present(c.ask("fence "+fence.Path, text, choice{Label: "Fence", Act: func(c *call) (wire.Card, error) {
		return notice("%s", fence.Message), c.commit(string(wire.AddFence), fence.Path, add)
	}}), nil)
}

// fenceFound fences what a scan found: by path, why, as in "a Postgres data folder". It returns,
// sorted, the paths that were not fenced yet and that the owner has not lifted a fence from.
func (c *call) fenceFound(found map[string]string) (added []string, err error) {
	defer c.takeState()()
	look := c.trail.Look()
	for _, path := range slices.Sorted(maps.Keys(found)) {
		if _, fenced := look.Over(path); !fenced && !slices.Contains(c.state.Lifted, path) && len(c.state.Fences)+len(added) < maxFences {
			added = append(added, path)
		}
	}
	if len(added) == 0 {
		return nil, nil
	}
	if err := c.announceStep(string(wire.AddFence), strings.Join(added, ", ")); err != nil {
		return nil, err
	}
	return added, c.save(func(s *state.State) {
		for _, path := range added {
			s.SetFence(path, state.Fence{Why: found[path], Marks: look.Marks(path)})
		}
	})
}

func (c *call) removeFence(ask wire.Path) (wire.Fence, error) {
	c.line.Subject = ask.Path
	path, err := ownersPath(ask.Path)
	if err != nil {
		return wire.Fence{}, err
	}
	if !slices.Contains(c.state.Fences, path) {
		path, _ = files.Lands(path)
	}
	look := c.trail.Look()
	if !slices.Contains(c.state.Fences, path) {
		at := slices.IndexFunc(c.state.Fences, func(fence string) bool { return slices.Contains(look.Places(fence), path) })
		if at < 0 {
			return wire.Fence{}, wire.Errorf(wire.Missing, "there is no fence at %s itself; \"aromba fence\" lists them", path)
		}
		path = c.state.Fences[at]
	}
	places, others := look.Places(path), c.state.Marks()
	c.line.Subject = path
	c.edit(func(s *state.State) { s.LiftFence(path, places) })
	message := fmt.Sprintf("Removed the fence at %s.", chore.Shown(strings.Join(places, " and ")))
	delete(others, path)
	if outer, ok := c.trail.With(others).Look().Over(path); ok {
		message += fmt.Sprintf(" It is still behind the fence at %s.", chore.Shown(outer))
	}
	return wire.Fence{Path: path, Message: message}, nil
}

// ownersPath checks a path that is to be kept and shown.
func ownersPath(name string) (string, error) {
	path, err := manifests.CleanPath(name)
	switch {
	case err != nil:
		return "", wire.Errorf(wire.Invalid, "%v", err)
	case len(path) > maxFencePath || strings.ContainsFunc(path, unicode.IsControl):
		return "", wire.Errorf(wire.Invalid, "%.60q is over %d bytes or has a control character; name its folder instead", path, maxFencePath)
	case strings.ContainsAny(path, "*?"):
		return "", wire.Errorf(wire.Invalid, "%s has a wildcard; name the folder, which covers all that is in it", path)
	}
	return path, nil
}
