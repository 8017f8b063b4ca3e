package state

import "time"

// Survey is what the latest scan has left.
type Survey struct {
	// At is when it ended, and is zero until the first has.
	At time.Time `json:"at,omitzero"`
	// Profile is a few lines about the server, for the assistant.
	Profile string `json:"profile,omitempty"`
	// Gaps counts the limits that it reached, so that the owner hears only of more.
	Gaps int `json:"gaps,omitempty"`
}

// Done reports whether the first scan has ended.
func (s Survey) Done() bool { return !s.At.IsZero() }
