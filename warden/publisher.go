package warden

import (
	"context"
	"time"

	"aromba/internal/release"
	"aromba/internal/wire"
	"aromba/warden/ladder"
	"aromba/warden/publisher"
	"aromba/warden/state"
)

const publishersFreeze = "Aromba's publisher has sent its signal to freeze, which it keeps for a grave fault in Aromba. Nothing on this server caused it. " +
	`Look for the publisher's news before you resume; "aromba update" at the terminal takes a fix even now.`

// followPublisher starts all that is done about releases once the Warden is ready.
func (w *Warden) followPublisher(ctx context.Context) {
	w.ownCall(ctx).tellOfVersion()
	w.updates.ready.Store(true)
	w.working.Go(func() { w.keepTrial(ctx) })
	if w.updates.off == nil {
		w.working.Go(func() { publisher.Listen(ctx, w.updates.Settings, w.hearNotices) })
		w.working.Go(func() { w.byTheClock(ctx, "updates", keepUpdated()) })
	}
}

// hearNotices saves that it has heard a freeze only after obeying it, so that no crash can lose one.
func (w *Warden) hearNotices(notices []byte) {
	before := w.current.Load().state.Updates.Memory
	heard := before
	freeze, err := w.updates.ReadNotices(&heard, notices, time.Now())
	if freeze {
		w.trip(ladder.Publisher, publishersFreeze)
	}
	// Like a safety step, it goes on without its line: a full disk must not keep a stolen key in force.
	if heard.Rotation > before.Rotation {
		w.recordOwn("rotation", w.updates.Host, nil)
	}
	if heard != before {
		// Read again, since a manifest may have been noted meanwhile.
		w.remember(func(s *state.State) { w.updates.ReadNotices(&s.Updates.Memory, notices, time.Now()) })
	}
	if err != nil {
		w.recordOwn("notices", w.updates.Host, err)
	}
}

func (c *call) setReports(ask wire.Reports) (none wire.None, err error) {
	c.line.Subject = onOrOff(ask.On)
	if ask.On {
		err = c.updates.off
	}
	c.edit(func(s *state.State) { s.Updates.Reports = ask.On })
	return none, err
}

// tellPublisher sends a report, if the owner has turned those on. It does not wait.
func (w *Warden) tellPublisher(step wire.Rung, trigger ladder.Trigger, version string) {
	if kept := w.current.Load().state.Updates; kept.Reports && w.updates.off == nil {
		w.working.Go(func() {
			err := publisher.Report(w.updates.Settings, release.Report{Step: step, Trigger: string(trigger), Version: version, Install: kept.Memory.Install})
			w.recordOwn("report", string(trigger), err)
		})
	}
}
