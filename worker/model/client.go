// Package model talks to language models: by Anthropic's protocol, by Ollama's, and by OpenAI's chat
// completions, which all other providers and local servers speak.
//
// Whatever a provider's habits, a caller gets one whole [Message] that any other provider would accept,
// or an error in words for the owner.
package model

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"aromba/internal/wire"
	"aromba/worker/await"
	"aromba/worker/gate"
)

const (
	maxTries = 3
	// The first pause between tries. Each is three times the last, unless the provider says how long to wait.
	firstPause = 500 * time.Millisecond
	// How long all pauses may come to, and how long if another model stands by.
	patience, shortPatience = time.Minute, 2 * time.Second
	// How long a first model that is down is passed over: the provider's word, within these bounds.
	leastRest, mostRest = 5 * time.Minute, time.Hour
)

// A Client reaches models through one way out. It is safe for concurrent use.
type Client struct {
	http    http.Client
	schemas schemas

	mutex  sync.Mutex
	habits map[string]habits
	// resting is the first model, for a while after it was found down.
	resting   wire.ModelKey
	restUntil time.Time
}

// NewClient returns a client whose every connection is made by dial.
func NewClient(dial gate.Dial) *Client {
	return &Client{habits: map[string]habits{}, http: http.Client{
		Transport: &http.Transport{
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
				conn, err := dial(ctx, address)
				if err != nil {
					return nil, &failure{kind: unreachable, words: err.Error()}
				}
				return conn, nil
			},
			TLSHandshakeTimeout:    20 * time.Second,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: maxComplaint,
		},
		// The key is for one address, and the gate opens for no other.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Next returns the next message of the first model or, if that is down, of the second.
// The message may be empty. The reply's Usage counts every try, and is set even with an error.
func (c *Client) Next(ctx context.Context, models wire.Models, request Request) (reply Reply, err error) {
	if models.Second.URL == "" {
		err = c.persist(ctx, models.First, request, patience, &reply)
		return reply, err
	}
	chosen, other := models.First, models.Second
	if c.isResting(chosen) {
		chosen, other = other, chosen
	}
	err = c.persist(ctx, chosen, request, shortPatience, &reply)
	down, failed := errors.AsType[*failure](err)
	if !failed || !down.kind.isDown() {
		return reply, err
	}
	c.rest(chosen, down.wait)
	reply.TookOver = fmt.Sprintf("%s answered instead, since %v.", other.Name, down)
	if err = c.persist(ctx, other, request, patience, &reply); err != nil && ctx.Err() == nil {
		if !errors.Is(err, ErrTooLong) {
			// Neither is worth preferring.
			c.rest(wire.ModelKey{}, 0)
		}
		err = fmt.Errorf("%v. %s failed too: %w", down, other.Name, err)
	}
	return reply, err
}

func (c *Client) isResting(model wire.ModelKey) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.resting == model && time.Now().Before(c.restUntil)
}

func (c *Client) rest(model wire.ModelKey, asked time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.resting, c.restUntil = model, time.Now().Add(min(max(asked, leastRest), mostRest))
}

// persist asks one model until it answers, or another try is not worth the wait.
func (c *Client) persist(ctx context.Context, model wire.ModelKey, request Request, patience time.Duration, reply *Reply) error {
	pause := firstPause
	for tries := 1; ; tries++ {
		err := c.adapt(ctx, model, request, reply)
		failed, ok := errors.AsType[*failure](err)
		if !ok || !failed.kind.isBrief() || tries == maxTries {
			return err
		}
		wait := max(failed.wait, pause)
		patience -= wait
		if patience < 0 {
			return err
		}
		if err := await.Pause(ctx, wait); err != nil {
			return err
		}
		pause *= 3
	}
}
