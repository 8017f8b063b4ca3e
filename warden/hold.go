package warden

import (
	"io"
	"sync"
	"time"

	"aromba/internal/wire"
)

// firstHold is how long an instance waits for the command that started it.
const firstHold = time.Minute

// holders counts the commands that are using an instance which one of them started.
type holders struct {
	mutex sync.Mutex
	count int
	// unheld stops the instance. It is nil for one that runs until it is told to stop.
	unheld *time.Timer
	ending bool
}

func (c *call) hold(wire.None) (none wire.None, err error) {
	h := &c.holders
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.ending {
		return none, wire.Errorf(wire.Failed, "it is stopping; try again")
	}
	h.count++
	if h.unheld != nil {
		h.unheld.Stop()
	}
	c.pipe = func(conn wire.Conn) {
		io.Copy(io.Discard, conn)
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.count--
		if h.count == 0 && h.unheld != nil {
			h.ending = true
			h.unheld.Reset(0)
		} else {
			conn.Write([]byte{0})
		}
	}
	return none, nil
}
