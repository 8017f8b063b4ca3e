package warden

import (
	"context"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/state"
	"aromba/warden/trail"
)

// markEvery is how long something new can stand at a fenced path before the fence would follow it elsewhere.
const markEvery = 5 * time.Minute

// fencedPlaces returns each path that is known to lead behind a fence now. It looks at every fence,
// so it is for what changes the server, and not for a skill's reads.
func (s *standing) fencedPlaces() (places []string) {
	look := s.trail.Look()
	for _, fence := range s.state.Fences {
		places = append(places, look.Places(fence)...)
	}
	return places
}

func (c *call) fences(wire.None) ([]string, error) {
	return append([]string{}, c.fencedPlaces()...), nil
}

func (c *call) describeFences(wire.None) ([]wire.Fenced, error) {
	described, look := []wire.Fenced{}, c.trail.Look()
	for _, fence := range c.state.Fences {
		places := look.Places(fence)
		for i, place := range places {
			places[i] = chore.Shown(place)
		}
		described = append(described, wire.Fenced{Path: places[0], Why: c.state.Fenced[fence].Why, Also: places[1:]})
	}
	return described, nil
}

func (w *Warden) keepMarks(ctx context.Context) {
	for sleep(ctx, markEvery) {
		w.ownCall(ctx).markFences()
	}
}

// markFences saves where each fence's files are now, and what has newly come to stand there.
// What cannot be saved is found again the next time.
func (c *call) markFences() {
	defer c.takeState()()
	look, renewed := c.trail.Look(), map[string]state.Fence{}
	for _, path := range c.state.Fences {
		fence := c.state.Fenced[path]
		marks := look.Marks(path)
		if slices.Equal(marks, fence.Marks) {
			continue
		}
		if moves := newPlaces(path, fence.Marks, marks); len(moves) > 0 {
			c.record(wire.JournalLine{Actor: c.line.Actor, Action: "fence.follow", Subject: path + " to " + strings.Join(moves, ", ")}, nil)
		}
		renewed[path] = state.Fence{Why: fence.Why, Marks: marks}
	}
	if len(renewed) > 0 {
		c.save(func(s *state.State) {
			for path, fence := range renewed {
				s.SetFence(path, fence)
			}
		})
	}
}

func newPlaces(fence string, before, after []trail.Mark) (places []string) {
	for _, mark := range after {
		if mark.Below == "" && mark.Path != fence && !slices.ContainsFunc(before, func(old trail.Mark) bool { return old.Path == mark.Path }) {
			places = append(places, mark.Path)
		}
	}
	return places
}
