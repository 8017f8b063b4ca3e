package relay

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"aromba/internal/link"
)

// A server is a place at the relay: enrolled, and once its code has been sent, paired with a chat.
type server struct {
	numbered
	Name           string
	Worker, Warden credentials

	// Until it is paired.
	Code    hash      `json:",omitempty"`
	Expires time.Time `json:",omitzero"`

	Chat  int64 // its record's number
	Owner link.Person
	// Joined is the message that paired it, Home that message's topic, and Topic where it was last asked.
	Joined, Home, Topic int
	Approvers           []int64
	Start               string
	Menu                []link.Command
	// Silent is when it was last heard, once that has been reported.
	Silent time.Time `json:",omitzero"`

	chat           *chat
	worker, warden side
	described      link.Chat
	taps           []*tap
	busyUntil      time.Time
	watching       alarm
	report         *row
}

// credentials are what is kept of a link.
type credentials struct {
	Token    hash
	LastPost string `json:",omitempty"`
}

// A side is the Worker's or the Warden's link, whether or not it is connected.
type side struct {
	server *server
	*credentials
	rate       *rate.Limiter
	connection *connection
	isOpen     bool

	inbox      []*letter
	absent     alarm
	toldAbsent bool
	// stopFetch gives up the voice note that was last asked for.
	stopFetch func()

	backlog
	// unacknowledged is a post that is taken, but whose sender is held back.
	unacknowledged, secretPost string
	// tooEarly is set when the Worker has posted before there was a chat, and waits to be acknowledged.
	tooEarly bool
}

func (d *side) isWardens() bool { return d == &d.server.warden }

func (s *server) side(wardens bool) *side {
	if wardens {
		return &s.warden
	}
	return &s.worker
}

func (s *server) heeds(person int64) bool {
	return person != 0 && (person == s.Owner.ID || slices.Contains(s.Approvers, person))
}

// admit enters a server in the relay's tables. Its chat is nil until it is paired.
func (r *Relay) admit(s *server, c *chat) {
	r.servers[s.Number] = s
	s.worker.credentials, s.warden.credentials = &s.Worker, &s.Warden
	for _, d := range []*side{&s.worker, &s.warden} {
		d.server, d.rate = s, rate.NewLimiter(frameRate, frameBurst)
		r.sides[d.Token] = d
	}
	s.chat = c
	if c == nil {
		r.codes[s.Code] = s
	} else {
		c.servers = append(c.servers, s)
	}
}

// remove forgets a server and all that is its own, and tells its chat why.
func (r *Relay) remove(s *server, why string) {
	c := s.chat
	delete(r.servers, s.Number)
	delete(r.codes, s.Code)
	for _, d := range []*side{&s.worker, &s.warden} {
		delete(r.sides, d.Token)
		d.connection.close()
		d.connection, d.isOpen = nil, false
		d.absent.stop()
		for len(d.inbox) > 0 {
			r.discard(d, d.inbox[0].Number)
		}
	}
	s.watching.stop()
	r.store.forget(s)
	if c == nil {
		return
	}
	// These come first, or a chat with no server and nothing to send would be forgotten.
	r.tell(c, s.Topic, "%s %s.", s.Name, why)
	r.renewMenu(c)
	c.servers = slices.DeleteFunc(c.servers, func(other *server) bool { return other == s })
	for _, b := range slices.Clone(c.boards) {
		if b.Server == s.Number || len(c.servers) == 0 {
			r.abandon(b)
		}
	}
	r.dropRows(c, func(w *row) bool { return w.Server == s.Number })
}

func (r *Relay) sweepServer(s *server) {
	switch {
	case s.chat == nil && time.Now().After(s.Expires):
		r.codeExpired = s.Expires
		r.remove(s, "")
	case !s.Silent.IsZero() && time.Since(s.Silent) > forgetDays*24*time.Hour && time.Since(r.started) > time.Hour:
		r.remove(s, fmt.Sprintf("has been silent for %d days, so it is no longer paired", forgetDays))
	default:
		r.expireLetters(&s.worker)
		r.expireLetters(&s.warden)
	}
}
