package warden

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"time"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/gate"
	"aromba/warden/integrity"
	"aromba/warden/ladder"
	"aromba/warden/policy"
	"aromba/warden/state"
)

// looksPerCheck makes the check hourly.
const looksPerCheck = 60

// guardData comes before anything is served: it is quick, and what follows relies on these files.
func (w *Warden) guardData() error {
	findings, err := w.editedData()
	w.report(findings)
	if err != nil || w.current.Load().state.Integrity.Policy != "" {
		return err
	}
	// Whoever looks into a new home finds the policy there. On a full disk it is tried again later.
	w.writePolicy()
	return nil
}

// keepIntegrity checks everything now and hourly.
func (w *Warden) keepIntegrity(ctx context.Context) {
	if _, err := w.ownCall(ctx).checkIntegrity(wire.None{}); err != nil && ctx.Err() == nil {
		log.Printf("integrity: %v", err)
	}
	looks := 0
	w.byTheClock(ctx, "integrity", func(c *call) (err error) {
		looks++
		if looks%looksPerCheck == 0 {
			defer w.resting.Reset(restAfter)
			_, err = c.checkIntegrity(wire.None{})
		}
		return err
	})
}

func (c *call) checkIntegrity(wire.None) (wire.Integrity, error) {
	c.checking.Lock()
	defer c.checking.Unlock()
	findings, err := c.findings(c.ctx)
	c.report(findings)
	if unkept := c.keepBaseline(findings); unkept != nil && c.ctx.Err() == nil {
		log.Printf("integrity: %v", unkept) // a full disk must not keep the findings from the owner
	}
	result := wire.Integrity{Findings: append([]wire.Finding{}, findings...), Release: checksRelease(c.home, c.release)}
	if err == nil {
		c.lastCheck.Store(wire.Integrity{Findings: result.Findings, Release: result.Release, Checked: time.Now()})
	}
	return result, err
}

// integrityFailure returns the refusal for as long as anything differs. Its caller may hold w.changing.
func (w *Warden) integrityFailure() error {
	findings, err := w.findings(w.life)
	if len(findings) > 0 {
		return wire.Errorf(wire.Refused, "Aromba's own files are still not as they should be, so it would only stop again.\n%s", inWords(findings))
	} else if err != nil {
		return fmt.Errorf("the integrity check cannot be made (%w); try again", err)
	}
	return nil
}

func inWords(findings []wire.Finding) string {
	if len(findings) > 1 {
		return fmt.Sprintf("%s\nThere is more, which \"aromba integrity\" shows.", findings[0])
	}
	return findings[0].String()
}

// report trips the ladder once for each finding, however often it is found.
func (w *Warden) report(findings []wire.Finding) {
	saved := w.current.Load().state
	if saved.Ladder.Step >= wire.Cut {
		findings = slices.DeleteFunc(slices.Clone(findings), func(finding wire.Finding) bool { return slices.Contains(saved.Integrity.Told, finding.Path) })
	}
	if len(findings) == 0 {
		return
	}
	for _, finding := range findings {
		w.recordOwn(string(wire.CheckIntegrity), finding.Path, errors.New(finding.Differs))
	}
	w.trip(ladder.Integrity, inWords(findings))
	w.remember(func(s *state.State) {
		for _, finding := range findings {
			s.Integrity.Told = append(s.Integrity.Told, finding.Path)
		}
	})
}

// keepBaseline takes what a new home lacks of it, renews policy.toml for a new version, and forgets
// the findings that have ended. Its caller holds c.checking.
func (c *call) keepBaseline(findings []wire.Finding) (err error) {
	before := c.current.Load().state.Integrity
	after := before
	after.Told = slices.DeleteFunc(slices.Clone(before.Told), func(path string) bool {
		return !slices.ContainsFunc(findings, func(finding wire.Finding) bool { return finding.Path == path })
	})
	// The file comes first: until its hash is saved, it passes as this version's rendering.
	if rendered := integrity.Sum([]byte(policy.Render())); after.Policy != rendered && !slices.Contains(after.Told, c.home.PolicyFile()) {
		if after.Policy, err = rendered, c.writePolicy(); err != nil {
			return err
		}
	}
	var first integrity.Hashes
	if before.Releases == nil {
		first, err = baselineOf(c.ctx, c.home, c.release)
	}
	if err == nil && (after.Policy != before.Policy || len(after.Told) != len(before.Told) || first != nil) {
		c.changing.Lock()
		defer c.changing.Unlock()
		err = c.save(func(s *state.State) {
			s.Integrity.Policy, s.Integrity.Told = after.Policy, after.Told
			keepHashes(s, c.home, c.release, first)
		})
	}
	if err != nil {
		return err
	}
	return errors.Join(integrity.Complete(c.home.WardenState()), integrity.Complete(c.home.NetworkFile()))
}

func (w *Warden) writePolicy() error {
	rendered := policy.Render()
	if content, _ := os.ReadFile(w.home.PolicyFile()); string(content) == rendered {
		return nil
	}
	return layout.Save(w.home.PolicyFile(), []byte(rendered), 0o644)
}

func (c *call) repairIntegrity(none wire.None) (wire.Integrity, error) {
	if err := c.settleEdits(false); err != nil {
		return wire.Integrity{}, err
	}
	return c.checkIntegrity(none)
}

func (c *call) acceptIntegrity(none wire.None) (wire.Integrity, error) {
	if err := c.settleEdits(true); err != nil {
		return wire.Integrity{}, err
	}
	return c.checkIntegrity(none)
}

// settleEdits writes each of the Warden's files again, from what it is running on or, to accept, from what was found.
func (c *call) settleEdits(accept bool) error {
	c.checking.Lock()
	defer c.checking.Unlock()
	c.changing.Lock()
	defer c.changing.Unlock()
	now := c.current.Load()
	next, hosts, release := now.state, now.hosts, integrity.Hashes(nil)
	if accept {
		var stateError, hostsError, releaseError error
		next, stateError = asFound(c.home.WardenState(), next, state.Load)
		hosts, hostsError = asFound(c.home.NetworkFile(), hosts, gate.Load)
		if !c.isPublished() {
			release, releaseError = baselineOf(c.ctx, c.home, c.release)
		}
		if err := errors.Join(stateError, hostsError, releaseError); err != nil {
			return err
		}
	}
	if err := c.announce(c.line); err != nil {
		return err
	}
	err := c.save(func(s *state.State) {
		// These have ways of their own to change, and no edit is one of them.
		own := *s
		*s = *next
		s.Ladder, s.Pairing, s.Decoys, s.Integrity = own.Ladder, own.Pairing, own.Decoys, own.Integrity
		s.Runs, s.Updates = max(s.Runs, own.Runs), own.Updates
		keepHashes(s, c.home, c.release, release)
	})
	// No purpose has an empty name, but listing one writes the file even if the lists are empty.
	for _, purpose := range slices.Concat([]string{""}, slices.Collect(maps.Keys(now.hosts)), slices.Collect(maps.Keys(hosts))) {
		if err == nil {
			err = c.listHost(purpose, hosts[purpose])
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(c.writePolicy(), integrity.Dismiss(c.home.WardenState()), integrity.Dismiss(c.home.NetworkFile()))
}

// asFound returns the content of a sealed file's edit, or the usual one if it has none.
func asFound[Content any](path string, usual Content, load func(string) (Content, error)) (Content, error) {
	edit, err := integrity.Check(path)
	switch {
	case err != nil || edit == nil:
		return usual, err
	case edit.Removed || edit.Damaged:
		return usual, wire.Errorf(wire.Refused, "nothing usable was found in %s, so nothing is accepted; run \"aromba integrity repair\"", path)
	}
	return load(edit.Kept)
}

// baselineOf returns what a release is compared with from now on.
func baselineOf(ctx context.Context, home layout.Home, release layout.Release) (integrity.Hashes, error) {
	if !checksRelease(home, release) {
		return nil, nil
	}
	return integrity.OfRelease(ctx, release)
}

// keepHashes makes hashes, if there are any, a release's baseline. It forgets those of releases that are gone.
func keepHashes(s *state.State, home layout.Home, release layout.Release, hashes integrity.Hashes) {
	if hashes == nil {
		return
	}
	kept := map[string]integrity.Hashes{release.Version(): hashes}
	for version, other := range s.Integrity.Releases {
		if _, gone := os.Stat(string(home.Release(version))); gone == nil && kept[version] == nil {
			kept[version] = other
		}
	}
	s.Integrity.Releases = kept
}
