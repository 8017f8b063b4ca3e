package warden

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/internal/versions"
	"aromba/internal/wire"
	"aromba/warden/integrity"
	"aromba/warden/state"
)

// ErrRestart is why a Warden ends that has made way for another version.
var ErrRestart = errors.New("it stops so that another version can start")

const (
	// unpackedSize is how many times its tarball's size a release is taken to need.
	unpackedSize = 4
	// compileTime is the longest that an update waits for its skills to be compiled.
	compileTime = 2 * time.Minute
	// lastReplies is the time for results to reach the owner before a restart.
	lastReplies = 250 * time.Millisecond
)

// install makes a release the current one, and restarts. Up to the switch, a failure or a crash
// leaves the running version as it was.
func (c *call) install(wanted release.Release) (wire.Card, error) {
	c.line.Subject = wanted.Version
	tarball, err := wanted.Tarball(runtime.GOARCH)
	if err != nil {
		return wire.Card{}, err
	}
	var hashes integrity.Hashes
	err = versions.Put(c.home, wanted.Version, func(folder string) error {
		err := c.unpack(tarball, folder)
		if err == nil {
			hashes, err = integrity.OfRelease(c.ctx, layout.Release(folder))
		}
		return err
	})
	if err == nil {
		c.compileAhead(c.home.Release(wanted.Version))
		err = c.restartAfter(func() error {
			// Each release has a baseline of its own, so whichever starts next passes its check.
			if err := c.commit(string(wire.Update), wanted.Version, func(s *state.State) { keepHashes(s, c.home, c.home.Release(wanted.Version), hashes) }); err != nil {
				return err
			}
			return versions.Switch(c.home, wanted.Version)
		})
	}
	if err != nil {
		versions.Tidy(c.home)
		return wire.Card{}, fmt.Errorf("%s was not installed: %w", wanted.Version, err)
	}
	return notice("Aromba %s is in place, and starts in a moment.", wanted.Version), nil
}

// unpack checks and unpacks a copy that has no name, so nothing can take its place in between.
func (c *call) unpack(tarball release.Tarball, folder string) error {
	if err := needRoom(folder, (1+unpackedSize)*tarball.Size); err != nil {
		return err
	}
	copied, err := os.CreateTemp(folder, "")
	if err != nil {
		return err
	}
	defer copied.Close()
	if err := os.Remove(copied.Name()); err != nil {
		return err
	}
	if err := c.fetchFromHost(tarball.Name(), tarball.Size, func(file io.Reader) error { return tarball.Copy(copied, file) }); err != nil {
		return err
	}
	c.progress("unpacking " + tarball.Version)
	return tarball.Unpack(bufio.NewReaderSize(io.NewSectionReader(copied, 0, tarball.Size), 256<<10), folder)
}

// compileAhead has the running Worker compile a release's modules, which would otherwise keep the first
// answers after the restart waiting for seconds. What fails here, the next Worker does.
func (c *call) compileAhead(next layout.Release) {
	ctx, stop := context.WithTimeout(c.ctx, compileTime)
	defer stop()
	paths, _ := filepath.Glob(filepath.Join(next.Skills(), "*", layout.SkillModule))
	for _, path := range paths {
		if module, err := os.ReadFile(path); err == nil {
			name := filepath.Base(filepath.Dir(path))
			c.progress("compiling the " + name + " skill")
			wire.Examine.Send(ctx, c.worker, wire.Candidate{Skill: name, Module: module, Compile: true})
		}
	}
}

// restartAfter waits for a lull, and ends the Warden if a change of version is then made.
func (c *call) restartAfter(change func() error) error {
	c.progress("waiting for running chores to end")
	if err := c.lull.await(c.ctx); err != nil {
		return err
	}
	// A link can have been swapped even though its folder could not be synced.
	if err := change(); err != nil && versions.Current(c.home) == c.release.Version() {
		c.lull.callOff()
		return err
	}
	c.endCards()
	c.endFor(ErrRestart)
	return nil
}

// endCards leaves word of the cards that will not outlast the restart.
func (w *Warden) endCards() {
	var unanswered []string
	for _, open := range w.desk.Open() {
		first, _, _ := strings.Cut(open.Text, "\n")
		unanswered = append(unanswered, fmt.Sprintf("%.100s", first))
	}
	w.desk.Withdraw("Aromba has restarted as another version")
	if unanswered != nil {
		w.remember(func(s *state.State) { s.Updates.Unanswered = unanswered })
	}
}

func (w *Warden) endFor(why error) {
	time.AfterFunc(lastReplies, func() {
		// A Warden that has been asked to stop stays stopped.
		if w.life.Err() == nil {
			w.updates.ending.Store(&why)
			w.stop()
		}
	})
}

func (c *call) goBack(wire.None) (wire.Step, error) {
	if !c.home.Holds(c.release) {
		return wire.Step{}, wire.Errorf(wire.Refused, "this is a private home, which runs the programs that you start it with; start the version that you want")
	}
	return c.present(c.alone(func() (wire.Card, error) {
		c.line.Subject = versions.Previous(c.home)
		if err := versions.CanRollBack(c.home); err != nil {
			return wire.Card{}, err
		}
		return notice("Aromba %s is in place again, and starts in a moment.", c.line.Subject), c.restartAfter(func() error {
			c.announce(c.line) // the way back must stay open on a full disk
			return versions.RollBack(c.home, versions.Unwanted)
		})
	}))
}
