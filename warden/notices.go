package warden

import (
	"fmt"
	"sync"
	"time"

	"aromba/internal/wire"
)

// maxNotices is how many wait for the owner. The journal has the rest.
const maxNotices = 20

// An outbox holds the Warden's words until a terminal takes them.
type outbox struct {
	mutex   sync.Mutex
	waiting []wire.Notice
	dropped int
	// filled is closed while anything is waiting.
	filled chan struct{}
}

func (w *Warden) tell(format string, values ...any) {
	box := &w.outbox
	box.mutex.Lock()
	defer box.mutex.Unlock()
	if len(box.waiting) == 0 {
		close(box.filled)
	}
	// The first are kept, so that a flood cannot push out the one that began it.
	if len(box.waiting) == maxNotices {
		box.dropped++
		return
	}
	box.waiting = append(box.waiting, wire.Notice{Time: time.Now(), Text: fmt.Sprintf(format, values...)})
}

func (c *call) notices(ask wire.Wait) ([]wire.Notice, error) {
	box := &c.outbox
	box.mutex.Lock()
	if ask.Wait {
		// Nothing is taken here, since the terminal may have gone by the time there is a notice.
		filled := box.filled
		box.mutex.Unlock()
		select {
		case <-filled:
		case <-c.ctx.Done():
		}
		return nil, nil
	}
	defer box.mutex.Unlock()
	taken := box.waiting
	if box.dropped > 0 {
		taken = append(taken, wire.Notice{Time: time.Now(), Text: fmt.Sprintf("There were %d more; \"aromba log\" has them.", box.dropped)})
	}
	if len(taken) > 0 {
		box.waiting, box.dropped, box.filled = nil, 0, make(chan struct{})
	}
	return taken, nil
}
