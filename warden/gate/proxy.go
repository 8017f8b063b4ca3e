package gate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"aromba/manifests"
)

const (
	// Past these, a chore's next connection waits.
	maxConnections = 64
	connectionRate = 200

	maxHead  = 64 << 10
	headTime = 30 * time.Second
	// maxRefusals bounds the hosts that one run can have named in the journal.
	maxRefusals = 50
)

// A Visit is what became of a chore's connections to one endpoint.
type Visit struct {
	Endpoint string
	// Fault is nil if it was reached, and a [Refusal] if it was not allowed.
	Fault error
}

// Refused reports whether the Pass did not allow the visit.
func (v Visit) Refused() bool {
	_, refused := v.Fault.(Refusal)
	return refused
}

// errManyRefusals is the Fault of one last Visit, which stands for all refusals past the limit.
var errManyRefusals = fmt.Errorf("over %d hosts were refused, and the rest are not named", maxRefusals)

type proxy struct {
	Pass
	mutex    sync.Mutex
	visits   []Visit
	refusals int
}

// Proxy answers CONNECT and plain HTTP on the listener until ctx ends, and leaves no connection open.
// It returns each endpoint that was asked for, once for each way that it went.
func (p Pass) Proxy(ctx context.Context, listener net.Listener) []Visit {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	server := &proxy{Pass: p}
	var serving sync.WaitGroup
	places, pace := make(chan struct{}, maxConnections), rate.NewLimiter(connectionRate, connectionRate)
	for ctx.Err() == nil {
		pace.Wait(ctx)
		client, err := listener.Accept()
		if err != nil {
			break
		}
		places <- struct{}{}
		serving.Go(func() {
			defer func() { <-places }()
			server.serve(ctx, client)
		})
	}
	listener.Close()
	serving.Wait()
	return server.visits
}

// serve takes one request from a connection, so that each is judged.
func (p *proxy) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	defer context.AfterFunc(ctx, func() { client.Close() })()
	head := &io.LimitedReader{R: client, N: maxHead}
	reader := bufio.NewReader(head)
	client.SetDeadline(time.Now().Add(headTime))
	request, err := http.ReadRequest(reader)
	if err != nil || !wellAddressed(request) {
		turnAway(client, http.StatusBadRequest, "this proxy takes CONNECT HOST:PORT, and requests for a whole http:// address")
		return
	}
	head.N = math.MaxInt64
	client.SetDeadline(time.Time{})

	remote, err := p.Dial(ctx, request.URL, false)
	if refusal, refused := errors.AsType[Refusal](err); refused {
		p.note(request.URL, refusal)
		turnAway(client, http.StatusForbidden, "the chore "+refusal.Error())
		return
	} else if p.note(request.URL, err); err != nil {
		turnAway(client, http.StatusBadGateway, err.Error())
		return
	}
	defer remote.Close()
	defer context.AfterFunc(ctx, func() { remote.Close() })()
	if request.Method == http.MethodConnect {
		io.WriteString(client, "HTTP/1.1 200 Connected\r\n\r\n")
		Pipe(begun{client, reader}, remote)
		return
	}
	request.Close = true
	for _, name := range []string{"Connection", "Proxy-Connection", "Proxy-Authorization"} {
		request.Header.Del(name)
	}
	// The answer may begin before the request has ended.
	go func() {
		if request.Write(remote) == nil {
			reader.ReadByte() // a hang-up, or a second request
			remote.Close()
		}
	}()
	io.Copy(client, remote)
}

func wellAddressed(request *http.Request) bool {
	address := request.URL
	if request.Method == http.MethodConnect {
		address.Scheme = "https"
	} else if address.Scheme != "http" {
		return false
	}
	return manifests.EndpointOf(address) != ""
}

func turnAway(client net.Conn, status int, why string) {
	fmt.Fprintf(client, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s\n", status, http.StatusText(status), len(why)+1, why)
}

// A begun connection has had some of its bytes read ahead.
type begun struct {
	net.Conn
	reader io.Reader
}

func (b begun) Read(into []byte) (int, error) { return b.reader.Read(into) }

func (p *proxy) note(address *url.URL, fault error) {
	visit := Visit{manifests.EndpointOf(address), fault}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if slices.ContainsFunc(p.visits, func(seen Visit) bool {
		return seen.Endpoint == visit.Endpoint && seen.Refused() == visit.Refused() && (seen.Fault == nil) == (fault == nil)
	}) {
		return
	}
	if visit.Refused() {
		p.refusals++
		if p.refusals > maxRefusals+1 {
			return
		} else if p.refusals > maxRefusals {
			visit = Visit{Fault: errManyRefusals}
		}
	}
	p.visits = append(p.visits, visit)
}
