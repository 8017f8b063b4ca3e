package dashboard

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"aromba/internal/dashboard/door"
	"aromba/internal/wire"
)

const (
	// maxUnderway is how many changes may go on at once, and keptWorks of how many a page can tell.
	maxUnderway = 8
	keptWorks   = 32
	// A change that takes longer than this is answered with its progress.
	patience = 700 * time.Millisecond
)

// A work is a change that the Warden was asked for. It goes on whether or not a page waits for it.
type work struct {
	ID    string
	Ended bool
	// Said is how it went. More is what follows its first line, such as an app's last words.
	Said, More string
	Failed     bool
	Notes      []string
}

type works struct {
	mutex sync.Mutex
	kept  []work
}

// find returns a zero work for one that is not kept.
func (w *works) find(id string) work {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if at := w.index(id); at >= 0 {
		return w.kept[at]
	}
	return work{}
}

func (w *works) index(id string) int {
	return slices.IndexFunc(w.kept, func(kept work) bool { return kept.ID == id })
}

func (w *works) begin() (id string, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	hasEnded := func(kept work) bool { return kept.Ended }
	if len(slices.DeleteFunc(slices.Clone(w.kept), hasEnded)) >= maxUnderway {
		return "", wire.Errorf(wire.Limit, "%d changes are under way, so this one was not begun; try again when one has ended", maxUnderway)
	} else if len(w.kept) == keptWorks {
		oldest := slices.IndexFunc(w.kept, hasEnded)
		w.kept = slices.Delete(w.kept, oldest, oldest+1)
	}
	id = rand.Text()[:10]
	w.kept = append(w.kept, work{ID: id})
	return id, nil
}

func (w *works) end(id string, step wire.AppStep, fault error) {
	ended := work{ID: id, Ended: true, Said: step.Said, Notes: step.Notes, Failed: fault != nil}
	if fault != nil {
		first, rest, _ := strings.Cut(wire.Sentence(fault.Error()), "\n")
		ended.Said, ended.More = cut(1000, first), cut(10_000, strings.TrimSpace(rest))
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.kept[w.index(id)] = ended
}

// change begins a work, and leads the browser to the page that tells how it goes.
func (v *view) change(subject, page string, do func(context.Context) (wire.AppStep, error)) {
	id, err := v.works.begin()
	if err != nil {
		door.Report(v.r, subject, err)
		v.refuse(err)
		return
	}
	report, ended := door.Later(v.r), make(chan struct{})
	go func() {
		defer close(ended)
		step, err := do(context.WithoutCancel(v.r.Context()))
		report(subject, cause(err))
		v.works.end(id, step, err)
	}()
	select {
	case <-ended:
	case <-time.After(patience):
	}
	http.Redirect(v.w, v.r, page+"?work="+id, http.StatusSeeOther)
}

// cause leaves out the lines of an app's log that may follow an error, which are no part of the history.
func cause(fault error) error {
	if fault == nil {
		return nil
	}
	first, _, _ := strings.Cut(fault.Error(), "\n")
	return errors.New(first)
}

// progress tells the script whether a work, or any other change of an app, is still under way.
func (v *view) progress() {
	var doing string
	if name := v.query("app"); name != "" {
		doing = v.listed(name).Doing
		if errors.Is(v.fault, wire.Missing) { // the change was its removal
			v.fault = nil
		}
	}
	awaited := v.works.find(v.query("work"))
	v.answer(facts{"doing": doing, "busy": doing != "" || awaited.ID != "" && !awaited.Ended})
}
