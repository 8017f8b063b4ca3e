package door

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"aromba/internal/wire"
)

const (
	// maxBody has room for the largest manifest as a form encodes it.
	maxBody         = 256 << 10
	maxStrangerBody = 4 << 10
)

// headers go with every answer.
var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
	"X-Frame-Options":              "DENY",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Origin-Agent-Cluster":         "?1",
	"X-Robots-Tag":                 "noindex",
	"Cache-Control":                "no-store",
}

// Options is all that a door is made of.
type Options struct {
	Warden *wire.Client
	// Place is where the dashboard is reached.
	Place wire.Dashboard
	// History is the file of changes.
	History string
	Pages   []Route
	Assets  fs.FS
	Frame   Frame
}

// A Door is the dashboard's whole [http.Handler].
type Door struct {
	Options
	mux      http.ServeMux
	sessions sessions
	tries    limits
	history  history
	// users is the Warden's latest list, for where a stranger must not cost it a request.
	users atomic.Pointer[[]wire.User]
	// hashing is held while a password is hashed, so that a flood takes the memory of one.
	hashing sync.Mutex
}

// New fails if the Warden does not answer.
func New(ctx context.Context, options Options) (*Door, error) {
	d := &Door{Options: options, history: history{path: options.History}}
	for _, route := range d.guarded() {
		if !strings.HasPrefix(route.Pattern, "GET ") && route.What == "" {
			return nil, fmt.Errorf("the route %q is a change, and has no name for the history", route.Pattern)
		}
		d.mux.Handle(route.Pattern, d.guard(route))
	}
	for _, route := range d.open() {
		d.mux.Handle(route.Pattern, http.MaxBytesHandler(route.Handler, maxStrangerBody))
	}
	_, err := d.lookUp(ctx, "")
	return d, err
}

// open lists all that is served without a session.
func (d *Door) open() []Route {
	return []Route{
		{Pattern: "GET " + Assets + "{name}", Handler: d.asset},
		{Pattern: "GET " + Login, Handler: d.loginPage},
		{Pattern: "POST " + Login, Handler: d.logIn},
	}
}

// guarded lists the rest.
func (d *Door) guarded() []Route {
	return append([]Route{
		{"POST " + Logout, d.logOut, "log out"},
		{"GET " + Account, d.accountPage, ""},
		{"POST " + Account + "/password", d.setPassword, "change the password"},
		{"GET " + Account + "/code", d.codePage, ""},
		{"POST " + Account + "/code", d.setCode, "set a login code"},
		{"POST " + Account + "/code/off", d.removeCode, "turn the login code off"},
		{"GET /", d.noPage, ""},
	}, d.Pages...)
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range headers {
		w.Header().Set(name, value)
	}
	origin, ours := originOf(r, d.Place)
	if !ours {
		http.Error(w, `This is not the dashboard's address. "aromba dashboard" shows that.`, http.StatusMisdirectedRequest)
		return
	} else if origin.published {
		w.Header().Set("Strict-Transport-Security", "max-age=31536000")
	}
	if isFromAnotherPage(r) {
		http.Error(w, "Another site's page cannot use the dashboard.", http.StatusForbidden)
		return
	}
	d.mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitKey{}, &visit{door: d, origin: origin})))
}

// guard lets a request through that has a session and, unless it only reads, that session's token.
func (d *Door) guard(route Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		visit, reads := visitOf(r), r.Method == http.MethodGet || r.Method == http.MethodHead
		switch err := d.admit(r); {
		case errors.Is(err, errNoSession) && reads:
			http.Redirect(w, r, Login, http.StatusSeeOther)
			return
		case errors.Is(err, errNoSession):
			d.draw(w, r, http.StatusUnauthorized, loginForm, form{Fault: "Your session has ended, so nothing was changed. Log in again."})
			return
		case err != nil:
			d.refuse(w, r, http.StatusServiceUnavailable, "The Warden does not answer. Try again in a moment.")
			return
		}
		// A change takes as long as the Warden needs.
		http.NewResponseController(w).SetWriteDeadline(time.Time{})
		r = r.WithContext(wire.WithUser(r.Context(), visit.Name))
		if reads {
			route.Handler(w, r)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		if r.ParseForm() != nil {
			d.refuse(w, r, http.StatusRequestEntityTooLarge, fmt.Sprintf("The form is malformed or over %d KiB, so nothing was changed.", maxBody>>10))
			return
		}
		if !isSame(r.Header.Get(TokenHeader), visit.Token) && !isSame(r.PostForm.Get(TokenField), visit.Token) {
			d.refuse(w, r, http.StatusForbidden, "That form is not from this session, so nothing was changed. Load its page again.")
			return
		}
		visit.what = route.What
		answer := &watched{ResponseWriter: w}
		defer func() { answer.reportFor(r) }()
		route.Handler(answer, r)
	}
}

func isSame(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

var errNoSession = errors.New("no session")

// admit fills in the request's visit. It asks the Warden each time, so that a password that is
// changed, or a user who is removed, counts at once.
func (d *Door) admit(r *http.Request) error {
	session := d.sessions.find(cookieOf(r, sessionCookie))
	if session == nil {
		return errNoSession
	}
	user, err := d.lookUp(r.Context(), session.name)
	if err != nil {
		return err
	} else if user.Salt != session.salt {
		return errNoSession
	}
	visit := visitOf(r)
	visit.Guest, visit.session, visit.user = Guest{user.Name, session.token}, session, user
	return nil
}

// lookUp returns a zero user for a name that nobody has.
func (d *Door) lookUp(ctx context.Context, name string) (wire.User, error) {
	users, err := wire.Users.Send(ctx, d.Warden, wire.None{})
	if err != nil {
		return wire.User{}, err
	}
	d.users.Store(&users)
	return named(users, name), nil
}

func named(users []wire.User, name string) wire.User {
	for _, user := range users {
		if user.Name == name {
			return user
		}
	}
	return wire.User{}
}
