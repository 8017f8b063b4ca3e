package warden

import (
	"cmp"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/gate"
	"aromba/warden/state"
)

func (c *call) allowProduct(ask wire.Product) (none wire.None, err error) {
	if err := manifests.CheckName(ask.Name); err != nil {
		return none, wire.Errorf(wire.Invalid, "%v", err)
	}
	if ask.URL == "" {
		c.line.Subject = ask.Name + " removed"
		c.change = func() error {
			c.withdrawPages(ask.Name)
			err := c.save(func(s *state.State) {
				s.Occasions = slices.DeleteFunc(s.Occasions, func(o wire.Occasion) bool { return o.Product == ask.Name })
			})
			return cmp.Or(err, c.listHost(wire.ForProduct+ask.Name, gate.Host{}))
		}
		return none, nil
	}
	address, err := wire.OnLoopback(ask.URL)
	if err != nil {
		return none, err
	}
	others := 0
	for purpose := range c.hosts {
		if strings.HasPrefix(purpose, wire.ForProduct) && purpose != wire.ForProduct+ask.Name {
			others++
		}
	}
	if others >= wire.MaxProducts {
		return none, wire.Errorf(wire.Limit, `there are %d products already; remove one with "aromba intake remove"`, others)
	}
	c.line.Subject = ask.Name + " " + address.Host
	c.change = func() error {
		return c.listHost(wire.ForProduct+ask.Name, gate.Host{Address: address.Host, Plain: true})
	}
	return none, nil
}

func (s *standing) checkProduct(name string) error {
	if _, listed := s.hosts[wire.ForProduct+name]; !listed {
		return wire.Errorf(wire.Refused, `there is no product %.40q; "aromba intake list" shows them, and "aromba intake add" adds one`, name)
	}
	return nil
}

// isPolled reports whether an address is dialled only for products, which happens all day.
func (s *standing) isPolled(address string) (polled bool) {
	for purpose, host := range s.hosts {
		if host.Address == address && !strings.HasPrefix(purpose, wire.ForProduct) {
			return false
		}
		polled = polled || host.Address == address
	}
	return polled
}

func (c *call) occasions(wire.None) ([]wire.Occasion, error) {
	return append([]wire.Occasion{}, c.state.Occasions...), nil
}

// proposeOccasion is the terminal's alone, so neither a product nor the model can even ask for one.
func (c *call) proposeOccasion(ask wire.Occasion) (wire.Step, error) {
	if err := c.checkProduct(ask.Product); err != nil {
		return wire.Step{}, err
	} else if err := manifests.CheckName(ask.Name); err != nil {
		return wire.Step{}, wire.Errorf(wire.Invalid, "%v", err)
	}
	c.line.Subject = ask.Product + " " + ask.Name
	same := func(o wire.Occasion) bool { return o.Product == ask.Product && o.Name == ask.Name }
	siblings := slices.DeleteFunc(slices.Clone(c.state.Occasions), func(o wire.Occasion) bool { return o.Product != ask.Product || same(o) })
	switch {
	case ask.Words == "" && !slices.ContainsFunc(c.state.Occasions, same):
		return wire.Step{}, wire.Errorf(wire.Missing, `%s has no occasion %s; "aromba intake list" shows them`, ask.Product, ask.Name)
	case ask.Words == "":
		return c.present(notice("%s no longer gets a page unseen for %s.", ask.Product, ask.Name),
			c.commit("occasion.end", c.line.Subject, func(s *state.State) { s.Occasions = slices.DeleteFunc(s.Occasions, same) }))
	case len(siblings) >= wire.MaxOccasions:
		return wire.Step{}, wire.Errorf(wire.Limit, "%s has %d occasions already; end one with --off", ask.Product, len(siblings))
	case len(ask.Words) > wire.MaxAsked || !manifests.IsLine(ask.Words) || c.checkShowable(ask.Words) != nil:
		return wire.Step{}, wire.Errorf(wire.Invalid, "say what page is wanted in one plain line of up to %d bytes, with no secret in it", wire.MaxAsked)
	case strings.ContainsAny(wire.Blanks().ReplaceAllString(ask.Words, ""), "{}"):
		return wire.Step{}, wire.Errorf(wire.Invalid, "a blank for a number is a lower-case name in braces; write it like {amount}")
	}
	var text chore.Text
	text.Say("Let %s get a page before you have seen it, whenever it says %q?", ask.Product, ask.Name)
	text.Quote("The assistant writes each one from these words of yours, and from none of the product's or a user's:", ask.Words)
	if blanks := wire.Blanks().FindAllString(ask.Words, -1); len(blanks) > 0 {
		text.Say("The product gives a number for %s.", strings.Join(blanks, ", "))
	}
	text.Say("Aromba cannot tell whether the occasion has really come. Each page is for one user, and you are shown it as it goes.")
	subject := c.line.Subject
	return c.present(c.askAtTerminal("occasion "+subject, text.String(), choice{Label: "Allow", Act: func(c *call) (wire.Card, error) {
		if err := c.checkProduct(ask.Product); err != nil {
			return wire.Card{}, err
		}
		return notice("%s now gets a page at once for %s. \"aromba intake auto %s --off\" ends that.", ask.Product, ask.Name, subject),
			c.commit("occasion.name", subject, func(s *state.State) { s.Occasions = append(slices.DeleteFunc(s.Occasions, same), ask) })
	}}), nil)
}
