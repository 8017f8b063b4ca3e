package door

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// historySize is how large the file grows. It then takes the place of the one before.
const historySize = 512 << 10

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

// Report puts a change into the history, with what it was made to and how it went.
// A subject never holds a secret.
func Report(r *http.Request, subject string, fault error) {
	if visit := visitOf(r); visit.door != nil {
		visit.reported.Store(true)
		visit.door.history.add(Change{Who: visit.Name, From: visit.origin.from, What: visit.what, Subject: subject}, fault)
	}
}

// Later is [Report] for work that outlasts its request, which then gets no line when it is answered.
func Later(r *http.Request) (report func(subject string, fault error)) {
	visitOf(r).reported.Store(true)
	return func(subject string, fault error) { Report(r, subject, fault) }
}

// History returns so many of the newest changes, the newest first.
func History(r *http.Request, most int) []Change {
	if visit := visitOf(r); visit.door != nil {
		return visit.door.history.last(most)
	}
	return nil
}

// watched is the answer to a change.
type watched struct {
	http.ResponseWriter
	status int
}

func (w *watched) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *watched) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// reportFor keeps a change whose handler has said nothing from escaping the history.
func (w *watched) reportFor(r *http.Request) {
	var fault error
	if w.status >= http.StatusBadRequest {
		fault = errors.New(strings.ToLower(http.StatusText(w.status)))
	}
	if !visitOf(r).reported.Load() {
		Report(r, r.URL.Path, fault)
	}
}

// A history is a file with a line of JSON for each change.
type history struct {
	mutex sync.Mutex
	path  string
}

func (h *history) earlier() string { return h.path + ".1" }

// add only logs a failure. The Warden journals what it is asked, and does nothing that it cannot journal.
func (h *history) add(change Change, fault error) {
	change.Time, change.Subject = time.Now(), fmt.Sprintf("%.200s", change.Subject)
	if fault != nil {
		change.Fault = fmt.Sprintf("%.300s", fault)
	}
	line, _ := json.Marshal(change)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if info, err := os.Stat(h.path); err == nil && info.Size() > historySize {
		os.Rename(h.path, h.earlier())
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		// The break comes first, so that a line that was cut short spoils only itself.
		_, err = fmt.Fprintf(file, "\n%s", line)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		log.Printf("the history cannot be written: %v", err)
	}
}

func (h *history) last(most int) (changes []Change) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, path := range []string{h.path, h.earlier()} {
		content, _ := os.ReadFile(path)
		for _, line := range slices.Backward(bytes.Split(content, []byte("\n"))) {
			var change Change
			if len(changes) >= most {
				return changes
			} else if json.Unmarshal(line, &change) == nil {
				changes = append(changes, change)
			}
		}
	}
	return changes
}
