package door

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"net/http"
	"sync"
	"time"

	"aromba/internal/credential"
	"aromba/internal/wire"
)

const (
	sessionCookie = "__Host-aromba"

	sessionLife  = 24 * time.Hour
	sessionIdles = 2 * time.Hour
	// mostSessions is for each user. The oldest makes room.
	mostSessions = 20
)

type session struct {
	// salt is of the password that it was begun with.
	name, salt string
	token      string
	// codeKey is what its user is offered for an authenticator.
	codeKey     string
	begun, used time.Time
}

func (s *session) isOver() bool {
	return time.Since(s.begun) > sessionLife || time.Since(s.used) > sessionIdles
}

// sessions are kept in memory alone, by the digest of their cookie.
type sessions struct {
	mutex sync.Mutex
	all   map[[sha256.Size]byte]*session
}

func (s *sessions) begin(user wire.User) (cookie string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var oldest *session
	own := 0
	for _, each := range s.all {
		if each.name == user.Name {
			own++
			if oldest == nil || each.used.Before(oldest.used) {
				oldest = each
			}
		}
	}
	s.drop(func(each *session) bool { return each.isOver() || each == oldest && own >= mostSessions })
	if s.all == nil {
		s.all = map[[sha256.Size]byte]*session{}
	}
	cookie = rand.Text()
	s.all[sha256.Sum256([]byte(cookie))] = &session{
		name: user.Name, salt: user.Salt, token: rand.Text(), codeKey: credential.NewCodeKey(), begun: time.Now(), used: time.Now(),
	}
	return cookie
}

func (s *sessions) find(cookie string) *session {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	found := s.all[sha256.Sum256([]byte(cookie))]
	if found == nil || found.isOver() {
		return nil
	}
	found.used = time.Now()
	return found
}

func (s *sessions) end(which func(*session) bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.drop(which)
}

func (s *sessions) drop(which func(*session) bool) {
	maps.DeleteFunc(s.all, func(_ [sha256.Size]byte, each *session) bool { return which(each) })
}

// setCookie removes the cookie if its life is negative.
func setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		Secure: true, HttpOnly: true, SameSite: http.SameSiteStrictMode})
}

func cookieOf(r *http.Request, name string) string {
	if cookie, err := r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}
