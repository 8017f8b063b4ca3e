package host

import (
	"context"
	"maps"
	"slices"
	"time"
)

// A slot is the place of one name.
type slot struct {
	// turn is held while loading or compiling. It is a channel so that waiting can be cancelled.
	turn chan struct{}

	// These are guarded by the host's mutex.
	program  *program
	lastUsed time.Time
	timer    *time.Timer
}

func (h *Host) slot(name string) *slot {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.slots[name] == nil {
		h.slots[name] = &slot{turn: make(chan struct{}, 1)}
	}
	return h.slots[name]
}

// withProgram keeps a module loaded while use runs. A failed load is not remembered, since the
// next caller may have more time or memory.
func (h *Host) withProgram(ctx context.Context, module Module, limits Limits, use func(context.Context, *program) error) error {
	return h.whileOpen(ctx, func(ctx context.Context) error {
		var p *program
		s := h.slot(module.Name)
		err := withTurn(ctx, s.turn, func() (err error) {
			if p = h.acquire(s, module, nil); p != nil {
				return nil
			}
			if p, err = load(ctx, h.cache, module, limits); err != nil {
				h.working.Go(returnMemory)
				return err
			}
			h.acquire(s, module, p)
			return nil
		})
		if err != nil {
			return err
		}
		defer h.release(s, p)
		return use(ctx, p)
	})
}

// acquire adds a user to the slot's program, if that can serve the module. A fresh one replaces it first.
func (h *Host) acquire(s *slot, module Module, fresh *program) *program {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if fresh != nil {
		h.evict(s)
		h.makeRoom()
		s.program = fresh
	}
	if s.program == nil || s.program.digest != module.Digest || s.program.interpreted() && !module.Draft {
		return nil
	}
	s.program.users++
	return s.program
}

// makeRoom evicts the modules that have been idle longest, until one more can be loaded.
func (h *Host) makeRoom() {
	loaded := slices.DeleteFunc(slices.Collect(maps.Values(h.slots)), func(s *slot) bool { return s.program == nil })
	over := len(loaded) + 1 - maxLoaded
	slices.SortFunc(loaded, func(a, b *slot) int { return a.lastUsed.Compare(b.lastUsed) })
	for _, s := range loaded {
		if over > 0 && s.program.users == 0 {
			h.evict(s)
			over--
		}
	}
}

func (h *Host) release(s *slot, p *program) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	p.users--
	s.lastUsed = time.Now()
	switch {
	case p != s.program:
		h.unloadIfUnused(p)
	case h.lifetime.Err() != nil:
		h.evict(s)
	case s.timer == nil:
		s.timer = time.AfterFunc(h.idle, func() { h.evictIfIdle(s) })
	default:
		s.timer.Reset(h.idle)
	}
}

func (h *Host) evictIfIdle(s *slot) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if s.program != nil && s.program.users == 0 && time.Since(s.lastUsed) >= h.idle {
		h.evict(s)
	}
}

// Unload evicts a module ahead of its idle time, unless a call is using it.
func (h *Host) Unload(name string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if s := h.slots[name]; s != nil && s.program != nil && s.program.users == 0 {
		h.evict(s)
	}
}

// evict empties the slot. Calls of its program run to their end.
func (h *Host) evict(s *slot) {
	old := s.program
	s.program = nil
	if old != nil {
		h.unloadIfUnused(old)
	}
}

func (h *Host) unloadIfUnused(p *program) {
	if p.users == 0 {
		h.working.Go(func() {
			// A draft's memory is left for the next one.
			draft := p.interpreted()
			p.close()
			if !draft {
				returnMemory()
			}
		})
	}
}
