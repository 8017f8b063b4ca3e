package warden

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/warden/gate"
)

const maxDocs = 30

func (c *call) docs(wire.None) ([]string, error) {
	endpoints := []string{}
	for purpose, host := range c.hosts {
		if strings.HasPrefix(purpose, gate.ForDocs) {
			endpoints = append(endpoints, host.Address)
		}
	}
	slices.Sort(endpoints)
	return endpoints, nil
}

func (c *call) setDocs(ask wire.DocsChange) ([]string, error) {
	listed, _ := c.docs(wire.None{})
	changes := map[string]gate.Host{}
	for i, domain := range slices.Concat(ask.Remove, ask.Add) {
		host, err := c.docsHost(domain)
		if err != nil {
			return nil, err
		}
		at := slices.Index(listed, host.Address)
		switch removes := i < len(ask.Remove); {
		case removes && at < 0:
			return nil, wire.Errorf(wire.Missing, "%.100q is not on the list; \"aromba web\" shows it", domain)
		case removes:
			listed, changes[host.Address] = slices.Delete(listed, at, at+1), gate.Host{}
		case at < 0:
			listed, changes[host.Address] = append(listed, host.Address), host
		}
		if len(listed) > maxDocs {
			return nil, wire.Errorf(wire.Limit, "the list holds at most %d domains; remove some", maxDocs)
		}
	}
	slices.Sort(listed)
	c.line.Subject = strings.Join(listed, " ")
	c.change = func() error {
		for endpoint, host := range changes {
			if err := c.listHost(gate.ForDocs+endpoint, host); err != nil {
				return err
			}
		}
		return nil
	}
	return listed, nil
}

func (c *call) docsHost(domain string) (gate.Host, error) {
	name := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(domain)), "https://"), "/")
	if parsed, err := url.Parse("https://" + name); err != nil || parsed.Host != name || name == "" || len(name) > 260 || strings.ContainsAny(name, "*,") {
		return gate.Host{}, wire.Errorf(wire.Invalid, "%.100q is not one whole domain that serves HTTPS; write it like nginx.org", domain)
	}
	return gate.HostOf(c.ctx, "https://"+name)
}

// ownAddresses leaves out what a skill's author chose: its hosts, and its settings' defaults.
func (c *call) ownAddresses(none wire.None) ([]string, error) {
	own, _ := c.docs(none)
	for _, saved := range c.state.Skills {
		own = append(own, slices.Concat(slices.Collect(maps.Values(saved.Settings))...)...)
	}
	return append(own, c.served().Origins()...), nil
}
