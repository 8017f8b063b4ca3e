package gate

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/testbed"
)

// startProxy returns a way to send the proxy some bytes, and a way to end it.
func startProxy(t *testing.T, pass Pass) (send func(string) net.Conn, end func() []Visit) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	visits := make(chan []Visit, 1)
	go func() { visits <- pass.Proxy(ctx, listener) }()
	return func(text string) net.Conn {
			conn, err := net.Dial("tcp", listener.Addr().String())
			testbed.Must(t, err)
			t.Cleanup(func() { conn.Close() })
			io.WriteString(conn, text)
			return conn
		}, func() []Visit {
			stop()
			return <-visits
		}
}

func heard(conn net.Conn) string {
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func TestProxyTakesOneRequestAtATime(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "saw %s %s %v %s", r.Host, r.RequestURI, r.Header, body)
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	send, end := startProxy(t, Pass{Hosts: []string{host}})

	answer := heard(send("POST http://" + host + "/a HTTP/1.1\r\nHost: other.example\r\nProxy-Authorization: x\r\nContent-Length: 4\r\n\r\nbody"))
	testbed.Has(t, answer, "saw "+host+" /a ", " body", "Connection: close")
	testbed.HasNot(t, answer, "Proxy-")
	testbed.HasNot(t, heard(send("GET http://"+host+"/a HTTP/1.1\r\n\r\nGET http://other.example/second HTTP/1.1\r\nHost: other.example\r\n\r\n")), "second")
	// What is sent right behind a CONNECT is not lost.
	testbed.Has(t, heard(send("CONNECT "+host+" HTTP/1.1\r\n\r\nGET /early HTTP/1.0\r\n\r\n")), "200 Connected", "/early")
	for _, request := range []string{"\x05\x01\x00\r\n\r\n", "GET /a HTTP/1.1\r\nHost: " + host + "\r\n\r\n", "GET ftp://" + host + " HTTP/1.1\r\n\r\n",
		"CONNECT " + strings.Repeat("a", 300) + ":443 HTTP/1.1\r\n\r\n"} {
		testbed.Has(t, heard(send(request)), "400 Bad Request")
	}
	testbed.HasNot(t, heard(send("GET http://"+host+"/ HTTP/1.1\r\nA: "+strings.Repeat("a", maxHead)+"\r\n\r\n")), "saw")
	if visits := end(); len(visits) != 1 || visits[0] != (Visit{Endpoint: host}) {
		t.Errorf("got %v", visits)
	}
}

func TestEdgesProxyNamesOnlySoManyRefusals(t *testing.T) {
	var asked atomic.Bool
	send, end := startProxy(t, Pass{Resolver: &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		asked.Store(true)
		return nil, net.ErrClosed
	}}})
	for i := range maxRefusals + 5 {
		testbed.Has(t, heard(send(fmt.Sprintf("CONNECT n%d.test:443 HTTP/1.1\r\n\r\n", i))), "403 Forbidden", fmt.Sprintf(`would need hosts = ["n%d.test"]`, i))
	}
	if visits := end(); len(visits) != maxRefusals+1 || !visits[0].Refused() || visits[maxRefusals].Fault != errManyRefusals || asked.Load() {
		t.Errorf("got %v", visits)
	}
}

func TestProxyLeavesNoConnection(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer listener.Close()
	send, end := startProxy(t, Pass{Hosts: []string{listener.Addr().String()}})
	client := send("CONNECT " + listener.Addr().String() + " HTTP/1.1\r\n\r\n")
	server, err := listener.Accept()
	testbed.Must(t, err)
	defer server.Close()
	end()
	// Each returns only once its other end is closed.
	heard(client)
	heard(server)
}

// A crowd is a listener whose callers never end, and never speak.
type crowd struct {
	net.Listener
	accepted atomic.Int32
}

func (c *crowd) Accept() (net.Conn, error) {
	c.accepted.Add(1)
	conn, _ := net.Pipe()
	return conn, nil
}

func (*crowd) Close() error { return nil }

func TestEdgesProxyBoundsItsConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		callers := new(crowd)
		go Pass{}.Proxy(t.Context(), callers)
		// The silent ones are dropped in time, and others take their places.
		for round := range int32(2) {
			if synctest.Wait(); callers.accepted.Load() != (round+1)*maxConnections+1 {
				t.Errorf("%d were accepted", callers.accepted.Load())
			}
			time.Sleep(headTime + time.Second)
		}
	})
}

// hasty is a crowd that hangs up at once.
type hasty struct{ crowd }

func (h *hasty) Accept() (net.Conn, error) {
	conn, _ := h.crowd.Accept()
	return conn, conn.Close()
}

func TestEdgesProxyPacesNewConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		callers := new(hasty)
		go Pass{}.Proxy(t.Context(), callers)
		for second := range int32(2) {
			if synctest.Wait(); callers.accepted.Load() != (second+1)*connectionRate {
				t.Errorf("%d were accepted in %d s", callers.accepted.Load(), second)
			}
			time.Sleep(time.Second + time.Millisecond)
		}
	})
}
