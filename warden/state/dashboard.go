package state

import "time"

// Dashboard is where the dashboard is reached, and by whom.
type Dashboard struct {
	On     bool   `json:"on,omitempty"`
	Domain string `json:"domain,omitempty"`
	// Port is the last that it had without systemd, and Tunnel its name under .localhost.
	Port   int             `json:"port,omitempty"`
	Tunnel string          `json:"tunnel,omitempty"`
	Users  map[string]User `json:"users,omitempty"`
}

// A User can log in to the dashboard.
type User struct {
	Salt string `json:"salt"`
	// Digest is the SHA-256 of the password's Argon2id hash.
	Digest  []byte `json:"digest"`
	CodeKey string `json:"code_key,omitempty"`
	// SpentStep is the newest half minute whose code has been used.
	SpentStep int64     `json:"spent_step,omitempty"`
	Added     time.Time `json:"added"`
	Seen      time.Time `json:"seen,omitzero"`
}

func (s *State) SetUser(name string, user User) {
	s.Dashboard.Users = made(s.Dashboard.Users)
	s.Dashboard.Users[name] = user
}
