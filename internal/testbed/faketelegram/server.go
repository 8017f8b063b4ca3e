// Package faketelegram is a strict Bot API on loopback, with the people who talk to its one bot.
//
// Each request is checked against Telegram's description of the API and against the limits that it
// states only in prose, and is refused in Telegram's words. What a correct bot would never send is
// also kept in Faults.
//
//	telegram := faketelegram.New(t) // give the bot telegram.URL and telegram.Token
//	ada := telegram.User("Ada")
//	chat := telegram.Private(ada)
//	question := chat.Say(ada, "/run old-logs")
//	card, err := chat.AwaitBot(ctx, question.ID, faketelegram.Offers("Run"))
//	tap, err := chat.Tap(ada, card, "Run")
package faketelegram

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-telegram/bot/models"
	"golang.org/x/time/rate"

	"aromba/internal/testbed/corpus"
)

// Description is the place of the API's description among the public test files.
const Description = "telegram-api/api.min.json"

// A Server is Telegram. It and all that it returns are safe for concurrent use.
type Server struct {
	URL   string
	Token string // the first; see Revoke
	Bot   User

	http *httptest.Server
	api  *description

	mutex    sync.Mutex
	changed  signal
	token    string
	ahead    time.Duration
	stopped  time.Time
	lastID   int64
	chats    map[int64]*Chat
	taps     map[string]*Tap
	files    map[string][]byte
	menus    map[string][]models.BotCommand
	privacy  bool
	faults   []string
	calls    map[string]int
	troubles []Trouble
	queue

	overall   *rate.Limiter // nil while rates are not limited
	throttled int
}

// New starts a server for a test, which fails if there are faults when it ends.
func New(t testing.TB) *Server {
	t.Helper()
	return Unplugged(t).listen()
}

// Unplugged is New with no socket, for a test under synctest. It is reached only by its Client.
func Unplugged(t testing.TB) *Server {
	t.Helper()
	server, err := build(corpus.Path(t, Description))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		server.Close()
		for _, fault := range server.Faults() {
			t.Errorf("Telegram was sent a faulty request: %s", fault)
		}
	})
	return server
}

// Start starts a server that checks requests against the description at path. With no path, as for
// a benchmark that lacks the file, only the limits in prose are checked.
func Start(path string) (*Server, error) {
	s, err := build(path)
	if err != nil {
		return nil, err
	}
	return s.listen(), nil
}

func (s *Server) listen() *Server {
	s.http = httptest.NewServer(s)
	s.URL = s.http.URL
	return s
}

func build(path string) (*Server, error) {
	s := &Server{
		Bot: User{ID: 7000000001, Name: "Aromba", Username: "aromba_test_bot", IsBot: true}, lastID: 5000000000, // past 32 bits
		chats: map[int64]*Chat{}, taps: map[string]*Tap{}, files: map[string][]byte{},
		menus: map[string][]models.BotCommand{}, calls: map[string]int{}, queue: queue{nextUpdate: 800000001},
	}
	if path != "" {
		var err error
		if s.api, err = describe(path); err != nil {
			return nil, err
		}
	}
	s.Token = s.Revoke()
	s.URL = "https://telegram.invalid"
	return s, nil
}

// Close ends any long poll, and stops the server.
func (s *Server) Close() {
	s.change(func() { s.closed = true; s.endPoll(badGateway) })
	if s.http != nil {
		s.http.Close()
	}
}

// Faults returns what was sent that a correct bot never sends.
func (s *Server) Faults() []string {
	return locked(s, func() []string { return slices.Clone(s.faults) })
}

// Calls counts the requests for a method, refused ones included.
func (s *Server) Calls(method string) int { return locked(s, func() int { return s.calls[method] }) }

// Revoke makes the token useless, as @BotFather does, and returns the new one.
func (s *Server) Revoke() string {
	token := fmt.Sprintf("%d:AA%s", s.Bot.ID, (rand.Text() + rand.Text())[:33])
	s.change(func() { s.token = token; s.endPoll(unauthorized) })
	return token
}

// Advance puts the server's clock forward, which ages messages and taps and refills rate limits.
func (s *Server) Advance(by time.Duration) { s.change(func() { s.ahead += by }) }

// StopClock leaves the server's clock to Advance alone, so that on a slow machine no tap grows too
// old and no rate limit refills.
func (s *Server) StopClock() { s.change(func() { s.stopped = cmp.Or(s.stopped, time.Now()) }) }

// Await returns once done does, asking it again after each change anywhere. Among many chats,
// Chat.Await is cheaper.
func (s *Server) Await(ctx context.Context, done func() bool) error {
	return s.await(ctx, &s.changed, done)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if path, isFile := strings.CutPrefix(r.URL.Path, "/file/bot"); isFile {
		s.download(w, r, path)
		return
	}
	token, method, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/bot"), "/")
	request, refused := s.read(method, r)

	s.mutex.Lock()
	s.calls[method]++
	trouble := s.trouble(method)
	var result any
	switch {
	case token != s.token:
		refused = unauthorized
	case refused != nil:
	case trouble.happens() && !trouble.Accepted:
	default:
		result, refused = s.carryOut(method, request)
	}
	if refused != nil && refused.fault != "" {
		s.faults = append(s.faults, method+": "+refused.fault)
	}
	s.changed.fire()
	s.mutex.Unlock()

	if trouble.Drop {
		panic(http.ErrAbortHandler)
	} else if trouble.happens() {
		refused = trouble.refusal()
	}
	w.Header().Set("Content-Type", "application/json")
	if refused != nil {
		w.WriteHeader(refused.Code)
		json.NewEncoder(w).Encode(refused)
		return
	}
	json.NewEncoder(w).Encode(object{"ok": true, "result": result})
}

// Download stands for the fetching of a file, where a method is named.
const Download = "download"

func (s *Server) download(w http.ResponseWriter, r *http.Request, path string) {
	token, id, _ := strings.Cut(path, "/files/")
	s.mutex.Lock()
	content, found := s.files[id]
	found = found && token == s.token
	s.calls[Download]++
	trouble := s.trouble(Download)
	s.mutex.Unlock()
	switch {
	case trouble.Drop:
		panic(http.ErrAbortHandler)
	case trouble.happens():
		w.WriteHeader(trouble.refusal().Code)
	case !found:
		http.NotFound(w, r)
	default:
		w.Write(content)
	}
}

type object = map[string]any

func (s *Server) now() time.Time { return cmp.Or(s.stopped, time.Now()).Add(s.ahead) }

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}

func locked[T any](s *Server, do func() T) T {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return do()
}

func (s *Server) change(do func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	do()
	s.changed.fire()
}

// A signal wakes all who wait for a change. The server's mutex guards it.
type signal struct{ fired chan struct{} }

func (s *signal) next() <-chan struct{} {
	if s.fired == nil {
		s.fired = make(chan struct{})
	}
	return s.fired
}

func (s *signal) fire() {
	if s.fired != nil {
		close(s.fired)
		s.fired = nil
	}
}

func (s *Server) await(ctx context.Context, changed *signal, done func() bool) error {
	for {
		next := locked(s, changed.next)
		if done() {
			return nil
		}
		select {
		case <-next:
		case <-ctx.Done():
			return fmt.Errorf("%w, with faults %q", ctx.Err(), s.Faults())
		}
	}
}
