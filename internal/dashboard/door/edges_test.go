package door_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/dashboard/door"
	"aromba/internal/testbed/edge"
)

// It passes maxBody, maxStrangerBody, maxHeaders and maxConnections.
func TestEdgesOfARequest(t *testing.T) {
	s := newHouse(t).open(t)
	owner := s.from("192.0.2.1").logIn(in, password, "")
	post := func(b browser, path string, size int, form ...string) int {
		values := url.Values{"z": {""}}
		for field := range slices.Chunk(form, 2) {
			values.Set(field[0], field[1])
		}
		return b.ask("POST", path, append(form, "z", edge.Letters(size-len(values.Encode())))...).Code
	}
	edge.Try(t, 256<<10, "cut", func(size int) error {
		return edge.Cut(post(owner, "/test/silent", size, door.TokenField, owner.token()) == http.StatusRequestEntityTooLarge, nil)
	})
	edge.Try(t, 4<<10, "cut", func(size int) error {
		return edge.Cut(post(s.from("192.0.2.2"), door.Login, size, "name", s.user, "password", password) != in, nil)
	})

	synctest.Test(t, func(t *testing.T) {
		callers := &callers{waiting: make(chan net.Conn, 1000), closed: make(chan struct{})}
		go s.Serve(t.Context(), callers, func() {})
		// net/http reads up to 4 KiB past its limit.
		edge.Try(t, 16<<10+4<<10, "431", func(size int) error {
			const head = "GET / HTTP/1.1\r\nHost: a\r\nA: \r\n\r\n"
			conn := callers.call()
			defer conn.Close()
			go io.WriteString(conn, strings.Replace(head, "A: ", "A: "+edge.Letters(size-len(head)), 1))
			status, _ := bufio.NewReader(conn).ReadString('\n')
			return edge.Says(status, "431")
		})
		time.Sleep(time.Minute)
		for range 256 + 1 {
			defer callers.call().Close()
		}
		if synctest.Wait(); len(callers.waiting) != 1 {
			t.Errorf("%d connections wait", len(callers.waiting))
		}
	})
}

// callers is a listener on pipes.
type callers struct {
	waiting chan net.Conn
	closed  chan struct{}
}

func (c *callers) call() net.Conn {
	near, far := net.Pipe()
	c.waiting <- far
	return near
}

func (c *callers) Addr() net.Addr { return &net.UnixAddr{} }
func (c *callers) Close() error   { close(c.closed); return nil }

func (c *callers) Accept() (net.Conn, error) {
	select {
	case conn := <-c.waiting:
		return conn, nil
	case <-c.closed:
		return nil, net.ErrClosed
	}
}
