package warden

import (
	"errors"
	"fmt"
	"time"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/actions"
	"aromba/warden/ladder"
	"aromba/warden/state"
)

// lastWords is how long the chat has to take the message that Aromba is stopping.
const lastWords = 3 * time.Second

// ErrDisarmed is in the error of a Warden that refuses to start.
var ErrDisarmed = errors.New(`it was disarmed by "aromba panic"`)

// disarm ends the Warden once the terminal has been answered. The saved step keeps it from starting again.
func (c *call) disarm(wire.None) (wire.Step, error) {
	c.announce(c.line)
	const why = `"aromba panic" was run at the terminal.`
	c.trip(ladder.Disarm, why)
	told := c.ladderCard(wire.Ladder{Step: wire.Disarm, Why: why})
	c.pipe = func(wire.Conn) {
		c.awaitChat(c.life, lastWords)
		c.stop()
	}
	if c.home == layout.Installed {
		if err := actions.DisableAromba(); err != nil {
			c.recordOwn("action", "systemctl disable "+layout.WardenUnit, err)
			told.Text += fmt.Sprintf("\nIts service could not be disabled (%v), but it will refuse to start.", err)
		}
	}
	if c.state.Dashboard.On {
		c.dashboard.mutex.Lock()
		defer c.dashboard.mutex.Unlock()
		if err := c.turnDashboardOff(); err != nil {
			told.Text += fmt.Sprintf("\nThe dashboard has stopped, but its site or its port is left (%v).", err)
		}
	}
	return wire.Step{Done: true, Card: &told}, nil
}

// arm refuses to start a Warden that was disarmed, unless the terminal says so. It then stands at Cut.
func (w *Warden) arm(rearm bool) error {
	c := w.ownCall(w.life)
	switch {
	case c.state.Ladder.Step < wire.Disarm:
		return nil
	case !rearm:
		return fmt.Errorf("%w, and its data is kept; to start it again, %s", ErrDisarmed, w.wayBack())
	}
	return c.commit("rearm", w.home.WardenState(), func(s *state.State) { s.Ladder.Step = wire.Cut })
}

// wayBack is from Disarm. A private home was never installed.
func (w *Warden) wayBack() string {
	if w.home == layout.Installed {
		return `run "aromba install" at the server's terminal`
	}
	return fmt.Sprintf("run \"aromba resume --home %s\" at the server's terminal", w.home)
}
