package warden

import (
	"context"
	"reflect"
	"sync/atomic"
	"time"

	"aromba/internal/redact"
	"aromba/warden/gate"
	"aromba/warden/policy"
	"aromba/warden/schedule"
	"aromba/warden/state"
	"aromba/warden/trail"
)

// A standing is what the owner has decided, at one moment. A request sees one from start to end.
type standing struct {
	state    *state.State
	policy   *policy.Policy
	trail    *trail.Trail
	redactor *redact.Redactor
	hosts    gate.List
	// appSecrets are kept with the apps, apart from the state.
	appSecrets []string
	zone       *time.Location
	// edition changes with the state and the hosts.
	edition uint64
	// calm ends, by alarm, at the next freeze.
	calm  context.Context
	alarm context.CancelFunc
}

var editions atomic.Uint64

// with returns the standing for another state.
func (s standing) with(saved *state.State) *standing {
	s.state, s.policy, s.redactor, s.edition = saved, policy.New(saved.Fences), redact.New(append(saved.Secrets(), s.appSecrets...)...), editions.Add(1)
	s.zone, s.trail = schedule.Zone(saved.Zone), s.trail.With(saved.Marks())
	return &s
}

// takeState keeps all other changes out until done is called, and brings the call up to date.
func (c *call) takeState() (done func()) {
	c.changing.Lock()
	c.standing = c.current.Load()
	return c.changing.Unlock
}

// save changes the saved state. Its caller holds c.changing.
func (c *call) save(edit func(*state.State)) error {
	c.balanceReserve()
	now := c.current.Load()
	saved, err := now.state.Edit(c.home.WardenState(), edit)
	if err != nil {
		return err
	}
	c.standing = now.with(saved)
	c.current.Store(c.standing)
	if saved.Pairing.WorkerToken != now.state.Pairing.WorkerToken || saved.Zone != now.state.Zone || !reflect.DeepEqual(saved.Skills, now.state.Skills) {
		select {
		case c.news <- struct{}{}:
		default:
		}
	}
	return nil
}

// edit makes a change of the saved state this call's change.
func (c *call) edit(edit func(*state.State)) {
	c.change = func() error { return c.save(edit) }
}

// commit is how a request that acts journals and makes one change of the saved state.
func (c *call) commit(action, subject string, edit func(*state.State)) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	if err := c.announceStep(action, subject); err != nil {
		return err
	}
	return c.save(edit)
}

// remember makes a change that holds until the next start even if the disk is too full to save it.
func (w *Warden) remember(edit func(*state.State)) {
	w.changing.Lock()
	defer w.changing.Unlock()
	now := w.current.Load()
	if saved, _ := now.state.Edit(w.home.WardenState(), edit); saved != nil {
		w.current.Store(now.with(saved))
	}
}
