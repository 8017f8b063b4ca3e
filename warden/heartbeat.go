package warden

import (
	"context"
	"errors"

	"aromba/internal/wire"
	"aromba/warden/heartbeat"
	"aromba/warden/state"
)

// setHeartbeat keeps an address only if a first beat arrives there.
func (c *call) setHeartbeat(ask wire.Heartbeat) (none wire.None, err error) {
	c.line.Subject = "off"
	if ask.URL != "" {
		c.line.Subject = heartbeat.Host(ask.URL)
		if err := heartbeat.Send(c.ctx, ask.URL); err != nil {
			return none, err
		}
	}
	defer c.heartbeatFault.Store("")
	return none, c.commit(c.line.Action, c.line.Subject, func(s *state.State) { s.Heartbeat = ask.URL })
}

func (w *Warden) keepHeartbeat(ctx context.Context) {
	heartbeat.Keep(ctx, func() string { return w.current.Load().state.Heartbeat }, w.beat, func(address string, fault error) {
		w.recordOwn("heartbeat", heartbeat.Host(address), fault)
		if fault != nil {
			w.heartbeatFault.Store(fault.Error())
			w.tell("The heartbeat did not arrive, so its service may report this server as dead: %v.", fault)
		} else {
			w.heartbeatFault.Store("")
			w.tell("The heartbeat arrives again.")
		}
	})
}

// beat vouches only for a Worker that answers.
func (w *Warden) beat(ctx context.Context, address string) error {
	if !w.workerAnswers(ctx) {
		return errors.New("none is sent while the Worker is down; \"aromba log\" says why it is")
	}
	return heartbeat.Send(ctx, address)
}
