package warden

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"aromba/internal/link"
	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/gate"
	"aromba/warden/state"
)

const (
	// A pairing is open for as long as the relay says, within these bounds, since the two clocks may differ.
	shortestPairing, longestPairing = time.Minute, time.Hour
	// leaveTime is how long a relay gets to hear that the server has left it.
	leaveTime = link.TidyTime + 2*time.Second
)

func relayURL(remote string) string { return cmp.Or(remote, link.LocalURL) }

// relayAt returns a relay: the one at a host, or with no URL the one on this machine.
func (w *Warden) relayAt(url, token string, host func() gate.Host) link.Relay {
	return link.Relay{URL: relayURL(url), Token: token, Dial: func(ctx context.Context) (net.Conn, error) {
		if url != "" {
			return host().Dial(ctx, nil)
		}
		conn, err := wire.Connect(w.home.RelayForLinks())
		if err != nil {
			return nil, err
		}
		return conn.UnixConn, nil
	}}
}

// relayHost is where the relay of the pairing is.
func (s *standing) relayHost() gate.Host { return s.hosts[gate.ForRelay] }

// pair changes nothing until the new relay has given the server a place.
func (c *call) pair(ask wire.Joining) (none wire.Invitation, err error) {
	var host gate.Host
	c.line.Subject = "local"
	if ask.URL != "" {
		if host, err = gate.HostOf(c.ctx, ask.URL); err != nil {
			c.line.Subject = ""
			return none, err
		}
		c.line.Subject = host.Address
		host.Known, _ = host.LookUp(c.ctx, nil)
	}
	enrolled, err := c.relayAt(ask.URL, ask.JoinKey, func() gate.Host { return host }).Enrol(c.ctx, ask.Name)
	switch {
	case errors.Is(err, link.ErrUnknown):
		return none, wire.Errorf(wire.Refused, "the relay does not take that join key; ask whoever runs it for the right one")
	case err != nil:
		return none, fmt.Errorf("the relay gave this server no place (%w); check its address, and that it is up", err)
	case min(len(enrolled.WardenToken), len(enrolled.WorkerToken)) < 16 || enrolled.Code == "":
		return none, errors.New("what answers at that address is no relay; check the address")
	}
	until := time.Now().Add(min(max(time.Until(enrolled.Expires), shortestPairing), longestPairing))
	_, err = c.replacePairing(state.Pairing{URL: ask.URL, Bot: enrolled.Bot, WardenToken: enrolled.WardenToken, WorkerToken: enrolled.WorkerToken, Until: until}, host)
	return wire.Invitation{Bot: enrolled.Bot, Code: enrolled.Code, Expires: until}, err
}

func (c *call) unpair(wire.None) (wire.Parting, error) {
	return c.replacePairing(state.Pairing{}, gate.Host{})
}

// replacePairing ends the old pairing whether or not its relay can be told.
func (c *call) replacePairing(next state.Pairing, host gate.Host) (parting wire.Parting, err error) {
	c.pairing.Lock()
	defer c.pairing.Unlock()
	before, err := c.savePairing(next, host)
	if err != nil {
		return parting, err
	}
	if old := before.state.Pairing; old.Exists() {
		ctx, stop := context.WithTimeout(c.life, leaveTime)
		defer stop()
		if err := c.relayAt(old.URL, old.WardenToken, before.relayHost).Leave(ctx); err != nil && !errors.Is(err, link.ErrUnknown) {
			parting.Untold = err.Error()
		}
	}
	return parting, c.settleRelay(0)
}

func (c *call) savePairing(next state.Pairing, host gate.Host) (before *standing, err error) {
	c.changing.Lock()
	defer c.changing.Unlock()
	before = c.current.Load()
	if err := c.announce(c.line); err != nil {
		return nil, err
	}
	if err := c.listHost(gate.ForRelay, host); err != nil {
		return nil, err
	}
	if err := c.save(func(s *state.State) { s.Pairing = next }); err != nil {
		return nil, errors.Join(err, c.listHost(gate.ForRelay, before.relayHost()))
	}
	// A card that names an approver must not outlast the chat that it was asked in.
	c.desk.Withdraw("the pairing has ended")
	c.openChat()
	if next.Exists() {
		c.catchUp()
	}
	return before, nil
}

// catchUp tells a new chat what it has missed that still holds: what scans have protected, and a step.
func (c *call) catchUp() {
	var fenced []string
	for _, path := range c.state.Fences {
		if why := c.state.Fenced[path].Why; why != "" {
			fenced = append(fenced, fmt.Sprintf("%s (%s)", path, why))
		}
	}
	var text chore.Text
	text.List("The scan of this server has fenced these, so that nothing in Aromba reads or changes them; /fence lists all:", fenced)
	if c.state.Prod.On {
		text.Say("%s", c.prod())
	}
	if c.state.Ladder.Step > wire.Calm {
		text.Say("%s.", c.state.Ladder.Step.Holds())
	}
	if text.String() != "" {
		c.chat.Load().Show(notice("%s", c.redactText([]byte(text.String()))), nil)
	}
}

// hearOwner takes the relay's word for the owner once, and only while the terminal's pairing is open.
func (w *Warden) hearOwner(token string, chat link.Chat) error {
	w.changing.Lock()
	defer w.changing.Unlock()
	c, now, owner := &call{Warden: w}, w.current.Load().state.Pairing, wire.Person(chat.Owner)
	keep := func(s *state.State) {
		s.Pairing.Until, s.Pairing.Owner, s.Pairing.Group, s.Pairing.Server = time.Time{}, owner, chat.Group, chat.Server
	}
	switch {
	case now.WardenToken != token || owner.ID == 0:
	case now.Owner.ID == 0 && time.Now().Before(now.Until):
		if err := c.announce(wire.JournalLine{Actor: actorOf(owner), Action: "pair.owner"}); err != nil {
			return err
		}
		return c.save(keep)
	case now.Owner.ID != owner.ID:
		return wire.Errorf(wire.Refused, "the relay names %s as the owner, but no pairing was open; pair again at the terminal", owner)
	case now.Group != chat.Group || now.Server != chat.Server:
		c.save(keep) // only names, which a full disk may lose
	}
	return nil
}

// noteAddresses saves where the relay's name leads, while that is known to be the relay.
func (w *Warden) noteAddresses(ctx context.Context) {
	host := w.current.Load().relayHost()
	known, err := host.LookUp(ctx, nil)
	w.changing.Lock()
	defer w.changing.Unlock()
	if err == nil && ctx.Err() == nil && !slices.Equal(known, host.Known) {
		host.Known = known
		w.listHost(gate.ForRelay, host)
	}
}

func (c *call) describePairing() wire.Pairing {
	saved := c.state.Pairing
	pairing := wire.Pairing{Relay: saved.URL, Bot: saved.Bot, Until: saved.Until, Group: saved.Group, Server: saved.Server,
		Approvers: len(saved.Approvers), Trouble: c.chat.Load().Trouble()}
	if saved.Owner.ID != 0 {
		pairing.Owner = saved.Owner.String()
	}
	return pairing
}
