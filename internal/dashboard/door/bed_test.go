package door_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"aromba/internal/credential"
	"aromba/internal/dashboard"
	"aromba/internal/dashboard/door"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

const (
	domain   = "admin.example.com"
	tunnel   = "aromba-0123456789abcdef.localhost"
	proof    = "what nginx alone knows"
	password = "correct horse battery"
)

// A house is a real Warden, and a socket that leads to it as the dashboard's user.
type house struct {
	*testbed.Bed
	socket string
	// first is every user's password to begin with.
	first credential.Password
}

func newHouse(t *testing.T) house {
	bed := testbed.New(t).Start()
	first, err := credential.NewPassword(password)
	testbed.Must(t, err)
	h, user := house{bed, filepath.Join(bed.Folder, "warden.sock"), first}, testbed.Owner(t, bed.Home.DashboardData())
	listener, err := wire.Listen(h.socket, 0)
	testbed.Must(t, err)
	go wire.Door{Listener: listener, Serve: func(near wire.Conn) {
		var far wire.Conn
		if testbed.As(t, user, func() { far, _ = wire.Connect(bed.Home.WardenForDashboard()) }); far.UnixConn != nil {
			defer far.Close()
			go io.Copy(near, far)
			io.Copy(far, near)
		}
	}}.Open(t.Context())
	return h
}

// A site is a door of a test's own, with a user named for the test.
type site struct {
	*door.Door
	house
	t    *testing.T
	user string
}

func (h house) open(t *testing.T) site {
	s := site{house: h, t: t, user: strings.ToLower(filepath.Base(t.Name()))}
	terminal, warden := wire.NewClient(h.Home.WardenForRoot()), wire.NewClient(h.socket)
	defer terminal.Close()
	t.Cleanup(warden.Close)
	_, err := wire.AddUser.Send(t.Context(), terminal, wire.UserWish{Name: s.user, Salt: h.first.Salt, Hash: h.first.Hash})
	testbed.Must(t, err)
	s.Door, err = door.New(t.Context(), door.Options{Warden: warden, History: filepath.Join(t.TempDir(), "history"),
		Place: wire.Dashboard{Domain: domain, Tunnel: tunnel, Nginx: fmt.Sprintf("%x", sha256.Sum256([]byte(proof)))},
		Pages: append(dashboard.Routes(h.Home, warden), ownPages...), Assets: dashboard.Assets, Frame: dashboard.Frame})
	testbed.Must(t, err)
	return s
}

var ownPages = []door.Route{
	{Pattern: "POST /test/silent", What: "say nothing", Handler: func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(http.StatusConflict) }},
	{Pattern: "GET /test/history", Handler: func(w http.ResponseWriter, r *http.Request) {
		for _, change := range door.History(r, 100) {
			fmt.Fprintf(w, "%s|%s|%s|%s|%s\n", change.Who, change.From, change.What, change.Subject, change.Fault)
		}
	}},
}

func (s site) aromba(input string, arguments ...string) string {
	s.t.Helper()
	output, status := s.Try(input+"\n", arguments...)
	if status != 0 {
		s.t.Fatalf("aromba %q: %s", arguments, output)
	}
	return output
}

type headers = map[string]string

// A browser keeps cookies, and sends its headers with each request.
type browser struct {
	site
	headers headers
	cookies map[string]*http.Cookie
}

// from comes through nginx.
func (s site) from(address string) browser {
	return s.with(headers{"Host": domain, wire.ProxyHeader: proof, "X-Real-IP": address})
}

func (s site) with(sent headers) browser { return browser{s, sent, map[string]*http.Cookie{}} }

// also is the same browser with further headers.
func (b browser) also(more headers) browser {
	b.headers = maps.Clone(b.headers)
	maps.Copy(b.headers, more)
	return b
}

// ask takes a form as names and values in turn.
func (b browser) ask(method, path string, form ...string) *httptest.ResponseRecorder {
	values := url.Values{}
	for i := 0; i < len(form); i += 2 {
		values.Set(form[i], form[i+1])
	}
	request := httptest.NewRequest(method, path, strings.NewReader(values.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for name, value := range b.headers {
		request.Header.Set(name, value)
	}
	for _, cookie := range b.cookies {
		request.AddCookie(cookie)
	}
	request.Host = b.headers["Host"]
	answer := httptest.NewRecorder()
	b.ServeHTTP(answer, request)
	for _, cookie := range answer.Result().Cookies() {
		b.cookies[cookie.Name] = cookie
	}
	return answer
}

func (b browser) gets(status int, method, path string, form ...string) string {
	b.t.Helper()
	answer := b.ask(method, path, form...)
	if answer.Code != status {
		b.t.Errorf("%s %s with %v gave %d, not %d:\n%.2000s", method, path, b.headers, answer.Code, status, answer.Body)
	}
	return answer.Body.String()
}

func (b browser) logIn(status int, password, code string) browser {
	b.t.Helper()
	b.gets(status, "POST", door.Login, "name", b.user, "password", password, "code", code)
	return b
}

func (b browser) isIn() bool { return b.ask("GET", door.Account).Code == http.StatusOK }

func (b browser) find(path, pattern string) string {
	b.t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(b.gets(http.StatusOK, "GET", path))
	if found == nil {
		b.t.Fatalf("%s has no %s", path, pattern)
	}
	return found[1]
}

func (b browser) token() string { return b.find(door.Account, `name="csrf" value="(\w+)"`) }

// change sends a form with its token.
func (b browser) change(status int, path string, form ...string) string {
	b.t.Helper()
	return b.gets(status, "POST", path, append(form, door.TokenField, b.token())...)
}

func (s site) stored() string {
	content, err := os.ReadFile(s.Home.WardenState())
	testbed.Must(s.t, err)
	return string(content)
}
