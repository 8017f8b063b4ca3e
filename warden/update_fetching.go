package warden

import (
	"context"
	"errors"
	"io"
	"time"

	"aromba/internal/release"
	"aromba/internal/versions"
	"aromba/internal/wire"
	"aromba/warden/state"
)

// look returns the releases that this server may take.
func (c *call) look(eager bool) (release.Choice, error) {
	manifest, rollout, err := c.readHost()
	server := release.Server{Version: c.release.Version(), Install: c.state.Updates.Memory.Install, RolledBack: versions.RolledBack(c.home), Eager: eager}
	return server.Choose(manifest, rollout, time.Now()), err
}

// readHost returns nothing unless all of it is sound.
func (c *call) readHost() (release.Manifest, release.Rollout, error) {
	c.progress("looking for a new version")
	texts := map[string][]byte{}
	for _, name := range []string{release.ManifestFile, release.SignatureFile, release.RolloutFile} {
		err := c.fetchFromHost(name, release.MaxText, func(file io.Reader) (err error) {
			texts[name], err = io.ReadAll(io.LimitReader(file, release.MaxText+1))
			return err
		})
		if err != nil && !(name == release.RolloutFile && errors.Is(err, wire.Missing)) {
			return release.Manifest{}, nil, err
		}
	}
	var manifest release.Manifest
	rollout, err := release.ParseRollout(texts[release.RolloutFile])
	if err == nil {
		c.remember(func(s *state.State) {
			manifest, err = c.updates.ReadManifest(&s.Updates.Memory, texts[release.ManifestFile], texts[release.SignatureFile], time.Now())
			if err == nil {
				s.Updates.Looked = time.Now()
				if s.Updates.Stuck == c.updates.Host {
					s.Updates.Stuck = ""
				}
			}
		})
	}
	return manifest, rollout, err
}

// A file gets fetchTime, and a second more for each slowestFetch bytes that it may have. Only tests change the first.
var fetchTime = time.Minute

const slowestFetch = 32 << 10

// fetchFromHost has the Worker fetch a file of up to size bytes, which read must not trust.
func (c *call) fetchFromHost(name string, size int64, read func(io.Reader) error) error {
	limit := fetchTime + time.Duration(size/slowestFetch)*time.Second
	ctx, stop := context.WithTimeoutCause(c.ctx, limit, wire.Errorf(wire.Limit, "%s did not arrive within %s; try again later", name, limit))
	defer stop()
	c.updates.fetches.Add(1)
	defer c.updates.fetches.Add(-1)
	file, err := c.transfer(ctx, name, size, wire.Location{URL: c.updates.URL(name), Hosts: []string{c.hosts[forReleases].Address}, Release: true})
	if err == nil {
		defer file.Close()
		err = read(file)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// dialReleases works at every step, so that the terminal can update a server that has been frozen.
func (c *call) dialReleases(wire.None) (none wire.None, err error) {
	host := c.hosts[forReleases]
	c.line.Subject = host.Address
	if c.updates.fetches.Load() == 0 {
		return none, wire.Errorf(wire.Refused, "the release host is open only while the Warden fetches from it")
	}
	remote, err := host.Dial(c.ctx, nil)
	if err == nil {
		c.pipeWhile(c.calm, remote)
	}
	return none, err
}
