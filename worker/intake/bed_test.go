package intake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/model"
	"aromba/worker/store"
)

// A bed is a product, a Warden and a model around a real intake and its store, on a clock of its own.
// What is not stored does not outlast [bed.restart].
type bed struct {
	*Intake
	t     *testing.T
	store *store.Store
	conns chan net.Conn

	mutex sync.Mutex
	// offers are JSON. One leaves when its product is told of it.
	offers []string
	// told has each PUT, as its id and its body.
	told  []string
	polls int
	turns int
	open  []int
	named []wire.Occasion
	asked []string
	// heard is what the owner has been told, and unpaid why no turn may begin.
	heard  []string
	unpaid error
	frozen error
	// instead answers a request in the product's place, if it returns true.
	instead func(http.ResponseWriter, *http.Request) bool
	// trouble is what the model fails with, and unshowable what the Warden refuses a card with.
	trouble, unshowable error
}

func run(t *testing.T, test func(*bed)) {
	synctest.Test(t, func(t *testing.T) {
		opened, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
		testbed.Must(t, err)
		b := &bed{t: t, store: opened, conns: make(chan net.Conn)}
		server := &http.Server{Handler: b}
		go server.Serve(listener{b.conns, make(chan struct{})})
		b.restart()
		defer func() {
			b.Close()
			testbed.Must(t, server.Close(), opened.Close())
		}()
		test(b)
	})
}

func (b *bed) restart() {
	if b.Intake != nil {
		b.Close()
	}
	redactor := redact.New()
	b.Intake = New(b.t.Context(), Parts{Warden: b, Halted: b.halted, Store: b.store, Redactor: func() *redact.Redactor { return redactor },
		Errand: func(context.Context, string) (Errand, error) {
			b.mutex.Lock()
			defer b.mutex.Unlock()
			return b, b.unpaid
		},
		Announce: func(_, text string) {
			b.mutex.Lock()
			defer b.mutex.Unlock()
			b.heard = append(b.heard, text)
		},
		Dial: func(context.Context, string) (net.Conn, error) {
			near, far := net.Pipe()
			b.conns <- far
			return near, nil
		}})
	testbed.Must(b.t, b.Serve(wire.ProductKey{Product: wire.Product{Name: "shop", URL: "127.0.0.1:1"}, Key: "the-key"}))
}

// after makes a change, and lets time pass.
func (b *bed) after(span time.Duration, change func()) {
	b.mutex.Lock()
	if change != nil {
		change()
	}
	b.mutex.Unlock()
	time.Sleep(span)
	synctest.Wait()
	b.mutex.Lock() // for the race detector
	defer b.mutex.Unlock()
}

func (b *bed) offer(offers ...string) {
	b.after(time.Minute, func() { b.offers = append(b.offers, offers...) })
}

func asking(id any) string { return fmt.Sprintf(`{"id":"%v","user":"ada","request":"a list"}`, id) }

func (b *bed) decide(verdict wire.Verdict) error {
	b.after(0, func() { b.open = slices.DeleteFunc(b.open, func(number int) bool { return number == verdict.Job }) })
	_, err := b.Decide(b.t.Context(), verdict)
	b.after(0, nil)
	return err
}

// count returns how many PUTs had all the parts.
func (b *bed) count(parts ...string) int {
	return len(slices.DeleteFunc(slices.Clone(b.told), func(told string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(told, part) })
	}))
}

func (b *bed) want(what string, got, want int) {
	b.t.Helper()
	if got != want {
		b.t.Errorf("%s: %d, want %d\n%.2000s", what, got, want, strings.Join(b.told, "\n"))
	}
}

func (b *bed) fault() string {
	products, err := b.Products(b.t.Context())
	testbed.Must(b.t, err)
	return products[0].Trouble
}

func (b *bed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if r.Method == http.MethodPut {
		body, _ := io.ReadAll(r.Body)
		b.told = append(b.told, strings.TrimPrefix(r.URL.Path, "/jobs/")+" "+string(body))
	} else {
		b.polls++
	}
	switch {
	case b.instead != nil && b.instead(w, r):
	case r.Method == http.MethodPut:
		b.offers = slices.DeleteFunc(b.offers, func(text string) bool {
			var o offer
			json.Unmarshal([]byte(strings.TrimPrefix(text, "\uFEFF")), &o)
			return r.URL.Path == "/jobs/"+string(o.ID)
		})
	case len(b.offers) == 0:
		w.WriteHeader(http.StatusNoContent)
	default:
		io.WriteString(w, b.offers[0])
	}
}

func (b *bed) halted(context.Context) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.frozen
}

func (b *bed) Occasions(context.Context) ([]wire.Occasion, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.Clone(b.named), nil
}

func (b *bed) OpenPages(context.Context) ([]int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.Clone(b.open), nil
}

func (b *bed) Propose(_ context.Context, job wire.Job) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.unshowable == nil {
		b.open = append(b.open, job.Number)
	}
	return b.unshowable
}

func (b *bed) Announce(ctx context.Context, job wire.Job) error {
	if named, _ := b.Occasions(ctx); !slices.Contains(named, job.Occasion) {
		return wire.Errorf(wire.Missing, "no such occasion")
	}
	return nil
}

// Ask writes another page each time, so that a second turn would show.
func (b *bed) Ask(_ context.Context, request model.Request) (model.Message, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.turns, b.asked = b.turns+1, append(b.asked, request.Messages[1].Content)
	var call model.ToolCall
	call.Function.Name, call.Function.Arguments = writePage, fmt.Sprintf(`{"title":"Turn %d","blocks":[{"kind":"text","text":"Words"}]}`, b.turns)
	return model.Message{ToolCalls: []model.ToolCall{call}}, b.trouble
}

func (*bed) Used(string, bool) {}
func (*bed) End(string)        {}

var errDown = errors.New("it is down")

type listener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l listener) Close() error { close(l.closed); return nil }
func (listener) Addr() net.Addr { return &net.TCPAddr{} }
