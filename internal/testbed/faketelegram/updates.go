package faketelegram

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// A queue holds updates until the bot confirms them.
type queue struct {
	updates    []update
	nextUpdate int64
	arrived    signal
	allowed    []string
	webhook    string
	poll       *poll // the long poll in progress
	closed     bool
}

type update struct {
	id      int64
	encoded json.RawMessage
}

type poll struct{ ended *refusal }

// Pending counts the updates that the bot has not confirmed.
func (s *Server) Pending() int { return locked(s, func() int { return len(s.updates) }) }

// Polling reports whether a long poll is waiting.
func (s *Server) Polling() bool { return locked(s, func() bool { return s.poll != nil }) }

// SetWebhook does what another service with the same token would. Nothing is sent to the address.
func (s *Server) SetWebhook(address string) { s.change(func() { s.setWebhook(address) }) }

// Push queues an update of any kind and content, even one that Telegram would never send.
func (s *Server) Push(kind string, content any) { s.change(func() { s.push(kind, content) }) }

func (s *Server) setWebhook(address string) {
	s.webhook = address
	if address != "" {
		s.endPoll(refuse(http.StatusConflict, "terminated by setWebhook request"))
	}
}

func (q *queue) endPoll(why *refusal) {
	if q.poll != nil {
		q.poll.ended, q.poll = why, nil
		q.arrived.fire()
	}
}

// offer queues an update if the bot has asked for its kind.
func (q *queue) offer(kind string, content object) {
	if len(q.allowed) == 0 || slices.Contains(q.allowed, kind) {
		q.push(kind, content)
	}
}

func (q *queue) push(kind string, content any) {
	encoded, err := json.Marshal(content)
	if err != nil {
		panic(err)
	}
	q.updates = append(q.updates, update{q.nextUpdate, fmt.Appendf(nil, `{"update_id":%d,%q:%s}`, q.nextUpdate, kind, encoded)})
	q.nextUpdate++
	q.arrived.fire()
}

func (s *Server) getUpdates(r *request) (any, *refusal) {
	limit := 100
	if r.Limit != nil {
		limit = *r.Limit
	}
	switch {
	case limit < 1 || limit > 100 || r.Timeout < 0:
		return nil, fault("limit must be from 1 to 100, and timeout not negative")
	case r.Offset > s.nextUpdate:
		return nil, fault("offset %d confirms updates that were never sent", r.Offset)
	case s.webhook != "":
		return nil, refuse(http.StatusConflict, "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	case s.closed:
		return nil, badGateway
	}
	for _, kind := range r.Allowed {
		if s.api == nil {
			break
		} else if _, known := s.api.Types["Update"].field(kind); !known {
			return nil, fault("allowed_updates names %q, which is no kind of update", kind)
		}
	}
	if r.Allowed != nil {
		s.allowed = r.Allowed
	}
	// It is the earlier poller that Telegram turns away.
	s.endPoll(refuse(http.StatusConflict, "terminated by other getUpdates request; make sure that only one bot instance is running"))
	for len(s.updates) > 0 && (s.updates[0].id < r.Offset || r.Offset < 0 && int64(len(s.updates)) > -r.Offset) {
		s.updates = s.updates[1:]
	}
	if len(s.updates) == 0 && r.Timeout > 0 {
		if refused := s.wait(r); refused != nil {
			return nil, refused
		}
	}
	batch := []json.RawMessage{}
	for _, update := range s.updates[:min(limit, len(s.updates))] {
		batch = append(batch, update.encoded)
	}
	return batch, nil
}

// wait lets go of the mutex for the length of a long poll.
func (s *Server) wait(r *request) *refusal {
	mine, arrived := &poll{}, s.arrived.next()
	s.poll = mine
	s.changed.fire()
	s.mutex.Unlock()
	select {
	case <-arrived:
	case <-r.ctx.Done():
	case <-time.After(time.Duration(min(r.Timeout, 50)) * time.Second):
	}
	s.mutex.Lock()
	if s.poll == mine {
		s.poll = nil
	}
	return mine.ended
}
