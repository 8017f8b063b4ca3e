package warden

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"aromba/internal/versions"
	"aromba/warden/chore"
	"aromba/warden/state"
)

// trialLasts is how long a new release must run in one piece. Only tests change it.
var trialLasts = time.Hour

// fallsPerFailure is over the number at which a skill that brings the Worker down is turned off,
// so that no skill can have a release rolled back.
const fallsPerFailure = 3

func (w *Warden) onTrial() bool {
	return w.home.Holds(w.release) && versions.Verdicts(w.home)[w.release.Version()].Pending()
}

// countFall hears why the Worker or the relay has gone down. systemd sees only the Warden fail, so on
// trial the Warden fails for them.
func (w *Warden) countFall(fault error) {
	if errors.Is(fault, errStopped) || !w.onTrial() || w.updates.falls.Add(1) < fallsPerFailure {
		return
	}
	w.working.Go(func() {
		if w.lull.await(w.life) == nil {
			w.endFor(fmt.Errorf("%s is new here, and its Worker or relay keeps going down: %w", w.release.Version(), fault))
		}
	})
}

// keepTrial passes a release that has lasted, once its Worker answers.
func (w *Warden) keepTrial(ctx context.Context) {
	for pause := trialLasts; w.onTrial() && sleep(ctx, pause); pause = lookEvery {
		if w.workerAnswers(ctx) && !w.lull.wanted() {
			versions.Pass(w.home, w.release.Version())
		}
	}
}

// tellOfVersion says, once, what has changed since the last start.
func (c *call) tellOfVersion() {
	if !c.home.Holds(c.release) {
		return
	}
	running, told, verdicts := c.release.Version(), c.state.Updates, versions.Verdicts(c.home)
	rolledBack := slices.DeleteFunc(versions.RolledBack(c.home), func(version string) bool { return version == running })
	var text chore.Text
	for _, version := range rolledBack {
		if slices.Contains(told.RolledBack, version) {
			continue
		}
		c.recordOwn("version", fmt.Sprintf("%s: %s is rolled back", running, version), nil)
		if verdicts[version] == versions.Unwanted {
			text.Say("Aromba is back at %s, as you asked. %s will not be installed again.", running, version)
			continue
		}
		text.Say(`Aromba %s failed three times, so %s is back. It will not be tried again; "journalctl -u aromba-warden" says how it failed.`, version, running)
		c.tellPublisher(c.state.Ladder.Step, "rollback", version)
	}
	if text.String() == "" && told.Running != "" && told.Running != running {
		c.recordOwn("version", fmt.Sprintf("%s: updated from %s", running, told.Running), nil)
		text.Say("Aromba has been updated from %s to %s.", told.Running, running)
	}
	if told.Running != running {
		c.sayWhatDiffers(&text)
	}
	if told.Unanswered != nil {
		text.Say("The restart ended these cards unanswered, so ask again for any that you want:\n%s", strings.Join(told.Unanswered, "\n"))
	}
	if text.String() != "" {
		c.post(notice("%s", &text))
	}
	if told.Running != running || !slices.Equal(told.RolledBack, rolledBack) || told.Unanswered != nil {
		c.remember(func(s *state.State) {
			s.Updates.Running, s.Updates.RolledBack, s.Updates.Unanswered = running, rolledBack, nil
		})
	}
	if c.updates.busy.TryLock() {
		defer c.updates.busy.Unlock()
		versions.Tidy(c.home)
	}
}

// sayWhatDiffers tells what another version means for the owner's own decisions.
func (c *call) sayWhatDiffers(text *chore.Text) {
	if u := &c.updates; u.off == nil && u.builtHost != u.Host {
		text.Say(`It names another release host, %s. Aromba keeps to %s until you run "aromba install" at the terminal.`, u.builtHost, u.Host)
	}
	for _, name := range c.shelf.Hidden(c.state.Skills) {
		text.Say(`It comes with a skill named %s, and so is one that you installed. Yours goes on working; "aromba skill remove %[1]s" takes Aromba's instead.`, name)
	}
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(c.state.Chores)) {
		saved := c.state.Chores[name]
		if found, err := c.findChore(name); err == nil {
			if now := found.Standing(saved); saved.On && (!now.On || now.Colour != saved.Colour || now.Lowered != saved.Lowered) {
				changed = append(changed, name)
			}
		}
	}
	if len(changed) > 0 {
		text.Say("These chores have changed, and are now off or ask first: %s. /chores sets them again.", strings.Join(changed, ", "))
	}
}
