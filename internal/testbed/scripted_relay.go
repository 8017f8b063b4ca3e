package testbed

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"aromba/internal/link"
)

// The tokens that a ScriptedRelay gives to whoever enrols.
const WardenToken, WorkerToken = "quince-for-the-warden", "quince-for-the-worker"

// A ScriptedRelay sends only what its test does, so it can repeat itself, lie, or lose a link.
type ScriptedRelay struct {
	*httptest.Server
	t     testing.TB
	links map[string]chan *websocket.Conn
}

// NewScriptedRelay starts one on loopback.
func NewScriptedRelay(t testing.TB) *ScriptedRelay {
	relay := &ScriptedRelay{t: t, links: map[string]chan *websocket.Conn{WardenToken: make(chan *websocket.Conn, 16), WorkerToken: make(chan *websocket.Conn, 16)}}
	relay.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == link.ServersPath {
			json.NewEncoder(w).Encode(link.Enrolled{WardenToken: WardenToken, WorkerToken: WorkerToken, Code: "CODE", Expires: time.Now().Add(time.Hour), Bot: "bot"})
		} else if socket, err := websocket.Accept(w, r, nil); err == nil {
			socket.SetReadLimit(link.MaxFrame)
			relay.links[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")] <- socket
		}
	}))
	t.Cleanup(relay.Close)
	return relay
}

// A ScriptedLink is a relay's end of one connection.
type ScriptedLink struct {
	*websocket.Conn
	t   testing.TB
	ctx context.Context
}

// Accept waits for the next link that bears a token.
func (r *ScriptedRelay) Accept(token string) ScriptedLink {
	r.t.Helper()
	Await(r.t, "a link is made", func() bool { return len(r.links[token]) > 0 })
	accepted := ScriptedLink{<-r.links[token], r.t, patience(r.t)}
	r.t.Cleanup(func() { accepted.CloseNow() })
	return accepted
}

// Send sends frames in order.
func (l ScriptedLink) Send(frames ...link.Down) {
	l.t.Helper()
	for _, frame := range frames {
		encoded, err := json.Marshal(frame)
		Must(l.t, err, l.Write(l.ctx, websocket.MessageText, encoded))
	}
}

// Next waits for a frame, other than Busy.
func (l ScriptedLink) Next() (frame link.Up) {
	l.t.Helper()
	_, encoded, err := l.Read(l.ctx)
	Must(l.t, err, json.Unmarshal(encoded, &frame))
	if frame.Busy {
		return l.Next()
	}
	return frame
}
