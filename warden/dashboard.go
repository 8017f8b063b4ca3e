package warden

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"

	"aromba/cage"
	"aromba/internal/credential"
	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/actions"
	"aromba/warden/hosting"
	"aromba/warden/state"
)

// DashboardCell is all that the dashboard has of the machine. It has no network, only the port that it is handed.
func DashboardCell(home layout.Home, release layout.Release) cage.Cell {
	inside := layout.Installed
	return cage.Cell{Program: release.Dashboard(), Binds: append([]cage.Bind{
		{Source: home.DashboardData(), Target: inside.DashboardData(), Writable: true},
		{Source: home.AppManifests(), Target: inside.AppManifests(), Writable: true},
		{Source: home.WardenForDashboard(), Target: inside.WardenForDashboard()},
	}, publicBinds(layout.LocalTime, layout.TimeZones)...)}
}

// A keptDashboard runs while the owner has it on.
type keptDashboard struct {
	// mutex is held while it is started or stopped. It is taken before changing.
	mutex sync.Mutex
	// stop is set while it is kept, and returns once it has ended.
	stop  func()
	fault atomic.Value
}

func (c *call) showDashboard(wire.None) (wire.Dashboard, error) {
	saved := c.state.Dashboard
	if !saved.On {
		return wire.Dashboard{}, nil
	}
	shown := wire.Dashboard{On: true, Port: saved.Port, Domain: saved.Domain, Tunnel: saved.Tunnel, Private: c.home != layout.Installed}
	if c.hasUnits {
		shown.Port = layout.DashboardPort
	}
	shown.Fault, _ = c.dashboard.fault.Load().(string)
	c.describePublished(&shown)
	return shown, nil
}

// setDashboard leaves a published dashboard where it is, unless it is turned off or given another domain.
func (c *call) setDashboard(ask wire.DashboardWish) (step wire.AppStep, err error) {
	c.dashboard.mutex.Lock()
	defer c.dashboard.mutex.Unlock()
	c.line.Subject = cmp.Or(ask.Domain, "on")
	switch {
	case !ask.On:
		c.line.Subject = "off"
		return wire.AppStep{Done: true}, c.turnDashboardOff()
	case ask.Domain == "":
	case !c.hasUnits:
		return step, wire.Errorf(wire.Refused, "only an install that systemd runs can publish the dashboard; leave --domain out, and reach it by an SSH tunnel")
	default:
		if ask.Domain, err = manifests.CleanDomain(ask.Domain); err != nil {
			return step, wire.Errorf(wire.Invalid, "%v", err)
		}
	}
	before := c.current.Load().state.Dashboard
	// It holds its port before nginx leads there, and answers for a domain only once that is published.
	if err = c.runDashboard(before.Domain); err == nil && ask.Domain != "" {
		if step, err = c.apps.PublishDashboard(c.appJob(), ask.Domain); err == nil {
			err = c.runDashboard(ask.Domain)
		}
	}
	step.Done = true
	if err != nil && !before.On {
		err = errors.Join(err, c.turnDashboardOff())
	}
	return step, err
}

// runDashboard saves that it is on, and starts it anew.
func (c *call) runDashboard(domain string) error {
	if err := c.commit(c.line.Action, c.line.Subject, func(s *state.State) {
		s.Dashboard.On, s.Dashboard.Domain = true, domain
		s.Dashboard.Tunnel = cmp.Or(s.Dashboard.Tunnel, fmt.Sprintf("aromba-%x.localhost", credential.Random(8)))
	}); err != nil {
		return err
	}
	c.stopDashboard()
	return c.startDashboard()
}

// turnDashboardOff keeps the logins.
func (c *call) turnDashboardOff() error {
	c.stopDashboard()
	return errors.Join(c.commit(string(wire.SetDashboard), "off", dashboardOff), closeDashboard(c.life, c.home, c.apps, c.line.Actor))
}

// resumeDashboard is for the Warden's start. A crash or a restore may have left open one that is off.
func (w *Warden) resumeDashboard() {
	w.dashboard.mutex.Lock()
	defer w.dashboard.mutex.Unlock()
	if c := w.ownCall(w.life); c.state.Dashboard.On && w.dashboard.stop == nil {
		c.startDashboard()
	} else if !c.state.Dashboard.On && w.hasUnits && actions.HoldsDashboardPort() {
		w.recordOwn(string(wire.SetDashboard), "off", closeDashboard(w.life, w.home, w.apps, "warden"))
	}
}

func (w *Warden) stopDashboard() {
	if w.dashboard.stop != nil {
		w.dashboard.stop()
		w.dashboard.stop = nil
	}
}

// startDashboard returns how the first start went. Later ones follow whatever came of that.
func (c *call) startDashboard() (err error) {
	w := c.Warden
	child := w.newChild("the dashboard", layout.DashboardUnit, DashboardCell(w.home, w.release), w.users.dashboard)
	if w.hasUnits {
		child.before = actions.HoldDashboardPort
	} else if child.port, err = c.listenForDashboard(); err != nil {
		w.dashboard.fault.Store(err.Error())
		return err
	}
	stop, err := w.keepUntilStopped(func(ctx context.Context, changed func(error)) {
		defer child.port.Close()
		w.keep(ctx, child, func(fault error) {
			w.dashboard.fault.Store("")
			if fault != nil {
				w.recordOwn("dashboard.restart", "", fault)
				fault = fmt.Errorf("the dashboard did not start (%w); the Warden's own output says why", fault)
				w.dashboard.fault.Store(fault.Error())
			}
			changed(fault)
		})
	})
	w.dashboard.stop = stop
	return err
}

// listenForDashboard keeps the port of last time, if that is free.
func (c *call) listenForDashboard() (*os.File, error) {
	last := c.current.Load().state.Dashboard.Port
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: last})
	if err != nil {
		listener, err = net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	}
	if err != nil {
		return nil, fmt.Errorf("the dashboard gets no port: %w", err)
	}
	defer listener.Close()
	if port := listener.Addr().(*net.TCPAddr).Port; port != last {
		if err := c.commit("dashboard.port", listener.Addr().String(), func(s *state.State) { s.Dashboard.Port = port }); err != nil {
			return nil, err
		}
	}
	return listener.File()
}

// closeDashboard lets go of the port only once nginx no longer leads there.
func closeDashboard(ctx context.Context, home layout.Home, host *hosting.Host, by string) error {
	if home != layout.Installed {
		return nil
	} else if _, err := host.PublishDashboard(hosting.Job{Context: ctx, By: by, AtTerminal: true, Progress: func(string) {}}, ""); err != nil {
		return err
	}
	return actions.ReleaseDashboardPort()
}

func dashboardOff(s *state.State) { s.Dashboard.On, s.Dashboard.Domain = false, "" }

// describePublished adds what the dashboard knows nginx by.
func (c *call) describePublished(shown *wire.Dashboard) {
	if shown.Domain == "" {
		return
	} else if shown.Nginx = c.apps.DashboardProof(); shown.Nginx == "" && shown.Fault == "" {
		shown.Fault = "the dashboard's site is gone from nginx; turn it on again with its domain"
	}
}
