package door_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"aromba/internal/dashboard/door"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

const (
	in      = http.StatusSeeOther
	wrong   = http.StatusUnauthorized
	tooMany = http.StatusTooManyRequests
)

func TestDoor(t *testing.T) {
	house := newHouse(t)
	for name, test := range map[string]func(*testing.T, site){"routes": everyRoute, "hosts": ownHostOnly, "pages": otherPages, "logins": logins, "codes": codes,
		"passwords": passwords, "address": limitPerAddress, "forged": forgedAddresses, "account": limitPerAccount, "history": history} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, house.open(t))
		})
	}
}

func everyRoute(t *testing.T, s site) {
	open, guarded := s.Lists()
	var patterns []string
	for _, route := range open {
		patterns = append(patterns, route.Pattern)
	}
	if want := []string{"GET /assets/{name}", "GET /login", "POST /login"}; !slices.Equal(patterns, want) {
		t.Errorf("anyone is served %q, and not only %q", patterns, want)
	}
	owner, other := s.from("192.0.2.1").logIn(in, password, ""), s.from("192.0.2.2").logIn(in, password, "")
	stranger, guesser := s.from("192.0.2.3"), s.from("192.0.2.3")
	guesser.cookies["__Host-aromba"] = &http.Cookie{Name: "__Host-aromba", Value: owner.token()}
	for _, route := range guarded {
		method, path, _ := strings.Cut(strings.Replace(route.Pattern, "{$}", "", 1), " ")
		path = regexp.MustCompile(`\{.*?\}`).ReplaceAllString(path, "1")
		for _, outsider := range []browser{stranger, guesser} {
			answer := outsider.ask(method, path, door.TokenField, owner.token())
			if method == "GET" && answer.Header().Get("Location") != door.Login || method != "GET" && answer.Code != wrong {
				t.Errorf("%s gave %d with no session", route.Pattern, answer.Code)
			}
			testbed.Has(t, answer.Header().Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
			testbed.HasNot(t, answer.Header().Get("Content-Security-Policy"), "unsafe", "*")
		}
		if method != "GET" {
			owner.gets(http.StatusForbidden, method, path)
			owner.gets(http.StatusForbidden, method, path, door.TokenField, other.token())
			owner.gets(http.StatusForbidden, method, path+"?csrf="+owner.token())
			owner.also(headers{"Sec-Fetch-Site": "same-site"}).gets(http.StatusForbidden, method, path, door.TokenField, owner.token())
			owner.change(http.StatusRequestEntityTooLarge, path, "text", strings.Repeat("a", 300<<10))
		}
	}
	if lines := owner.gets(http.StatusOK, "GET", "/test/history"); strings.Count(lines, "\n") != 2 {
		t.Errorf("more than two logins has reached a handler:\n%s", lines)
	}
	stranger.gets(http.StatusOK, "GET", "/assets/style.css")
	stranger.gets(http.StatusNotFound, "GET", "/assets/..%2ftemplates%2fframe.html")
	owner.gets(http.StatusNotFound, "GET", "/nothing")
	s.Pages = []door.Route{{Pattern: "/any", Handler: http.NotFound}}
	if _, err := door.New(t.Context(), s.Options); err == nil {
		t.Error("a change with no name for the history was taken")
	}
}

func ownHostOnly(t *testing.T, s site) {
	for _, host := range []string{"127.0.0.1:9740", "localhost:8000", "[::1]:9740", tunnel + ":9740"} {
		s.with(headers{"Host": host}).gets(http.StatusOK, "GET", door.Login)
	}
	for _, sent := range []headers{
		{"Host": "shop.example.com"}, {"Host": "other.localhost:9740"}, {"Host": "127.0.0.1.example.com"}, {"Host": ""},
		{"Host": domain}, {"Host": domain, wire.ProxyHeader: "a guess"}, {"Host": "shop.example.com", "X-Forwarded-Host": domain},
		{"Host": "shop.example.com", wire.ProxyHeader: proof}, {"Host": "localhost", wire.ProxyHeader: proof},
		// Through another site's proxy, which names the dashboard's address.
		{"Host": "127.0.0.1:9740", "Origin": "https://shop.example.com", "Sec-Fetch-Site": "same-origin"},
	} {
		s.with(sent).gets(http.StatusMisdirectedRequest, "GET", door.Login)
		s.with(sent).logIn(http.StatusMisdirectedRequest, password, "")
	}
}

func otherPages(t *testing.T, s site) {
	owner := s.from("192.0.2.1").logIn(in, password, "")
	for _, site := range []string{"same-site", "cross-site"} {
		sibling := owner.also(headers{"Sec-Fetch-Site": site})
		sibling.also(headers{"Sec-Fetch-Mode": "no-cors", "Sec-Fetch-Dest": "script"}).gets(http.StatusForbidden, "GET", door.Account)
		sibling.also(headers{"Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "iframe"}).gets(http.StatusForbidden, "GET", door.Account)
		link := sibling.also(headers{"Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"})
		link.gets(http.StatusOK, "GET", door.Account)
		link.logIn(http.StatusForbidden, password, "")
	}
	// An older browser tells only its origin.
	owner.also(headers{"Origin": "https://shop.example.com"}).gets(http.StatusForbidden, "POST", door.Logout, door.TokenField, owner.token())
}

func logins(t *testing.T, s site) {
	b := s.from("192.0.2.1")
	unknown := b.gets(wrong, "POST", door.Login, "name", "nobody", "password", password)
	if known := b.gets(wrong, "POST", door.Login, "name", s.user, "password", ""); strings.Replace(known, s.user, "nobody", 1) != unknown {
		t.Errorf("the answer tells who exists:\n%s\n%s", known, unknown)
	}
	testbed.HasNot(t, b.gets(wrong, "POST", door.Login, "name", `"><script>`), "<script>")
	b.logIn(wrong, password+strings.Repeat(" ", 5000), "")
	next := b.ask("POST", door.Login, "name", " Logins", "password", password+" ").Header().Get("Location")
	b.gets(in, "GET", next)
	testbed.Has(t, s.from("192.0.2.1").gets(http.StatusOK, "GET", next), "has not kept the login")
	for name, cookie := range b.cookies {
		if !strings.HasPrefix(name, "__Host-") || !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Domain != "" || cookie.Path != "/" {
			t.Errorf("the cookie is %s", cookie)
		}
	}
	session := b.cookies["__Host-aromba"]
	b.change(in, door.Logout)
	if b.cookies[session.Name] = session; b.isIn() {
		t.Error("the cookie works after logging out")
	}
	testbed.HasNot(t, b.gets(http.StatusOK, "GET", next), "has not kept the login")
	b.logIn(in, password, "")
	s.aromba("", "user", "remove", s.user)
	if s.aromba(password, "user", "add", s.user); b.isIn() {
		t.Error("a session has outlived its user")
	}
	testbed.HasNot(t, s.stored(), password)
}

func codes(t *testing.T, s site) {
	b, other := s.from("192.0.2.1").logIn(in, password, ""), s.from("192.0.2.2").logIn(in, password, "")
	key := b.find("/account/code", `id="key">(\w+)<`)
	code := func(at time.Time) string {
		digits, err := totp.GenerateCode(key, at)
		testbed.Must(t, err)
		return digits
	}
	b.change(http.StatusUnprocessableEntity, "/account/code", "password", password, "first", code(time.Now().Add(-time.Hour)))
	b.change(http.StatusUnprocessableEntity, "/account/code", "password", "not the password", "first", code(time.Now()))
	testbed.HasNot(t, s.stored(), key)
	first := time.Now()
	if b.change(in, "/account/code", "password", password, "first", code(first)); other.isIn() || !b.isIn() {
		t.Error("a new code must end the other sessions, and only those")
	}
	testbed.HasNot(t, b.gets(http.StatusOK, "GET", "/account/code"), key)

	next := code(first.Add(30 * time.Second))
	s.from("192.0.2.3").logIn(wrong, password, "").logIn(wrong, password, code(first)).logIn(wrong, "not the password", next).
		logIn(in, password, next[:3]+" "+next[3:]).logIn(wrong, password, next)
	b.change(http.StatusUnprocessableEntity, "/account/code/off", "password", password)

	s.aromba(password, "user", "passwd", s.user)
	b.logIn(wrong, password, "")
	s.aromba(password, "user", "passwd", s.user, "--no-code")
	b.logIn(in, password, "")
}

func passwords(t *testing.T, s site) {
	const next = "a staple and a stable"
	b, other := s.from("192.0.2.1").logIn(in, password, ""), s.from("192.0.2.2").logIn(in, password, "")
	for said, form := range map[string][]string{
		"is wrong":   {"password", "not the password", "new", next, "again", next},
		"differ":     {"password", password, "new", next, "again", next + "s"},
		"characters": {"password", password, "new", "short", "again", "short"},
	} {
		testbed.Has(t, b.change(http.StatusUnprocessableEntity, "/account/password", form...), said)
	}
	if b.change(in, "/account/password", "password", password, "new", next, "again", next); other.isIn() || !b.isIn() {
		t.Error("a new password must end the other sessions, and only those")
	}
	other.logIn(wrong, password, "").logIn(in, next, "")
	if s.aromba(password, "user", "passwd", s.user); other.isIn() || b.isIn() {
		t.Error("a session has outlived a password that was set at the terminal")
	}
}

// guess makes so many wrong tries at once, and returns how many were judged.
func (s site) guess(tries int, from func(int) (b browser, name string)) (judged int) {
	statuses := make([]int, tries)
	var guessing sync.WaitGroup
	for i := range tries {
		guessing.Go(func() {
			b, name := from(i)
			statuses[i] = b.ask("POST", door.Login, "name", name, "password", "a guess").Code
		})
	}
	guessing.Wait()
	return len(slices.DeleteFunc(statuses, func(status int) bool { return status == tooMany }))
}

func limitPerAddress(t *testing.T, s site) {
	if judged := s.guess(50, func(i int) (browser, string) {
		return s.from(fmt.Sprintf("2001:db8::%x", i)).also(headers{"X-Forwarded-For": fmt.Sprint("198.51.100.", i)}), fmt.Sprint("user", i)
	}); judged != 5 {
		t.Errorf("%d tries from one network were judged", judged)
	}
	s.from("2001:db8::ffff").logIn(tooMany, password, "")
	s.from("2001:db8:1::1").logIn(in, password, "")
}

// An app on this machine reaches the port, and nginx from any loopback address.
func forgedAddresses(t *testing.T, s site) {
	if judged := s.guess(50, func(i int) (browser, string) {
		if forged := fmt.Sprint("198.51.100.", i); i%2 == 0 {
			return s.with(headers{"Host": "127.0.0.1", "X-Forwarded-For": forged, "X-Real-IP": forged, "Forwarded": "for=" + forged}), s.user
		}
		return s.from(fmt.Sprint("127.0.0.", i)), s.user
	}); judged != 5 {
		t.Errorf("%d tries from this machine were judged", judged)
	}
	s.from("198.51.100.2").logIn(in, password, "")
	s.with(headers{"Host": tunnel}).logIn(in, password, "")
}

func limitPerAccount(t *testing.T, s site) {
	known := s.from("192.0.2.1").logIn(in, password, "")
	known.change(in, door.Logout)
	if judged := s.guess(50, func(i int) (browser, string) {
		b := s.from(fmt.Sprint("198.51.100.", i))
		b.cookies["__Host-aromba-known"] = &http.Cookie{Name: "__Host-aromba-known", Value: fmt.Sprint(i)}
		return b, s.user
	}); judged != 10 {
		t.Errorf("%d tries for one account were judged", judged)
	}
	s.with(headers{"Host": tunnel}).logIn(in, password, "")
	if lines := known.logIn(in, password, "").gets(http.StatusOK, "GET", "/test/history"); strings.Count(lines, "is wrong") != 3 {
		t.Errorf("the history should have a stranger's first three misses:\n%s", lines)
	}
}

func history(t *testing.T, s site) {
	b := s.from("192.0.2.1").logIn(wrong, "not the password", "").logIn(in, password, "")
	b.also(headers{door.TokenHeader: b.token()}).gets(http.StatusConflict, "POST", "/test/silent")
	b.change(in, "/account/password", "password", password, "new", password, "again", password)
	testbed.Has(t, b.gets(http.StatusOK, "GET", "/test/history"), `history|192.0.2.1|change the password||
history|192.0.2.1|say nothing|/test/silent|conflict
history|192.0.2.1|log in||
history|192.0.2.1|log in||the password or the code is wrong`)
	if !slices.ContainsFunc(s.Journal(), func(line wire.JournalLine) bool {
		return line.Action == "login.change" && line.Who() == `the dashboard, which names "history"`
	}) {
		t.Error("the journal does not name the user")
	}
}
