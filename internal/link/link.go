package link

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"
)

// The paths under a relay's address. A token travels as a bearer.
const (
	// ServersPath takes a POST of an Enrolment, with the relay's join key if it has one, and a DELETE
	// with the Warden's token.
	ServersPath = "/v1/servers"
	LinkPath    = "/v1/link"
)

// LocalURL is the address of the relay on this machine, which is reached by a Unix socket.
const LocalURL = "http://relay.local"

const (
	// MaxFrame leaves room for the longest answer, or a picture.
	MaxFrame = 4 << 20
	// PingEvery is how often a server shows that it is alive. After Silence either end gives the link up.
	PingEvery = 30 * time.Second
	Silence   = 75 * time.Second

	// A relay that has just been reached is tried again soon, however often its links break.
	shortPause, longestPause = time.Second / 2, 30 * time.Second
)

// An Enrolment asks a relay for a place.
type Enrolment struct {
	Name string `json:"name"`
}

// Enrolled is the relay's answer. It keeps only hashes of the tokens and the code.
type Enrolled struct {
	WorkerToken string    `json:"worker_token"`
	WardenToken string    `json:"warden_token"`
	Code        string    `json:"code"`
	Expires     time.Time `json:"expires"`
	// Bot is the bot's username.
	Bot string `json:"bot"`
}

// ErrUnknown is in the error for a token or join key that the relay does not know.
var ErrUnknown = errors.New("the relay does not know this server")

// A Relay is a relay as one link of a server reaches it.
type Relay struct {
	URL, Token string
	// Dial connects to the relay, whichever way this process may. TLS is added on top.
	Dial func(context.Context) (net.Conn, error)
}

func (r Relay) client() *http.Client {
	return &http.Client{Timeout: 30 * time.Second,
		// The token is for this address alone.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{DisableKeepAlives: true,
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return r.Dial(ctx) }}}
}

func (r Relay) header() http.Header { return http.Header{"Authorization": {"Bearer " + r.Token}} }

// Enrol asks for a place and a pairing code. The relay's Token is its join key here.
func (r Relay) Enrol(ctx context.Context, name string) (enrolled Enrolled, err error) {
	err = r.request(ctx, http.MethodPost, Enrolment{name}, &enrolled)
	return enrolled, err
}

// Leave has the relay forget the server, and tell its chat.
func (r Relay) Leave(ctx context.Context) error {
	return r.request(ctx, http.MethodDelete, struct{}{}, &struct{}{})
}

func (r Relay) request(ctx context.Context, method string, send, into any) error {
	body, err := json.Marshal(send)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL+ServersPath, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = r.header()
	response, err := r.client().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, 4096)); err != nil {
		return err
	}
	switch response.StatusCode {
	case http.StatusOK:
		return json.Unmarshal(body, into)
	case http.StatusUnauthorized:
		return ErrUnknown
	}
	return fmt.Errorf("the relay answered with status %d: %.200q", response.StatusCode, bytes.TrimSpace(body))
}

// A Conn is a server's end of an open link. Send is safe for concurrent use.
type Conn struct{ socket *websocket.Conn }

// Send writes a frame. If that fails, the link is closed.
func (c *Conn) Send(ctx context.Context, frame Up) error {
	encoded, err := json.Marshal(frame)
	if err != nil {
		return err
	}
	return c.socket.Write(ctx, websocket.MessageText, encoded)
}

// Receive waits for a frame. Fields that this version does not know are ignored.
func (c *Conn) Receive(ctx context.Context) (frame Down, err error) {
	_, encoded, err := c.socket.Read(ctx)
	if err == nil {
		err = json.Unmarshal(encoded, &frame)
	}
	return frame, err
}

// Keep holds the link open until ctx ends. It calls serve for each connection, which must keep
// receiving and return when that fails. lost hears why each one ended or could not be made.
func (r Relay) Keep(ctx context.Context, serve func(context.Context, *Conn) error, lost func(error)) {
	for pause := time.Duration(0); ; pause = min(max(2*pause, 50*time.Millisecond), longestPause) {
		began := time.Now()
		err := r.connect(ctx, func(ctx context.Context, conn *Conn) error {
			pause = min(pause, shortPause)
			return serve(ctx, conn)
		})
		if ctx.Err() != nil {
			return
		}
		lost(err)
		if time.Since(began) > Silence {
			pause = 0
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause/2 + rand.N(pause/2+1)): // or a fleet would come back in step
		}
	}
}

func (r Relay) connect(ctx context.Context, serve func(context.Context, *Conn) error) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	socket, response, err := websocket.Dial(ctx, r.URL+LinkPath, &websocket.DialOptions{HTTPClient: r.client(), HTTPHeader: r.header()})
	if response != nil && response.StatusCode == http.StatusUnauthorized {
		return ErrUnknown
	} else if err != nil {
		return err
	}
	defer socket.CloseNow()
	socket.SetReadLimit(MaxFrame)
	go func() {
		defer end()
		pingWhileAnswered(ctx, socket)
	}()
	return serve(ctx, &Conn{socket})
}

func pingWhileAnswered(ctx context.Context, socket *websocket.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(PingEvery):
		}
		answered, stop := context.WithTimeout(ctx, Silence-PingEvery)
		err := socket.Ping(answered)
		stop()
		if err != nil {
			return
		}
	}
}
