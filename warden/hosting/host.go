// Package hosting changes the machine for apps: their users, units, nginx files and certificates.
//
// Start with commands.go, where each command chooses an app's next version, and change.go, the one
// transaction that brings a version in. An app's record says what must be running. After a failure or
// a crash, settling makes the machine match the record again.
package hosting

import (
	"cmp"
	"context"
	"errors"
	"log"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
)

// A Host looks after the apps of one home.
type Host struct {
	home layout.Home
	// SecretsChanged is called before a new secret can reach any log.
	SecretsChanged func()

	// turn is held for a transaction, which chooses ports, claims domains and reloads nginx.
	// building is held for a build, which must not keep other apps waiting for that.
	turn, building chan struct{}

	mutex   sync.Mutex
	records map[string]record
	doing   map[string]string
	// expiries has the end of each certificate, by its file and the time that this was written.
	expiries map[string]expiry
	// lastStates has what the latest look at every app found, by unit.
	lastStates atomic.Value
}

// A Job is one command, and who gave it.
type Job struct {
	context.Context
	By string
	// AtTerminal is set if root asks there.
	AtTerminal bool
	Progress   func(string)
}

// Open reads a home's records. It changes nothing.
func Open(home layout.Home) (*Host, error) {
	records, err := readRecords(home)
	return &Host{home: home, records: records, SecretsChanged: func() {}, turn: make(chan struct{}, 1), building: make(chan struct{}, 1),
		doing: map[string]string{}, expiries: map[string]expiry{}}, err
}

// A work is a job that has one app to itself.
type work struct {
	*Host
	Job
	name string
	record
	// what is the job, as the history tells it.
	what  string
	notes []string
	// leaving has the nginx workers that its reloads have told to go.
	leaving []string
}

// do runs a command on an app, and adds it to the history.
func (h *Host) do(job Job, name, what string, command func(*work) (said string, err error)) (wire.AppStep, error) {
	w, err := h.begin(job, name)
	if err != nil {
		return wire.AppStep{}, err
	}
	defer w.end()
	w.what = what
	if !job.AtTerminal && w.Current.Number != 0 && isForTerminal(w.Current.App) {
		return wire.AppStep{}, errForTerminal(w.Current.App)
	} else if err := apps.CheckNotRoots(name); err != nil && !job.AtTerminal {
		return wire.AppStep{}, wire.Errorf(wire.Refused, "%v", err)
	} else if areOriginals(w.Current) && what != undoingAdoption {
		return wire.AppStep{}, wire.Errorf(wire.Refused, `the originals of %s are not yet back in place; finish that with "aromba app adopt --undo %[1]s"`, name)
	}
	if job.AtTerminal {
		defer w.keepTelling()()
	}
	said, err := command(w)
	if err != nil && errors.Is(job.Err(), context.Canceled) && !w.Unsettled {
		err = wire.Errorf(wire.Failed, "it was interrupted")
	}
	if w.Count+w.Versions+len(w.Secrets) > 0 || w.recordOf(name).Unsettled { // or a name that was only mistyped would get a record
		err = cmp.Or(err, w.remember(err))
	}
	return wire.AppStep{Done: true, Said: said, Notes: w.notes}, err
}

func (h *Host) begin(job Job, name string) (*work, error) {
	if err := checkName(name); err != nil {
		return nil, err
	} else if h.home != layout.Installed {
		return nil, wire.Errorf(wire.Refused, `a private instance makes no user, unit or site; host apps after "sudo aromba install"`)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	known, isKnown := h.records[name]
	if doing, busy := h.doing[name]; busy {
		return nil, wire.Errorf(wire.Refused, "%s is being changed (%s); try again when that has ended", name, strings.ToLower(doing))
	} else if !isKnown && len(h.records)+len(h.doing) >= wire.MaxApps {
		return nil, wire.Errorf(wire.Limit, "this server has had %d apps, which is the limit; delete old ones' folders in %s and restart Aromba", wire.MaxApps, h.home.AppRecords())
	}
	h.doing[name] = "Checking"
	return &work{Host: h, Job: job, name: name, record: known.clone()}, nil
}

func (w *work) end() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	delete(w.doing, w.name)
}

func checkName(name string) error {
	if err := manifests.CheckAppName(name); err != nil && name != manifests.Dashboard {
		return wire.Errorf(wire.Invalid, "%v", err)
	}
	return nil
}

func isForTerminal(app manifests.App) bool {
	return !app.HasOwnUser() || app.Name == manifests.Dashboard
}

func errForTerminal(app manifests.App) error {
	if app.Name == manifests.Dashboard {
		return wire.Errorf(wire.Refused, `the dashboard is changed only at the terminal, with "aromba dashboard"`)
	}
	return wire.Errorf(wire.Refused, `%s runs as %s, so it is changed only at the terminal, with "aromba app"`, app.Name, app.User)
}

// await takes a turn, and returns the way to give it back.
func (w *work) await(turn chan struct{}) (done func(), err error) {
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	default:
		w.step("Waiting for another app's change")
	}
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-w.Done():
		return nil, context.Cause(w)
	}
}

// applied returns the current version of every app that has one.
func (h *Host) applied() map[string]apps.Version {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	applied := make(map[string]apps.Version, len(h.records))
	for name, record := range h.records {
		if record.Current.Number != 0 {
			applied[name] = record.Current
		}
	}
	return applied
}

// Recover settles each app whose change was cut short. It has taken those apps when it returns the work.
func (h *Host) Recover(ctx context.Context, tell func(app string, err error)) (finish func()) {
	var interrupted []*work
	for _, name := range slices.Sorted(maps.Keys(h.records)) {
		if !h.records[name].Unsettled {
			continue
		} else if w, err := h.begin(Job{Context: ctx, By: "warden", Progress: func(string) {}}, name); err == nil {
			interrupted = append(interrupted, w)
		}
	}
	if interrupted == nil {
		return func() {}
	}
	h.turn <- struct{}{}
	return func() {
		defer func() { <-h.turn }()
		for _, w := range interrupted {
			w.what = "recover from an interrupted change"
			err := w.settle(true)
			if unsaved := w.remember(err); unsaved != nil {
				log.Print(unsaved)
			}
			w.end()
			tell(w.name, err)
		}
	}
}

// poll asks until the answer is yes or an error, soon at first and then less often. It reports false at the limit.
func poll(ctx context.Context, limit time.Duration, ask func() (bool, error)) (bool, error) {
	for began := time.Now(); ; {
		if yes, err := ask(); yes || err != nil || time.Since(began) > limit {
			return yes, err
		}
		select {
		case <-time.After(min(5*time.Millisecond+time.Since(began)/20, 250*time.Millisecond)):
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}
