package faketelegram

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// A refusal is a reply that is not "ok".
type refusal struct {
	OK          bool   `json:"ok"`
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  object `json:"parameters,omitempty"`
	fault       string // why a correct bot would not have met it, if so
}

var (
	unauthorized = &refusal{Code: http.StatusUnauthorized, Description: "Unauthorized"}
	badGateway   = &refusal{Code: http.StatusBadGateway, Description: "Bad Gateway"}
)

// refuse is for what a correct bot can meet, and fault for what it cannot.
func refuse(code int, description string) *refusal {
	return &refusal{Code: code, Description: http.StatusText(code) + ": " + description}
}

func fault(format string, arguments ...any) *refusal {
	refused := refuse(http.StatusBadRequest, fmt.Sprintf(format, arguments...))
	refused.fault = refused.Description
	return refused
}

func tooFast(seconds int) *refusal {
	refused := refuse(http.StatusTooManyRequests, fmt.Sprint("retry after ", seconds))
	refused.Parameters = object{"retry_after": seconds}
	return refused
}

// A Trouble befalls one call. It sets one of RetryAfter, Status and Drop.
type Trouble struct {
	Method string // empty for any but getUpdates
	Nth    int    // among such calls from now on; 0 and 1 are the next

	RetryAfter int  // a 429, with so many seconds
	Status     int  // such as 500 or 502
	Drop       bool // the connection closes with no reply
	Accepted   bool // the call is carried out all the same
}

// Inject lays up trouble for calls to come.
func (s *Server) Inject(troubles ...Trouble) {
	s.change(func() { s.troubles = append(s.troubles, troubles...) })
}

func (t Trouble) happens() bool { return t.RetryAfter != 0 || t.Status != 0 || t.Drop }

func (t Trouble) refusal() *refusal {
	if t.RetryAfter != 0 {
		return tooFast(t.RetryAfter)
	}
	return &refusal{Code: t.Status, Description: http.StatusText(t.Status)}
}

// trouble counts a call, and returns what befalls it. Of two that are due, one waits for the next.
func (s *Server) trouble(method string) (due Trouble) {
	for i := range s.troubles {
		trouble := &s.troubles[i]
		if trouble.Method == method || trouble.Method == "" && method != "getUpdates" {
			trouble.Nth--
			if trouble.Nth <= 0 && !due.happens() {
				due, *trouble = *trouble, Trouble{}
			}
		}
	}
	s.troubles = slices.DeleteFunc(s.troubles, func(trouble Trouble) bool { return !trouble.happens() })
	return due
}

// LimitRates turns on or off the limits that Telegram publishes, for messages sent and edited: one
// a second in a chat (after a burst of three), 20 a minute in a group, and 30 a second in all.
func (s *Server) LimitRates(on bool) {
	s.change(func() {
		s.overall = nil
		if on {
			s.overall = rate.NewLimiter(30, 30)
		}
	})
}

// Throttled counts the calls that a rate limit has refused.
func (s *Server) Throttled() int { return locked(s, func() int { return s.throttled }) }

func (c *Chat) pace() *refusal {
	s := c.server
	if s.overall == nil {
		return nil
	}
	c.second = cmp.Or(c.second, rate.NewLimiter(1, 3))
	limits := []*rate.Limiter{s.overall, c.second}
	if c.kind != private {
		c.minute = cmp.Or(c.minute, rate.NewLimiter(rate.Every(time.Minute/20), 20))
		limits = append(limits, c.minute)
	}
	now, wait := s.now(), 0.0
	for _, limit := range limits {
		wait = max(wait, (1-limit.TokensAt(now))/float64(limit.Limit()))
	}
	if wait > 0 {
		s.throttled++
		return tooFast(int(math.Ceil(wait)))
	}
	for _, limit := range limits {
		limit.AllowN(now, 1)
	}
	return nil
}
