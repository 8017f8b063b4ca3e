package relay

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"aromba/internal/link"
)

// A link is slowed to frameRate a second, where each frameBytes of a frame count as one more.
const (
	frameRate   = 500
	frameBurst  = 2000
	frameBytes  = 4 << 10
	connectCost = 50
	// maxUnwritten is how many frames may wait for a server that does not read them.
	maxUnwritten      = 256
	maxUnwrittenAudio = 1
)

// A connection is an open link. It has one goroutine that reads, and another only while it writes.
type connection struct {
	raw    net.Conn
	socket *websocket.Conn
	heard  time.Time // the reader's own

	mutex     sync.Mutex
	unwritten []link.Down // the first is being written
}

func (r *Relay) accept(d *side, w http.ResponseWriter, request *http.Request) {
	c := &connection{}
	var err error
	c.socket, err = websocket.Accept(slim{w, &c.raw}, request, &websocket.AcceptOptions{
		OnPingReceived: func(context.Context, []byte) bool {
			r.hearFrom(d, c, 0)
			return true
		}})
	if err != nil {
		return
	}
	c.socket.SetReadLimit(link.MaxFrame)
	// The reader is a new goroutine, so that all that HTTP needed is freed.
	connected := r.await(func() {
		r.connect(d, c)
		r.running.Go(func() { r.read(d, c) })
	})
	if !connected {
		c.socket.CloseNow()
	}
}

// hearFrom takes a sign of life, and holds back a link that gives too many.
func (r *Relay) hearFrom(d *side, c *connection, bytes int) {
	if wait := d.rate.ReserveN(time.Now(), 1+bytes/frameBytes).Delay(); wait > 0 {
		sleep(r.life, wait)
	}
	c.heard = time.Now()
	c.raw.SetReadDeadline(c.heard.Add(link.Silence))
}

func (r *Relay) read(d *side, c *connection) {
	defer c.socket.CloseNow()
	r.hearFrom(d, c, 0)
	for {
		_, encoded, err := c.socket.Read(context.Background())
		if err != nil {
			break
		}
		r.hearFrom(d, c, len(encoded))
		// Decoding and formatting stay out of the loop, where a hostile frame would hold up everyone.
		// They need a deep stack too, which a reader would keep.
		done := make(chan bool)
		go func() { done <- r.takeEncoded(d, c, encoded) }()
		if !<-done {
			break
		}
	}
	heard := c.heard
	r.do(func() {
		if d.connection == c {
			r.disconnect(d, heard)
		}
	})
}

// takeEncoded reports whether the link may stay.
func (r *Relay) takeEncoded(d *side, c *connection, encoded []byte) bool {
	frame, err := readFrame(encoded, d.isWardens())
	return r.await(func() {
		if err == nil && d.connection == c {
			err = r.take(d, frame)
		}
		if err != nil && !errors.Is(err, errFull) && r.refusing.Allow() {
			r.options.Log.Printf("a link of %s is dropped: %v", d.server.Name, err)
		}
	}) && err == nil
}

// send writes a frame to a link, if that is open, once all changes so far are saved.
func (r *Relay) send(d *side, frame link.Down) {
	c := d.connection
	if c == nil {
		return
	}
	r.later(func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		hasAudio := func(f link.Down) bool { return f.Audio != nil }
		switch waiting := len(c.unwritten); {
		case frame.Talk != nil && waiting >= maxUnwritten/2: // a group's own talk is the first to be left out
		case waiting >= maxUnwritten, len(only(c.unwritten, hasAudio)) > maxUnwrittenAudio:
			c.close()
		default:
			c.unwritten = append(c.unwritten, frame)
			if waiting == 0 {
				go c.write(frame)
			}
		}
	})
}

func (c *connection) write(frame link.Down) {
	for more := true; more; {
		encoded, _ := json.Marshal(frame)
		ctx, cancel := context.WithTimeout(context.Background(), link.Silence)
		err := c.socket.Write(ctx, websocket.MessageText, encoded)
		cancel()
		if err != nil {
			c.close()
			return
		}
		c.mutex.Lock()
		if more = len(c.unwritten) > 1; more {
			c.unwritten, frame = c.unwritten[1:], c.unwritten[1]
		} else {
			c.unwritten = nil
		}
		c.mutex.Unlock()
	}
}

// close does not wait, as closing TLS can.
func (c *connection) close() {
	if c != nil {
		go c.raw.Close()
	}
}

// A slim connection trades the HTTP server's 8 KiB of buffers for ones that suit an idle link.
type slim struct {
	http.ResponseWriter
	taken *net.Conn
}

func (s slim) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(s.ResponseWriter).Hijack()
	*s.taken = conn
	if err != nil || buffers.Reader.Buffered() > 0 {
		return conn, buffers, err
	}
	return conn, bufio.NewReadWriter(bufio.NewReaderSize(conn, 512), bufio.NewWriterSize(conn, 512)), nil
}
