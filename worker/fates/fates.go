// Package fates hears what becomes of the cards that the Worker proposes, and decides when a turn goes on.
package fates

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"aromba/internal/wire"
)

// maxAwaited is far more than the cards that can be open at once.
const maxAwaited = 200

// A Desk knows who waits for which card, in memory only. Its zero value is ready, and safe for concurrent use.
type Desk struct {
	mutex   sync.Mutex
	awaited []awaited
	// era counts the times that all chains were dropped.
	era int
	// answered has the chains that a sequel is due for, and changed is closed when one has news.
	answered []*chain
	changed  chan struct{}
	running  []*context.CancelFunc
}

type awaited struct {
	mark string
	hear func(wire.Fate)
}

func (d *Desk) await(hear func(wire.Fate)) (mark string) {
	mark = rand.Text()
	d.awaited = append(d.awaited[max(0, len(d.awaited)+1-maxAwaited):], awaited{mark, hear})
	return mark
}

// Hear takes a fate, which may come twice. It returns once that has been heard.
func (d *Desk) Hear(fate wire.Fate) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if at := slices.IndexFunc(d.awaited, func(a awaited) bool { return a.mark == fate.Mark }); at >= 0 {
		d.awaited[at].hear(fate)
		d.awaited = slices.Delete(d.awaited, at, at+1)
	}
}
