package toolbox

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"

	"aromba/internal/wire"
	"aromba/worker/await"
	"aromba/worker/store"
)

const (
	maxStateBytes = 256 << 10
	maxStateKeys  = 100
)

// A state is what a skill keeps between calls, by name.
type state = map[string]json.RawMessage

// states keeps what skills remember between calls.
type states struct {
	store *store.Store
	// turns has a floor for each skill that has ever kept anything, which is held while its state
	// is changed. A call of any other skill never touches the database.
	turns sync.Map
}

func openStates(ctx context.Context, database *store.Store) (*states, error) {
	keepers, err := database.Names(ctx, store.States)
	s := &states{store: database}
	for _, id := range keepers {
		s.turn(id)
	}
	return s, err
}

func (s *states) turn(id string) await.Floor {
	turn, _ := s.turns.LoadOrStore(id, await.NewFloor())
	return turn.(await.Floor)
}

func (s *states) read(ctx context.Context, skill wire.Skill) (state, error) {
	if _, keeps := s.turns.Load(skill.ID); !keeps {
		return nil, nil
	}
	var kept state
	if err := s.store.Recall(ctx, store.States, skill.ID, &kept); err != nil {
		return nil, fmt.Errorf("the state of the %s skill cannot be read: %w", skill.Name, err)
	}
	return kept, nil
}

// update runs a call on the skill's state, and keeps its changes if it succeeds.
//
// Calls run side by side, so that a slow watcher holds up no tool. One that would overwrite a value
// which it has not seen is run once more, while no other can save. That is safe, since it only reads.
func (s *states) update(ctx context.Context, skill wire.Skill, run func(kept state) (changes state, err error)) error {
	seen, err := s.read(ctx, skill)
	if err != nil {
		return err
	}
	changes, err := run(seen)
	if err != nil || len(changes) == 0 {
		return err
	}
	turn := s.turn(skill.ID)
	if err := turn.Take(ctx); err != nil {
		return err
	}
	defer turn.Leave()
	kept, err := s.read(ctx, skill)
	if err != nil {
		return err
	}
	for name := range changes {
		if !same(seen[name], kept[name]) {
			if changes, err = run(kept); err != nil {
				return err
			}
			break
		}
	}
	return s.keep(skill, kept, changes)
}

func same(a, b json.RawMessage) bool { return bytes.Equal(a, b) }

func (s *states) keep(skill wire.Skill, kept, changes state) error {
	next, size := state{}, 0
	maps.Copy(next, kept)
	maps.Copy(next, changes)
	maps.DeleteFunc(next, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for name, value := range next {
		size += len(name) + len(value)
	}
	switch {
	case len(next) > maxStateKeys:
		return wire.Errorf(wire.Limit, "%s would keep %d values in its state, over the cap of %d; have it forget some", skill.Name, len(next), maxStateKeys)
	case size > maxStateBytes:
		return wire.Errorf(wire.Limit, "%s would keep %d bytes of state, over the cap of %d KiB; have it keep less", skill.Name, size, maxStateBytes>>10)
	case maps.EqualFunc(next, kept, same):
	case len(next) == 0:
		s.store.Forget(store.States, skill.ID)
	default:
		s.store.Keep(store.States, skill.ID, next)
	}
	return nil
}

// keepers returns the ids of the skills that may have state now.
func (s *states) keepers() map[string]bool {
	keepers := map[string]bool{}
	for keeper := range s.turns.Range {
		keepers[keeper.(string)] = true
	}
	return keepers
}

func (s *states) forget(keepers map[string]bool) {
	for keeper := range keepers {
		s.store.Forget(store.States, keeper)
	}
	s.store.Save()
}
