package warden

import (
	"context"
	"fmt"
	"time"

	"aromba/internal/wire"
	"aromba/warden/ladder"
	"aromba/warden/state"
)

// countQuietEvery is how much quiet time a crash can lose.
const countQuietEvery = time.Hour

var errCalm = wire.Errorf(wire.Invalid, "nothing is slowed or stopped, so there is nothing to resume")

// resume is the terminal's way down, and the only one from Cut.
func (c *call) resume(wire.None) (wire.None, error) {
	if c.state.Ladder.Step == wire.Calm {
		return wire.None{}, errCalm
	}
	c.line.Subject = c.state.Ladder.Step.String()
	if err := c.integrityFailure(); err != nil {
		return wire.None{}, err
	}
	c.change = func() error {
		next := allWorks
		if c.holders.unheld != nil {
			next = `Aromba runs only while a command there uses it; "aromba up" keeps it watching.`
		}
		err := c.calmDown("resumed at the terminal")
		if err == nil {
			c.chat.Load().Show(notice("Resumed at the terminal. %s", next), nil)
		}
		return err
	}
	return wire.None{}, nil
}

// proposeResume shows the ladder's card again.
func (c *call) proposeResume(wire.None) (wire.Step, error) {
	if c.state.Ladder.Step == wire.Calm {
		return wire.Step{}, errCalm
	} else if !c.outbox.reshowing.Allow() {
		return wire.Step{}, wire.Errorf(wire.Limit, `that card has just been shown several times; answer the last one, or run "aromba resume" at the terminal`)
	}
	return c.present(c.ladderCard(c.state.Ladder), nil)
}

// comeDown is a tap's way down, from the step that its card showed.
func comeDown(shown wire.Rung) act {
	return func(c *call) (wire.Card, error) {
		c.changing.Lock()
		defer c.changing.Unlock()
		if c.current.Load().state.Ladder.Step != shown {
			return refusal("Aromba is no longer at %s. /status says where it stands.", shown), nil
		}
		if err := c.announceStep(string(wire.Resume), shown.String()); err != nil {
			return wire.Card{}, err
		}
		return notice("Resumed%s. %s", c.byWhom(), allWorks), c.calmDown("resumed")
	}
}

const allWorks = "The server is watched, and commands and chores work as usual."

// calmDown ends any step. Its caller holds c.changing.
func (c *call) calmDown(why string) error {
	if err := c.save(func(s *state.State) { s.Ladder.Step, s.Ladder.Why = wire.Calm, "" }); err != nil {
		return err
	}
	c.quietSince = time.Now()
	c.tally.Clear()
	c.desk.Withdraw(why, aboutLadder)
	return nil
}

// keepLadder is the Warden's own watch on Aromba, each lookEvery.
func (w *Warden) keepLadder(ctx context.Context) {
	for sleep(ctx, lookEvery) {
		w.weighWorker()
		w.ownCall(ctx).countQuiet(countQuietEvery)
	}
	w.ownCall(ctx).countQuiet(time.Minute)
}

// countQuiet adds the time since the last count, if that is at least so long and anything waits for
// it. It goes by the steady clock, so that setting the other gains nothing.
func (c *call) countQuiet(least time.Duration) {
	c.changing.Lock()
	defer c.changing.Unlock()
	before, passed := c.current.Load().state, time.Since(c.quietSince)
	after := ladder.Pass(before.Ladder, passed)
	rested, proved := after.Step != before.Ladder.Step, before.Probation && after.Quiet >= ladder.Probation
	waits := after != before.Ladder && (before.Probation || before.Ladder.Step > wire.Calm)
	if !rested && !proved && (!waits || passed < least) {
		return
	}
	if rested && c.recordOwn(string(wire.Resume), fmt.Sprintf("%s: 24 quiet hours", before.Ladder.Step), nil) != nil ||
		proved && c.recordOwn("probation.end", "seven quiet days", nil) != nil {
		return // the time is counted at the next look
	}
	if err := c.save(func(s *state.State) { s.Ladder, s.Probation = after, s.Probation && !proved }); err != nil {
		if rested || proved {
			c.recordOwn("ladder", "nothing has ended after all", err)
		}
		return
	}
	c.quietSince = time.Now()
	if rested {
		c.desk.Withdraw("24 quiet hours have passed", aboutLadder)
		c.post(notice("24 quiet hours have passed, so %s has ended. %s", before.Ladder.Step, allWorks))
	}
	if proved {
		c.post(notice("Probation is over: Aromba has run for seven days with no safety step. Yellow and red chores, and commands that you approve, can now run."))
	}
}
