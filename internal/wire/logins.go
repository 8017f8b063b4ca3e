package wire

import (
	"context"
	"strings"
	"time"
)

// The dashboard's process, and who may log in to it.
const (
	ShowDashboard Request[None, Dashboard]        = "dashboard"
	SetDashboard  Request[DashboardWish, AppStep] = "dashboard.set"

	Users       Request[None, []User]      = "users"
	AddUser     Request[UserWish, None]    = "user.add"
	SetPassword Request[UserWish, None]    = "user.passwd"
	RemoveUser  Request[UserWish, None]    = "user.remove"
	LogIn       Request[Login, None]       = "login"
	ChangeLogin Request[LoginChange, None] = "login.change"
)

type DashboardWish struct {
	On     bool   `json:"on"`
	Domain string `json:"domain,omitempty"`
}

type Dashboard struct {
	On bool `json:"on"`
	// Fault is why it is on and not running.
	Fault  string `json:"fault,omitempty"`
	Port   int    `json:"port,omitempty"`
	Domain string `json:"domain,omitempty"`
	// Tunnel is a name under .localhost that no app knows.
	Tunnel string `json:"tunnel,omitempty"`
	// Private is set in a private home, which hosts no apps.
	Private bool `json:"private,omitempty"`
	// Nginx is the SHA-256, in hex, of what nginx alone sends as [ProxyHeader].
	Nginx string `json:"nginx,omitempty"`
}

// ProxyHeader tells nginx from any other program that connects to the dashboard's port.
const ProxyHeader = "X-Aromba-Proxy"

// A User can log in to the dashboard.
type User struct {
	Name    string    `json:"name"`
	HasCode bool      `json:"has_code"`
	Added   time.Time `json:"added"`
	// Seen is the latest login.
	Seen time.Time `json:"seen,omitzero"`
	// Salt is new with each password. Only the dashboard is told it.
	Salt string `json:"salt,omitempty"`
}

// A UserWish is the terminal's.
type UserWish struct {
	Name string `json:"name"`
	Salt string `json:"salt,omitempty"`
	Hash []byte `json:"hash,omitempty"`
	// CodeOff goes with a new password.
	CodeOff bool `json:"code_off,omitempty"`
}

// The Warden judges so many wrong logins of one user at once, and then one every so often. That is more
// than an honest dashboard passes on, so no stranger can use them up.
const MissesAtOnce, MissEvery = 30, 15 * time.Second

// A Login is the hash of a password as it was typed, and the code if the user has one.
type Login struct {
	Name string `json:"name"`
	Hash []byte `json:"hash"`
	Code string `json:"code,omitempty"`
}

// A LoginChange sets a new password, or a code, or turns the code off, if its Login is right.
type LoginChange struct {
	Login   Login  `json:"login"`
	Salt    string `json:"salt,omitempty"`
	Hash    []byte `json:"hash,omitempty"`
	CodeKey string `json:"code_key,omitempty"`
	// Code is the first of CodeKey.
	Code    string `json:"code,omitempty"`
	CodeOff bool   `json:"code_off,omitempty"`
}

// UserNames says what [IsUserName] takes.
const UserNames = "a user's name is up to 40 lower-case letters and digits, with . _ - or @ among them"

// IsUserName reports whether a user could have the name.
func IsUserName(name string) bool {
	const signs = "._@-"
	return name != "" && len(name) <= 40 && !strings.Contains(signs, name[:1]) && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789"+signs) == ""
}

type userKey struct{}

// WithUser returns a context whose requests name the dashboard's user that they are made for.
func WithUser(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, userKey{}, name)
}
