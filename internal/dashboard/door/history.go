package door

import (
	"net/http"
	"time"
)

// A Change is a line of the history.
type Change struct {
	Time time.Time `json:"time"`
	Who  string    `json:"who"`
	// From is the browser's address.
	From    string `json:"from"`
	What    string `json:"what"`
	Subject string `json:"subject,omitempty"`
	// Fault is empty if all went well.
	Fault string `json:"fault,omitempty"`
}

// Report puts a change into the history, with what it was made to and how it went. Work that outlasts
// its request may report when it ends. A subject never holds a secret.
func Report(r *http.Request, subject string, fault error) {}

// History returns so many of the newest changes, the newest first.
func History(r *http.Request, most int) []Change { return nil }
