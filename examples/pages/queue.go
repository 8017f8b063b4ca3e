package main

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const maxJobs, maxRequest = 1000, 1000

type job struct {
	ID       string `json:"id"`
	User     string `json:"user"`
	Request  string `json:"request,omitempty"`
	Occasion string `json:"occasion,omitempty"`
	Answer   answer `json:"-"`
}

type answer struct {
	Status, Reason string
	Page           page
}

// A queue is the product's whole side of the protocol.
type queue struct {
	key   string
	mutex sync.Mutex
	jobs  []job
	// changed is closed when a job is added.
	changed chan struct{}
}

func (q *queue) add(asked job) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.jobs) == maxJobs {
		return false
	}
	// A counter would begin again at each start, and Aromba remembers ids.
	asked.ID = rand.Text()
	q.jobs = append(q.jobs, asked)
	close(q.changed)
	q.changed = make(chan struct{})
	return true
}

func (q *queue) of(user string) []job {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(q.jobs), func(j job) bool { return j.User != user })
}

func (q *queue) guard(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+q.key)) == 0 {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handle(w, r)
	}
}

// next offers the oldest job that Aromba has said nothing about. Waiting for one is optional, and saves the user a few seconds.
func (q *queue) next(w http.ResponseWriter, r *http.Request) {
	seconds, _ := strconv.Atoi(r.FormValue("wait"))
	for over := time.After(time.Duration(seconds) * time.Second); ; {
		q.mutex.Lock()
		jobs, changed := slices.Clone(q.jobs), q.changed
		q.mutex.Unlock()
		if at := slices.IndexFunc(jobs, func(j job) bool { return j.Answer.Status == "" }); at >= 0 {
			json.NewEncoder(w).Encode(jobs[at])
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		case <-over:
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
}

// answer may be given the same answer twice, which does no harm.
func (q *queue) answer(w http.ResponseWriter, r *http.Request) {
	var told answer
	if err := json.NewDecoder(r.Body).Decode(&told); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if at := slices.IndexFunc(q.jobs, func(j job) bool { return j.ID == r.PathValue("id") }); at < 0 {
		w.WriteHeader(http.StatusNotFound)
	} else if status := q.jobs[at].Answer.Status; status == "" || status == "taken" {
		q.jobs[at].Answer = told
	}
}
