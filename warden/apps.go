package warden

import (
	"encoding/hex"
	"fmt"
	"strings"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/hosting"
)

// openApps must come before the first standing, whose redactor knows their secrets.
func (w *Warden) openApps() (err error) {
	if w.apps, err = hosting.Open(w.home); err != nil {
		return err
	}
	w.apps.SecretsChanged = func() {
		w.changing.Lock()
		defer w.changing.Unlock()
		now := *w.current.Load()
		now.appSecrets = w.apps.Hidden()
		w.current.Store(now.with(now.state))
	}
	return nil
}

// recoverApps must come before any request. It returns the work, which may take a while.
func (w *Warden) recoverApps() func() {
	return w.apps.Recover(w.life, func(app string, err error) {
		w.recordOwn("app.recover", app, err)
		if err != nil {
			w.tell("A change of the app %s was cut short, and could not be put right: %s", app, hosting.Cause(err))
		}
	})
}

func (c *call) appJob() hosting.Job {
	return hosting.Job{Context: c.ctx, By: c.line.Actor, AtTerminal: c.from == root, Progress: c.progress}
}

// changeApp journals a change before it is made, and then how it ended.
func (c *call) changeApp(change func(hosting.Job) (wire.AppStep, error), subject ...string) (wire.AppStep, error) {
	c.line.Subject = strings.TrimSpace(strings.Join(subject, " "))
	done, err := c.lull.begin()
	if err != nil {
		return wire.AppStep{}, err
	}
	defer done()
	if err := c.announceStep(c.line.Action+".begin", c.line.Subject); err != nil {
		return wire.AppStep{}, err
	}
	step, err := change(c.appJob())
	if app, _ := c.apps.Find(subject[0]); err == nil && app.Version != 0 { // a secret can come before its app
		err = c.watchApps()
	}
	c.standing, c.announced = c.current.Load(), false
	if err != nil {
		// An app's log is no part of the journal.
		c.line.Reason = hosting.Cause(err)
	}
	return step, err
}

// onApp is the handler of a command that takes only an app's name.
func onApp(command func(*hosting.Host, hosting.Job, string) (wire.AppStep, error)) func(*call, wire.AppName) (wire.AppStep, error) {
	return func(c *call, ask wire.AppName) (wire.AppStep, error) {
		return c.changeApp(func(job hosting.Job) (wire.AppStep, error) { return command(c.apps, job, ask.Name) }, ask.Name)
	}
}

var (
	rollBackApp = onApp((*hosting.Host).RollBack)
	startApp    = onApp((*hosting.Host).Start)
	stopApp     = onApp((*hosting.Host).Stop)
	restartApp  = onApp((*hosting.Host).Restart)
	certifyApp  = onApp((*hosting.Host).Certify)
	removeApp   = onApp((*hosting.Host).Remove)
)

func (c *call) applyApp(ask wire.AppChange) (wire.AppStep, error) {
	return c.changeApp(func(job hosting.Job) (wire.AppStep, error) { return c.apps.Apply(job, ask) }, ask.Name)
}

func (c *call) deployApp(ask wire.AppChange) (wire.AppStep, error) {
	return c.changeApp(func(job hosting.Job) (wire.AppStep, error) { return c.apps.Deploy(job, ask) }, ask.Name, ask.Ref)
}

func (c *call) setAppSecret(ask wire.AppSecretWish) (wire.AppStep, error) {
	return c.changeApp(func(job hosting.Job) (wire.AppStep, error) { return c.apps.SetSecret(job, ask) }, ask.Name)
}

func (c *call) listApps(wire.None) ([]wire.App, error) { return c.apps.List(), nil }

func (c *call) findApp(ask wire.AppName) (wire.App, error) { return c.apps.Find(ask.Name) }

func (c *call) showApp(ask wire.AppName) (wire.AppDetail, error) { return c.apps.Show(c.ctx, ask.Name) }

func (c *call) appLogs(ask wire.AppLogWish) (wire.AppLog, error) { return c.apps.Logs(c.ctx, ask) }

func (c *call) planApp(ask wire.AppName) (wire.AppPlan, error) {
	c.line.Subject = ask.Name
	return c.apps.Plan(c.appJob(), ask.Name)
}

// saveApp puts the one change that the dashboard makes by itself into the journal, which it cannot rewrite.
func (c *call) saveApp(ask wire.AppChange) (wire.None, error) {
	digest, err := hex.DecodeString(ask.Digest)
	if err != nil || manifests.CheckAppName(ask.Name) != nil {
		return wire.None{}, wire.Errorf(wire.Invalid, "a save is told by an app's name, and its manifest's digest in hex")
	}
	c.line.Subject = fmt.Sprintf("%s %.6x", ask.Name, digest)
	return wire.None{}, nil
}

var undoAdoption = onApp((*hosting.Host).UndoAdoption)

func (c *call) planAdoption(wish wire.AdoptionWish) (wire.AdoptionPlan, error) {
	c.line.Subject = wish.Name
	return c.apps.PlanAdoption(c.appJob(), wish)
}

func (c *call) adoptApp(wish wire.AdoptionWish) (wire.AppStep, error) {
	return c.changeApp(func(job hosting.Job) (wire.AppStep, error) { return c.apps.Adopt(job, wish) }, wish.Name)
}
