package warden

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"aromba/internal/release"
	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/gate"
	"aromba/warden/state"
)

const (
	// forReleases is the purpose of the release host, which only a publisher's build lists.
	forReleases = "release"
	aboutUpdate = "update"
	// The owner hears of a host that has given nothing sound for silentHost.
	silentHost = 7 * 24 * time.Hour
)

// updatesEvery is how often the host is asked for releases. Only tests change it.
var updatesEvery = 6 * time.Hour

// An updater is what the Warden holds for its releases.
type updater struct {
	release.Settings
	// builtHost is the one that this build names, and Host the one in force.
	builtHost string
	// off is why nobody is contacted, if that is so.
	off error
	// busy is held by the one look, update or rollback that may be under way.
	busy sync.Mutex
	// fetches counts the files that the Worker has been asked for, and may dial the host for.
	fetches atomic.Int32
	// asking paces the looks that the Worker asks for.
	asking *rate.Limiter
	// falls counts how often the Worker and the relay have gone down.
	falls atomic.Int32
	ready atomic.Bool
	// ending is why the Warden stops, if that is for another version.
	ending atomic.Pointer[error]
}

// meetPublisher settles whether there is one, and has network.toml list its host only then.
func (w *Warden) meetPublisher(settings release.Settings) {
	u, host, kept := &w.updates, gate.Host{}, w.current.Load().state.Updates
	u.Settings, u.asking = settings, rate.NewLimiter(rate.Every(time.Minute), 10)
	switch {
	case settings == release.Settings{}:
		u.off = wire.Errorf(wire.Refused, `this build has no publisher, so it contacts nobody and has updates off; to update it, pull its source and run "make install"`)
	case !w.home.Holds(w.release):
		u.off = wire.Errorf(wire.Refused, `this is a private home, which contacts nobody and has updates off; "aromba install" makes an Aromba that updates itself`)
	default:
		u.builtHost, u.Host = settings.Host, cmp.Or(kept.Host, settings.Host)
		host, u.off = gate.HostOf(w.life, u.Host)
	}
	if u.off == nil && (kept.Memory.Install == "" || kept.Host == "") {
		w.remember(func(s *state.State) {
			s.Updates.Host = u.Host
			if kept.Memory.Install == "" {
				s.Updates.Memory = release.NewMemory(time.Now())
			}
		})
	}
	w.changing.Lock()
	defer w.changing.Unlock()
	if w.current.Load().hosts[forReleases].Address != host.Address {
		w.listHost(forReleases, host) // on a full disk, the next start does it
	}
}

func (c *call) updateStatus(wire.None) (wire.UpdateStatus, error) {
	status := wire.UpdateStatus{Running: wire.Version, Since: c.since, Ready: c.updates.ready.Load(), Looked: c.state.Updates.Looked, Reports: c.state.Updates.Reports}
	if c.home.Holds(c.release) {
		status.Running = c.release.Version()
	}
	if c.updates.off != nil {
		status.Off = c.updates.off.Error()
	} else {
		status.Host = c.updates.Host
	}
	return status, nil
}

// alone does the one thing about releases that may be under way.
func (c *call) alone(work func() (wire.Card, error)) (wire.Card, error) {
	if !c.updates.busy.TryLock() {
		return wire.Card{}, wire.Errorf(wire.Limit, "Aromba is looking for an update, or making one; try again in a minute")
	}
	defer c.updates.busy.Unlock()
	return work()
}

// update is the owner's wish, so it does not wait for the server's turn in a rollout.
func (c *call) update(wish wire.UpdateWish) (wire.Step, error) {
	if c.updates.off != nil {
		return wire.Step{}, c.updates.off
	} else if c.from == worker && !c.updates.asking.Allow() {
		return wire.Step{}, wire.Errorf(wire.Limit, "the release host has been asked often enough for now; try again in a minute")
	}
	return c.present(c.alone(func() (wire.Card, error) {
		found, err := c.look(true)
		switch newest := cmp.Or(found.Ask, found.Patch); {
		case err != nil:
			return wire.Card{}, err
		case newest == nil:
			return notice("Aromba %s is the newest version for this server.", c.release.Version()), nil
		case wish.Check:
			return notice("Aromba %s is out, and this is %s. \"aromba update\" installs it.", newest.Version, c.release.Version()), nil
		case found.Ask == nil && c.from == root:
			return c.install(*newest)
		}
		return c.updateCard(found), nil
	}))
}

func (c *call) updateCard(found release.Choice) wire.Card {
	var text chore.Text
	var choices []choice
	text.Say("Update Aromba from %s to %s?", c.release.Version(), cmp.Or(found.Ask, found.Patch).Version)
	for _, offered := range []*release.Release{found.Ask, found.Patch} {
		if offered != nil {
			choices = append(choices, choice{Label: "Update to " + offered.Version, Act: agreeTo(offered.Version)})
		}
	}
	if found.Ask != nil {
		text.Say("%s is more than a patch, so it may change how things work.", found.Ask.Version)
	}
	text.Say("It is signed by the publisher. Aromba waits for any running chore, and restarts, which takes a moment and ends the open cards. Your chores, skills, fences and data stay as they are.")
	text.Say(`If it fails to run, this version comes back by itself; "aromba update --rollback" does so too. /update shows this card again.`)
	if c.from == root {
		return c.askAtTerminal(aboutUpdate, text.String(), choices...)
	}
	return c.ask(aboutUpdate, text.String(), choices...)
}

// agreeTo looks again, since the publisher may have halted the release while its card waited.
func agreeTo(version string) act {
	return func(c *call) (wire.Card, error) {
		return c.alone(func() (wire.Card, error) {
			manifest, rollout, err := c.readHost()
			if err != nil {
				return wire.Card{}, err
			}
			wanted, listed := manifest.Find(version)
			if !listed || rollout.Stage(wanted, time.Now()).Pace == release.Halted {
				return refusal("The publisher has withdrawn %s since that card, so nothing was changed.", version), nil
			}
			return c.install(wanted)
		})
	}
}

// keepUpdated returns a look at the clock, which now and then looks for a release.
func keepUpdated() func(*call) error {
	var tried time.Time
	return func(c *call) error {
		if c.state.Ladder.Step >= freeze || time.Since(tried) < updatesEvery || c.onTrial() {
			return nil
		}
		tried = time.Now()
		_, err := c.alone(func() (wire.Card, error) { return wire.Card{}, c.updateUnasked() })
		return err
	}
}

func (c *call) updateUnasked() error {
	found, err := c.look(false)
	kept := c.current.Load().state.Updates
	stuck, worrying := c.updates.Host, time.Since(cmp.Or(kept.Looked, kept.Memory.Installed)) > silentHost
	if found.Patch != nil {
		_, err = c.install(*found.Patch)
		stuck, worrying = found.Patch.Version, true
	} else if found.Ask != nil && found.Ask.Version != kept.Offered {
		c.remember(func(s *state.State) { s.Updates.Offered = found.Ask.Version })
		c.post(c.updateCard(found))
	}
	if err == nil || c.ctx.Err() != nil {
		return nil
	}
	c.recordOwn(string(wire.Update), stuck, err)
	if worrying && stuck != kept.Stuck {
		c.remember(func(s *state.State) { s.Updates.Stuck = stuck })
		c.tell("Aromba cannot update itself, and goes on as %s: %v. It keeps trying.", c.release.Version(), err)
	}
	return nil
}
