package ladder

import (
	"sync"
	"time"
)

// commandRequests is as many as a module may send in one call.
const commandRequests = 1000

// A Pace lets one command a minute through. It is safe for concurrent use.
type Pace struct {
	mutex    sync.Mutex
	command  uint64
	began    time.Time
	requests int
}

// Wait returns zero for a request that may go on. Those of one tool's call share a number, and a
// request with none is a command of its own.
func (p *Pace) Wait(command uint64) time.Duration {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	left := time.Minute - time.Since(p.began)
	if left <= 0 {
		p.command, p.began, p.requests = command, time.Now(), 0
	} else if command == 0 || command != p.command || p.requests >= commandRequests {
		return left
	}
	p.requests++
	return 0
}
