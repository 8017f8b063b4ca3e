package door

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"aromba/internal/credential"
	"aromba/internal/wire"
)

const (
	// knownCookie marks a browser that has logged in with the present password. It lets nobody in.
	knownCookie = "__Host-aromba-known"
	knownFor    = 365 * 24 * time.Hour
	// missTakes hides that a miss is written down only if its user exists.
	missTakes = 200 * time.Millisecond
)

// loginPage is also where a right login leads, to see that its cookie comes back.
func (d *Door) loginPage(w http.ResponseWriter, r *http.Request) {
	switch {
	case d.admit(r) == nil:
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case r.URL.Query().Has("welcome") && cookieOf(r, knownCookie) == "":
		d.draw(w, r, http.StatusOK, loginForm, form{Fault: noCookie})
	default:
		d.draw(w, r, http.StatusOK, loginForm, form{})
	}
}

func (d *Door) logIn(w http.ResponseWriter, r *http.Request) {
	r.ParseForm() // one that is too long has no name, and is refused for that
	visit, name := visitOf(r), strings.ToLower(strings.TrimSpace(r.PostForm.Get("name")))
	if !wire.IsUserName(name) {
		d.draw(w, r, http.StatusUnauthorized, loginForm, form{Fault: wrongLogin})
		return
	}
	var user wire.User
	err := d.try(d.allowancesOf(r, name), func() (err error) {
		if user, err = d.lookUp(r.Context(), name); err != nil {
			return err
		}
		login := d.loginOf(r, user)
		answer := time.After(missTakes)
		if user.Name == "" {
			err = wire.Errorf(wire.Refused, "no such user")
		} else {
			_, err = wire.LogIn.Send(r.Context(), d.Warden, login)
			if err == nil || d.tries.take(allowance{missesNoted, name}) == 0 {
				d.history.add(Change{Who: name, From: visit.origin.from, What: "log in"}, err)
			}
		}
		if err != nil {
			<-answer
		}
		return err
	})
	if err != nil {
		status, fault := explain(w, err)
		if errors.Is(err, wire.Refused) {
			status, fault = http.StatusUnauthorized, wrongLogin
		}
		d.draw(w, r, status, loginForm, form{Name: name, Fault: fault})
		return
	}
	d.welcome(w, user)
	http.Redirect(w, r, Login+"?welcome", http.StatusSeeOther)
}

const (
	wrongLogin = "The name, password or code is wrong. A code works only once."
	noCookie   = "This browser has not kept the login's cookie. Allow cookies for this address. " +
		"Through a tunnel, use a browser that keeps secure cookies for localhost, such as Chrome."
)

func (d *Door) welcome(w http.ResponseWriter, user wire.User) {
	setCookie(w, sessionCookie, d.sessions.begin(user), sessionLife)
	setCookie(w, knownCookie, markOf(user), knownFor)
}

func markOf(user wire.User) string {
	mark := hmac.New(sha256.New, []byte(user.Salt))
	mark.Write([]byte(user.Name))
	return fmt.Sprintf("%x", mark.Sum(nil))
}

// allowancesOf returns what a login counts against. A name counts the same whether or not it is a user's.
func (d *Door) allowancesOf(r *http.Request, name string) []allowance {
	origin, user := visitOf(r).origin, named(*d.users.Load(), name)
	switch {
	case origin.private:
		return []allowance{{perTunnel, ""}}
	case isSame(cookieOf(r, knownCookie), markOf(user)) && user.Name != "":
		return []allowance{{perKnownBrowsers, name}}
	}
	return []allowance{{perAddress, origin.network}, {perAccount, name}, {allStrangers, ""}}
}

var hashPassword = credential.HashPassword

// loginOf hashes the form's password. That takes as long for a user who does not exist.
func (d *Door) loginOf(r *http.Request, user wire.User) wire.Login {
	login := wire.Login{Name: user.Name, Code: Digits(r, "code")}
	d.alone(func() { login.Hash = hashPassword(r.PostForm.Get("password"), user.Salt) })
	return login
}

// alone runs one hash at a time, and gives its memory back.
func (d *Door) alone(hash func()) {
	d.hashing.Lock()
	defer d.hashing.Unlock()
	defer debug.FreeOSMemory()
	hash()
}

// Digits takes a form's code as an authenticator shows it, with a space.
func Digits(r *http.Request, field string) string {
	return fmt.Sprintf("%.12s", strings.Join(strings.Fields(r.PostForm.Get(field)), ""))
}

// explain returns what to answer for a try that failed.
func explain(w http.ResponseWriter, err error) (status int, fault string) {
	switch wait, mustWait := errors.AsType[tooMany](err); {
	case mustWait:
		w.Header().Set("Retry-After", strconv.Itoa(wait.seconds()))
		status = http.StatusTooManyRequests
	case errors.Is(err, wire.Limit):
		status = http.StatusTooManyRequests
	case errors.Is(err, wire.Refused), errors.Is(err, wire.Invalid):
		status = http.StatusUnprocessableEntity
	default:
		return http.StatusServiceUnavailable, `The Warden could not do that. "aromba log" on the server says why.`
	}
	return status, wire.Sentence(err.Error())
}

func (d *Door) logOut(w http.ResponseWriter, r *http.Request) {
	d.sessions.end(func(each *session) bool { return each == visitOf(r).session })
	Report(r, "", nil)
	setCookie(w, sessionCookie, "", -time.Second)
	http.Redirect(w, r, Login, http.StatusSeeOther)
}
