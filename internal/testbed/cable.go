package testbed

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// A Cable carries connections on loopback, and fails them as a network does.
type Cable struct {
	URL string

	mutex   sync.Mutex
	target  string
	strands []*strand
}

// A strand is one connection. Its near end is the caller's.
type strand struct {
	near, far net.Conn
	// What is sent on a mute strand is lost, and neither end learns that the other has closed.
	mute, ended atomic.Bool
}

// NewCable returns one that leads nowhere yet.
func NewCable(t testing.TB) *Cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	c := &Cable{URL: "http://" + listener.Addr().String()}
	t.Cleanup(func() { listener.Close(); c.Cut() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.connect(near)
		}
	}()
	return c
}

// LeadTo sets where new connections go.
func (c *Cable) LeadTo(address string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.target = address
}

func (c *Cable) connect(near net.Conn) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	far, err := net.Dial("tcp", c.target)
	if err != nil {
		near.Close()
		return
	}
	s := &strand{near: near, far: far}
	c.strands = append(c.strands, s)
	go s.carry(near, far)
	go s.carry(far, near)
}

func (s *strand) carry(from, to net.Conn) {
	for buffer := make([]byte, 4096); ; {
		count, err := from.Read(buffer)
		if !s.mute.Load() {
			to.Write(buffer[:count])
			if err != nil {
				to.Close()
			}
		}
		if err != nil {
			s.ended.Store(true)
			return
		}
	}
}

func (c *Cable) each(fail func(*strand)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, s := range c.strands {
		fail(s)
	}
}

// Sound counts the connections that work.
func (c *Cable) Sound() (count int) {
	c.each(func(s *strand) {
		if !s.mute.Load() && !s.ended.Load() {
			count++
		}
	})
	return count
}

// Cut ends every connection, and both ends know.
func (c *Cable) Cut() { c.each(func(s *strand) { s.near.Close(); s.far.Close() }) }

// CutNearEnd leaves every connection half open: only its caller knows that it has ended.
func (c *Cable) CutNearEnd() { c.each(func(s *strand) { s.mute.Store(true); s.near.Close() }) }

// Mute ends every connection, and neither end knows.
func (c *Cable) Mute() { c.each(func(s *strand) { s.mute.Store(true) }) }
