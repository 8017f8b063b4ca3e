package warden

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/warden/gate"
	"aromba/warden/ladder"
)

func (c *call) allowAddress(ask wire.Address) (none wire.None, err error) {
	if ask.Purpose != wire.ForModel && ask.Purpose != wire.ForSecondModel && ask.Purpose != wire.ForModelTest && !isCalendars(ask.Purpose) {
		return none, wire.Errorf(wire.Invalid, "%.40q is not something that the Worker needs the network for", ask.Purpose)
	}
	var host gate.Host
	if ask.URL != "" {
		if host, err = gate.HostOf(c.ctx, ask.URL); err != nil {
			return none, err
		}
	}
	c.line.Subject = ask.Purpose + " " + host.Address
	c.change = func() error { return c.listHost(ask.Purpose, host) }
	return none, nil
}

// listHost changes network.toml. Its caller holds w.changing.
func (w *Warden) listHost(purpose string, host gate.Host) (err error) {
	next := *w.current.Load()
	if next.hosts, err = next.hosts.With(w.home.NetworkFile(), purpose, host); err == nil {
		next.edition = editions.Add(1)
		w.current.Store(&next)
	}
	return err
}

func (c *call) dial(ask wire.HostPort) (none wire.None, err error) {
	c.line.Subject, c.line.Routine = ask.Address, c.isPolled(ask.Address)
	remote, err := c.connect(ask.Address)
	if err == nil {
		c.pipeWhile(c.calm, remote)
	}
	return none, err
}

func (c *call) dialRelay(wire.None) (none wire.None, err error) {
	// Taken together, so that the pipe ends with its own pairing, and not with the one before.
	c.changing.Lock()
	chat, now := c.chat.Load(), c.current.Load()
	c.changing.Unlock()
	if !now.state.Pairing.Exists() {
		return none, wire.Errorf(wire.Refused, "this server is not paired; \"aromba pair\" says how")
	}
	c.line.Subject = now.relayHost().Address
	remote, err := c.relayAt(now.state.Pairing.URL, "", now.relayHost).Dial(c.ctx)
	if err == nil {
		c.pipeWhile(chat.ctx, remote)
	}
	return none, err
}

func (c *call) pipeWhile(ctx context.Context, remote net.Conn) {
	c.pipe = func(conn wire.Conn) {
		defer context.AfterFunc(ctx, func() { remote.Close() })()
		gate.Pipe(conn.UnixConn, remote)
	}
}

// connect dials a listed host, or one that is open for an asset's download.
func (c *call) connect(endpoint string) (net.Conn, error) {
	address := &url.URL{Scheme: "https", Host: endpoint}
	if pass := c.downloading.Load(); pass != nil && pass.Admit(address) == nil {
		return pass.Dial(c.ctx, address, false)
	}
	conn, err := c.reachable().Dial(c.ctx, endpoint)
	if !errors.Is(err, wire.Denied) {
		return conn, err
	}
	// An honest Worker may have looked just before the owner took the host off the list.
	if told, wasOpen := c.onceOpen.Load(strings.ToLower(endpoint)); wasOpen && time.Since(told.(time.Time)) < time.Minute {
		return nil, wire.Errorf(wire.Refused, "%.100q is no longer among the hosts that the Worker may reach", endpoint)
	}
	return nil, ladder.Offence{Trigger: ladder.UnlistedHost, Err: err}
}

// openHosts lets the Worker look before it dials, since a dial in vain cuts it off.
func (c *call) openHosts(wire.None) ([]string, error) {
	endpoints := []string{}
	for _, host := range c.reachable() {
		endpoints = append(endpoints, host.Address)
	}
	if pass := c.downloading.Load(); pass != nil {
		endpoints = append(endpoints, pass.Hosts...)
	}
	for _, endpoint := range endpoints {
		c.onceOpen.Store(endpoint, time.Now())
	}
	slices.Sort(endpoints)
	return slices.Compact(endpoints), nil
}

// reachable is network.toml, without the calendars' hosts while their skill is off.
func (c *call) reachable() gate.List {
	hosts := maps.Clone(c.hosts)
	maps.DeleteFunc(hosts, func(purpose string, _ gate.Host) bool {
		if !strings.HasPrefix(purpose, wire.ForCalendar) {
			return false
		}
		_, isOff := c.grantOf(wire.CalendarSkill)
		return isOff != nil
	})
	return hosts
}

func isCalendars(purpose string) bool {
	name, ok := strings.CutPrefix(purpose, wire.ForCalendar)
	return ok && (name == "" || wire.CheckCalendarName(name) == nil)
}
