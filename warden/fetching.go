package warden

import (
	"errors"
	"maps"
	"net/url"
	"slices"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/fetch"
	"aromba/warden/files"
	"aromba/warden/gate"
	"aromba/warden/sites"
)

func (c *call) fetchURL(ask wire.FetchArguments) (response wire.Response, err error) {
	if err := c.fetches.Allow(c.grant.Name); err != nil {
		return response, err
	}
	fetcher := fetch.Fetcher{Skill: c.grant.Name, Pass: gate.Pass{Hosts: c.grant.Hosts(), Addresses: c.grant.Addresses()},
		Setting: urlSetting(c.grant.Manifest), Redactor: c.redactor, Hidden: c.hidden,
		Visiting: func(address string) {
			if redirected := c.line; redirected.Subject != "" {
				redirected.Reason = "redirected"
				c.record(redirected, nil)
			}
			c.line.Subject = address
		}}
	if c.grant.Manifest.Permissions.LocalSites {
		fetcher.Sites = c.served
	}
	for _, secret := range c.grant.Secrets() {
		fetcher.Secrets = append(fetcher.Secrets, fetch.Secret{Name: secret.Name, Header: secret.Header, Endpoints: secret.Endpoints,
			Value: secret.Value, Bare: c.state.Skills[c.grant.Name].Secrets[secret.Name]})
	}
	response, c.text, err = fetcher.Fetch(c.ctx, ask)
	// Where a host redirects to, or what its name leads to, is not the skill's doing.
	if asked, unread := url.Parse(ask.URL); errors.Is(err, wire.Refused) && unread == nil && fetcher.Pass.Admit(asked) != nil {
		err = c.grant.OffItsHosts(err)
	}
	return response, err
}

func (c *call) listSites(wire.None) (wire.Sites, error) {
	if err := c.grant.Has("local_sites", c.grant.Manifest.Permissions.LocalSites); err != nil {
		return wire.Sites{}, err
	}
	served := c.served()
	return wire.Sites{URLs: served.Origins(), AccessLogs: served.AccessLogs, Partial: served.Partial}, nil
}

var nginx sites.Cache

func (c *call) served() sites.Served {
	return nginx.Served(sites.Configuration, c.viewOf(files.Anywhere))
}

// urlSetting returns the words of "aromba skill set" that would give a skill another address.
func urlSetting(manifest *manifests.Skill) (words string) {
	for _, name := range slices.Sorted(maps.Keys(manifest.Settings)) {
		if setting := manifest.Settings[name]; setting.Kind == manifests.URLSetting && setting.Many {
			return name + " --add"
		} else if setting.Kind == manifests.URLSetting && words == "" {
			words = name
		}
	}
	return words
}

// recordVisits journals the hosts that a chore reached through its proxy, or tried to.
func (c *call) recordVisits(job chore.Job, visits []gate.Visit) {
	for _, visit := range visits {
		outcome := visit.Fault
		if visit.Refused() {
			outcome = wire.Errorf(wire.Refused, "the chore %v", visit.Fault)
		}
		c.record(wire.JournalLine{Actor: "chore:" + job.Name, Action: "connect", Subject: visit.Endpoint}, outcome)
	}
}
