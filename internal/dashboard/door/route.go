// Package door stands between a browser and the dashboard's pages. It keeps the logins and sessions,
// and passes a page nothing but requests that a user who is logged in has meant to make.
//
// Start with door.go, which every request passes through.
package door

import (
	"html/template"
	"net/http"
	"sync/atomic"

	"aromba/internal/wire"
)

// A Route is a page, or a change. All need a session, and all but GET its token too.
type Route struct {
	// Pattern is as [http.ServeMux] takes it, with its method.
	Pattern string
	Handler http.HandlerFunc
	// What names a change in the history, such as "add a fence". Every route but a GET has one.
	What string
}

// The door's own pages. Logout takes a POST.
const (
	Login   = "/login"
	Logout  = "/logout"
	Account = "/account"
	// Assets are served to anyone.
	Assets = "/assets/"
)

// A change carries its session's token in a form's field, or in a header.
const (
	TokenField  = "csrf"
	TokenHeader = "X-CSRF-Token"
)

// A Frame draws a whole page around its body. For the login page, the request has no [Visitor].
type Frame func(w http.ResponseWriter, r *http.Request, status int, title string, body template.HTML)

// A Guest is who has made a request.
type Guest struct{ Name, Token string }

// A visit is what a request's context holds.
type visit struct {
	Guest
	door    *Door
	origin  origin
	session *session
	user    wire.User
	// what is the route's, and reported is set once the history has it.
	what     string
	reported atomic.Bool
}

type visitKey struct{}

// visitOf returns an empty one for a request that has not come through a door.
func visitOf(r *http.Request) *visit {
	if visit, ok := r.Context().Value(visitKey{}).(*visit); ok {
		return visit
	}
	return &visit{}
}

// Visitor is zero for a request without a session.
func Visitor(r *http.Request) Guest { return visitOf(r).Guest }
