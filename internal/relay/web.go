package relay

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"aromba/internal/layout"
	"aromba/internal/link"
)

// A hash stands for a token, key or code. Each has 128 random bits, so it needs no salt.
type hash string

func hashOf(secret string) hash {
	sum := sha256.Sum256([]byte(secret))
	return hash(hex.EncodeToString(sum[:]))
}

// NewKey makes a join key in place of any before, and keeps only its hash. A running relay heeds it at once.
func NewKey(keyFile string) (string, error) {
	key := rand.Text()
	return key, layout.Save(keyFile, []byte(hashOf(key)), 0o600)
}

func bearer(request *http.Request) hash {
	return hashOf(strings.TrimSpace(strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer")))
}

func (r *Relay) webServer() *http.Server {
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+link.ServersPath, r.serveEnrol)
	routes.HandleFunc("DELETE "+link.ServersPath, r.serveLeave)
	routes.HandleFunc("GET "+link.LinkPath, r.serveLink)
	return &http.Server{Handler: routes, ReadTimeout: 30 * time.Second, WriteTimeout: 30 * time.Second, MaxHeaderBytes: 8 << 10,
		// Any passer-by could fill the log with failed handshakes.
		ErrorLog: log.New(io.Discard, "", 0)}
}

// A refusal is an HTTP answer that is not OK.
type refusal struct {
	status int
	why    string
}

var (
	unknown = &refusal{http.StatusUnauthorized, link.ErrUnknown.Error()}
	stopped = &refusal{http.StatusServiceUnavailable, "the relay is stopping; try again"}
)

// decide runs a request's part in the loop, and reports whether it was granted.
func (r *Relay) decide(w http.ResponseWriter, decide func() *refusal) bool {
	var refused *refusal
	if !r.await(func() { refused = decide() }) {
		http.Error(w, stopped.why, stopped.status)
		return false
	} else if refused != nil {
		http.Error(w, refused.why, refused.status)
	}
	return refused == nil
}

func (r *Relay) mayEnrol(key hash) bool {
	wanted, err := os.ReadFile(r.options.KeyFile)
	return r.options.KeyFile == "" || err == nil && key == hash(wanted)
}

func (r *Relay) serveEnrol(w http.ResponseWriter, request *http.Request) {
	if !r.mayEnrol(bearer(request)) {
		http.Error(w, unknown.why, unknown.status)
		return
	}
	var enrolment link.Enrolment
	if json.NewDecoder(io.LimitReader(request.Body, 1024)).Decode(&enrolment) != nil {
		http.Error(w, "an enrolment is a JSON object of at most 1 KiB", http.StatusBadRequest)
		return
	}
	var enrolled link.Enrolled
	granted := r.decide(w, func() (refused *refusal) {
		enrolled, refused = r.enrol(enrolment.Name)
		return refused
	})
	if granted {
		json.NewEncoder(w).Encode(enrolled)
	}
}

func (r *Relay) serveLeave(w http.ResponseWriter, request *http.Request) {
	token := bearer(request)
	var left *chat
	granted := r.decide(w, func() *refusal {
		d := r.sides[token]
		if d == nil || !d.isWardens() {
			return unknown
		}
		left = d.server.chat
		r.remove(d.server, "was unpaired at its terminal, and no longer hears this chat")
		return nil
	})
	if !granted {
		return
	}
	if r.options.Local && left != nil {
		r.awaitTidy(left)
	}
	io.WriteString(w, "{}")
}

// awaitTidy gives a chat time to lose its buttons, secrets and menu, since a local relay is stopped once
// its server has left.
func (r *Relay) awaitTidy(c *chat) {
	for began, waiting := time.Now(), true; time.Since(began) < link.TidyTime; sleep(r.life, 20*time.Millisecond) {
		if !r.await(func() { waiting = len(c.rows) > 0 && !c.Blocked && r.trouble == "" }) || !waiting {
			return
		}
	}
}

func (r *Relay) serveLink(w http.ResponseWriter, request *http.Request) {
	token := bearer(request)
	var d *side
	granted := r.decide(w, func() *refusal {
		if d = r.sides[token]; d == nil {
			return unknown
		} else if !d.rate.AllowN(time.Now(), connectCost) {
			return &refusal{http.StatusTooManyRequests, "this link connects too often; wait a moment"}
		}
		return nil
	})
	if granted {
		r.accept(d, w, request)
	}
}
