package hosting

import (
	"context"
	"maps"
	"os"
	"strings"
)

// statesOfAll is statesOf for the look at every app that comes each minute. A unit costs systemd some
// milliseconds, so it is not asked again about one that ran last time, has a process, and has not been started since.
func (h *Host) statesOfAll(ctx context.Context, units []string) ([]unitState, error) {
	before, _ := h.lastStates.Load().(map[string]unitState)
	now := map[string]unitState{}
	var changed []string
	for _, unit := range units {
		invocation, _ := os.Readlink("/run/systemd/units/invocation:" + unit)
		if last := before[unit]; last.isRunning() && last["InvocationID"] == invocation && isUp(unit) {
			now[unit] = maps.Clone(last)
			now[unit]["MemoryCurrent"] = strings.TrimSpace(cgroupFile(unit, "memory.current"))
		} else {
			changed = append(changed, unit)
		}
	}
	fresh, err := statesOf(ctx, changed)
	if err != nil {
		return nil, err
	}
	for i, unit := range changed {
		now[unit] = fresh[i]
	}
	h.lastStates.Store(now)
	var states []unitState
	for _, unit := range units {
		states = append(states, now[unit])
	}
	return states, nil
}
