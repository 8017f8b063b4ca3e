package warden

import (
	"context"
	"sync"
	"time"

	"aromba/internal/wire"
	"aromba/warden/chore"
)

// maxQueued bounds the rehearsals that the Worker has asked for and that have not ended.
const maxQueued = 20

// A backstage runs the rehearsals that the Worker proposes. Such a script is the Worker's to write,
// needs no yes, and sees files that no skill may read. So the Worker is answered before it starts,
// and learns neither how it went nor how long it took. They run one at a time, so that they cannot
// keep the owner from a turn.
type backstage struct {
	turn sync.Mutex

	mutex    sync.Mutex
	queued   int
	progress string
	// ctx ends all that are queued, and empty is closed when the last has ended.
	ctx   context.Context
	stop  context.CancelFunc
	empty chan struct{}
}

// stage rehearses a job, and presents its card.
func (c *call) stage(job chore.Job, dryRun bool, unchanged func(*call) error) (wire.Step, error) {
	if c.from == root {
		return c.present(c.rehearse(job, dryRun, unchanged), nil)
	}
	return c.behindTheScenes(func(c *call) wire.Card { return c.rehearse(job, dryRun, unchanged) })
}

// behindTheScenes answers the Worker at once, and posts the card that rehearse returns when its turn has come.
func (c *call) behindTheScenes(rehearse func(*call) wire.Card) (wire.Step, error) {
	if err := c.announce(c.line); err != nil {
		return wire.Step{}, err
	}
	b := &c.backstage
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch b.queued {
	case maxQueued:
		return c.present(refusal("%d rehearsals are waiting already, so one more was dropped.", maxQueued), nil)
	case 0:
		b.ctx, b.stop = context.WithCancel(c.calm)
		b.empty = make(chan struct{})
	}
	b.queued++
	later := &call{Warden: c.Warden, standing: c.standing, ctx: b.ctx, from: c.from, mark: c.mark, line: c.line, progress: b.report}
	c.working.Go(func() {
		defer b.leave()
		defer later.chat.Load().Busy()()
		b.turn.Lock()
		defer b.turn.Unlock()
		if card := rehearse(later); later.ctx.Err() == nil {
			later.postAsked(card)
		}
	})
	return wire.Step{Done: true}, nil
}

func (b *backstage) report(progress string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.progress = progress
}

func (b *backstage) leave() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.queued--
	if b.queued == 0 {
		b.stop()
		close(b.empty)
		b.progress = ""
	}
}

// rehearsals waits a moment for the Worker's rehearsals to end, and says how they are going.
func (c *call) rehearsals(ask wire.Stop) (wire.Step, error) {
	b := &c.backstage
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.queued > 0 {
		if ask.Stop {
			b.stop()
		}
		empty := b.empty
		b.mutex.Unlock()
		select {
		case <-empty:
		case <-time.After(300 * time.Millisecond):
		}
		b.mutex.Lock()
	}
	return wire.Step{Progress: b.progress, Done: b.queued == 0}, nil
}
