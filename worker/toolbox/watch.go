package toolbox

import (
	"context"
	"time"

	"aromba/internal/wire"
)

// proposeEvery keeps a watcher that proposes a chore on each run from sending a card each minute.
const proposeEvery = 6 * time.Hour

// Watch runs a watcher by the clock. Its requests are routine, and its state is left for the caller to save.
func (t *Toolbox) Watch(ctx context.Context, skill, watcher string, alerting []string) (wire.Effects, error) {
	c, err := t.find(ctx, skill)
	if err != nil {
		return wire.Effects{}, err
	}
	c.routine = true
	answer, err := c.answer(ctx, watcher, c.module, wire.Call{Watcher: watcher, Alerting: alerting})
	if err != nil {
		return wire.Effects{}, err
	}
	return answer.Effects, answer.Failure()
}

// mayPropose reports whether this call's proposals are passed on.
func (c *call) mayPropose(name string) bool {
	if !c.routine {
		return true
	}
	key := c.skill.Name + " " + name
	if last, ok := c.proposed.Load(key); ok && time.Since(last.(time.Time)) < proposeEvery {
		return false
	}
	c.proposed.Store(key, time.Now())
	return true
}

// Rest unloads a skill whose watchers have had their turn, unless the owner is using it.
func (t *Toolbox) Rest(skill string) {
	if last, ok := t.used.Load(skill); !ok || time.Since(last.(time.Time)) >= idleTime {
		t.host.Unload(skill)
		t.found.Delete(skill)
	}
}
