// Package doctor examines a home from outside, so that it works best when Aromba does not.
//
// It takes no lock, writes nothing, and opens no decoy. Its findings are pasted into bug reports, so
// each is made of this package's own words, numbers, and the names of Aromba's files, skills and apps.
// No error's text, and nothing else from the state, may get into one.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/state"
)

// A Patient is a home, and how its Warden would have it.
type Patient struct {
	Home    layout.Home
	Release layout.Release
	// Wait is how long a process may take over an answer.
	Wait time.Duration

	Worker, Relay, Dashboard int // their users
	Folders, Sockets         []Place
	// Exposed is set if another user could swap the home for their own.
	Exposed bool
	// Units has the text of an install's, by name.
	Units map[string][]byte
	// ReserveFiles is how many make a whole reserve, and Room is what it takes to fill it.
	ReserveFiles int
	Room         int64
	// Changed returns the paths of the policy, the release and the skills' folders that are not as the state has them.
	Changed func(context.Context, *state.State) ([]string, error)

	state  func() (*state.State, error)
	status func() (wire.WardenStatus, error)
}

// A Place is a folder or a socket, with the owner and mode that it should have.
type Place struct {
	Path     string
	UID, GID int
	Mode     fs.FileMode
}

type findings = []wire.Diagnosis

// checks are in the order in which their fixes should be made.
var checks = []struct {
	name string
	look func(*Patient, context.Context) findings
	// moves is set if a running Aromba changes what is looked at, so that a fault must be seen twice.
	moves bool
}{
	{"programs", (*Patient).programs, false},
	{"users", (*Patient).users, false},
	{"space", (*Patient).space, false},
	{"files", (*Patient).files, true},
	{"data", (*Patient).data, true},
	{"journal", (*Patient).journal, true},
	{"processor", (*Patient).processor, false},
	{"cage", (*Patient).cage, false},
	{"units", (*Patient).units, false},
	{"warden", (*Patient).warden, false},
	{"sockets", (*Patient).sockets, true},
	{"worker", (*Patient).worker, false},
	{"isolation", (*Patient).isolation, true},
	{"ports", (*Patient).ports, false},
	{"dashboard", (*Patient).dashboard, false},
	{"integrity", (*Patient).integrity, true},
	{"ladder", (*Patient).ladder, false},
	{"clock", (*Patient).clock, false},
	{"scan", (*Patient).scan, false},
	{"decoys", (*Patient).decoys, false},
	{"apps", (*Patient).apps, false},
	{"chat", (*Patient).chat, false},
	{"model", (*Patient).model, false},
}

// Examine makes all checks side by side, and returns within three times the wait. One that is
// stuck in the kernel is left behind.
func (p *Patient) Examine(ctx context.Context) wire.Checkup {
	ctx, stop := context.WithTimeout(ctx, 3*p.Wait)
	defer stop()
	checkup := wire.Checkup{Version: wire.Version, System: system(), Home: p.kind()}
	if refusal := p.admit(); refusal != nil {
		refusal[0].Check, checkup.Findings = "home", refusal
		return checkup
	}
	p.state = sync.OnceValues(func() (*state.State, error) { return state.Load(p.Home.WardenState()) })
	p.status = sync.OnceValues(func() (wire.WardenStatus, error) {
		return ask(ctx, p, p.Home.WardenForRoot(), wire.Status, wire.None{})
	})
	results := make([]chan findings, len(checks))
	for i, check := range checks {
		results[i] = make(chan findings, 1)
		go func() {
			found := check.look(p, ctx)
			if check.moves && slices.ContainsFunc(found, func(one wire.Diagnosis) bool { return one.Level == wire.Wrong }) {
				time.Sleep(200 * time.Millisecond)
				found = check.look(p, ctx)
			}
			results[i] <- found
		}()
	}
	for i, check := range checks {
		for _, found := range await(ctx, results[i]) {
			found.Check = check.name
			checkup.Findings = append(checkup.Findings, found)
		}
	}
	return checkup
}

func await(ctx context.Context, result chan findings) findings {
	select {
	case found := <-result:
		return found
	case <-ctx.Done():
		if len(result) > 0 {
			return <-result
		}
		return wrong("This check did not end. A disk or a mount may hang, or the machine is very busy.", "dmesg | tail", "aromba doctor --wait 1m")
	}
}

// admit refuses a home that is not there, or not this user's.
func (p *Patient) admit() findings {
	_, err := os.ReadDir(p.Home.WardenData())
	switch {
	case errors.Is(err, fs.ErrNotExist) && p.installed():
		return wrong("Aromba is not installed.", reinstall)
	case errors.Is(err, fs.ErrNotExist):
		return wrong("Aromba has never been started here.", "aromba up")
	case errors.Is(err, fs.ErrPermission), p.installed() && !isRoot():
		return wrong("Only root, or the user who started Aromba, can look into its files.", "sudo --preserve-env=AROMBA_HOME aromba doctor")
	}
	return nil
}

func (p *Patient) installed() bool { return p.Home == layout.Installed }

func (p *Patient) isTry() bool {
	try, err := layout.TryHome()
	return err == nil && try == p.Home
}

func isRoot() bool { return os.Geteuid() == 0 }

func (p *Patient) kind() string {
	kind := "the private home in $AROMBA_HOME"
	if p.installed() {
		return "an install"
	} else if p.isTry() {
		kind = `the home of "aromba try"`
	}
	if isRoot() {
		return kind + ", as root"
	}
	return kind + ", as an ordinary user"
}

// shown spells a path of the home for a shell, and leaves out where the home is.
func (p *Patient) shown(path string) string {
	inside := strings.TrimPrefix(path, string(p.Home))
	switch {
	case p.installed(), p.isTry() && isRoot():
		return path
	case p.isTry():
		return "~" + strings.TrimPrefix(path, strings.TrimRight(os.Getenv("HOME"), "/"))
	}
	// Left unset, it must not turn into a path of an install.
	return `"${AROMBA_HOME:?}"` + inside
}

// ask gives a process the patient's wait to answer in.
func ask[Arguments, Data any](ctx context.Context, p *Patient, socket string, request wire.Request[Arguments, Data], arguments Arguments) (Data, error) {
	ctx, stop := context.WithTimeoutCause(ctx, p.Wait, wire.ErrDown)
	defer stop()
	client := wire.NewClient(socket)
	defer client.Close()
	return request.Send(ctx, client, arguments)
}

func sound(format string, numbers ...any) findings {
	return findings{{Level: wire.Sound, Text: fmt.Sprintf(format, numbers...)}}
}
func note(text string, fix ...string) findings {
	return findings{{Level: wire.Noted, Text: text, Fix: fix}}
}
func wrong(text string, fix ...string) findings {
	return findings{{Level: wire.Wrong, Text: text, Fix: fix}}
}
func skipped(text string) findings { return findings{{Level: wire.Unchecked, Text: text}} }

// or is for a check that lists only its faults.
func or(faults, otherwise findings) findings {
	if len(faults) == 0 {
		return otherwise
	}
	return faults
}

const (
	reinstall    = "aromba install --yes"
	freshInstall = "./" + reinstall + " # in a fresh copy of the release"
	noWarden     = "The Warden does not answer."
	noState      = "The state cannot be read."
)
