package host

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// Check says why a module could not be used, as far as reading it tells. It runs none of it.
func (h *Host) Check(ctx context.Context, module Module, limits Limits) error {
	return h.whileOpen(ctx, func(ctx context.Context) error {
		defer h.working.Go(returnMemory)
		return withTurn(ctx, h.cache.turn, func() error {
			rewritten, err := prepare(ctx, module)
			if err != nil {
				return err
			}
			return fits(rewritten.MemoryBytes, module, limits.orDefaults())
		})
	})
}

// Try compiles a module into the disk cache, and initializes it once. It keeps nothing in memory,
// and a loaded version of the same name stays as it is.
func (h *Host) Try(ctx context.Context, module Module, limits Limits) error {
	return h.whileOpen(ctx, func(ctx context.Context) error {
		defer h.working.Go(returnMemory)
		p, err := load(ctx, h.cache, module, limits.orDefaults())
		if err == nil {
			p.close()
		}
		return err
	})
}

// Compile fills the disk cache and keeps nothing in memory.
func (h *Host) Compile(ctx context.Context, module Module) error {
	return h.whileOpen(ctx, func(ctx context.Context) error { return h.cache.fill(ctx, module) })
}

// Compiled says at a glance whether the disk cache has a module. Damage is found when it is loaded.
func (h *Host) Compiled(module Module) bool {
	_, err := os.Stat(filepath.Join(h.cache.entry(module).folder, sealFile))
	return err == nil
}

// Keep drops all but the given modules, from memory and from the disk cache.
func (h *Host) Keep(ctx context.Context, modules []Module) error {
	return h.whileOpen(ctx, func(ctx context.Context) error {
		h.mutex.Lock()
		for name, s := range h.slots {
			isLoaded := func(kept Module) bool { return kept.Name == name && kept.Digest == s.program.digest }
			if s.program != nil && !slices.ContainsFunc(modules, isLoaded) {
				h.evict(s)
			}
		}
		h.mutex.Unlock()
		return h.cache.keep(ctx, modules)
	})
}
