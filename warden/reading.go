package warden

import (
	"bytes"
	"strings"

	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/files"
	"aromba/warden/mounts"
	"aromba/warden/policy"
	"aromba/warden/programs"
	"aromba/warden/tally"
)

// The requests by which a skill learns about the machine. A filter's words may come from the
// owner's question, so they are never journaled.

func (c *call) run(ask wire.RunArguments) (exit wire.Exit, err error) {
	c.line.Subject = strings.Join(ask.Command, " ")
	verdict := c.policy.CheckArgs(ask.Command)
	if verdict.Decision != policy.Allow {
		return exit, refusalOf(verdict)
	}
	command := verdict.Command
	if err := c.grant.Runs(command.Name); err != nil {
		return exit, err
	}
	sieve, err := c.sieve(ask.Filter)
	if err != nil {
		return exit, err
	}
	if command.Programs != nil {
		exit, c.text, err = programs.Run(c.ctx, command, sieve, c.redactor)
		exit.Partial = exit.Partial || sieve.Missed()
		return exit, err
	}
	// cat has its own short list, and du gives only sizes. What ls shows needs the folder granted.
	view := c.viewOf(files.Anywhere)
	if command.List != nil {
		view = c.view()
	}
	output, partial, err := view.Answer(c.ctx, command, c.redactor)
	if err != nil {
		return exit, err
	}
	lines, err := sieve.Stream(c.Warden.life, bytes.NewReader(output))
	c.text, lines.Partial = lines.Text, partial
	return wire.Exit{Excerpt: lines.Excerpt}, err
}

func refusalOf(verdict policy.Verdict) error {
	switch {
	case verdict.Decision == policy.Ask:
		return wire.Errorf(wire.Refused, "a tool runs only commands from the allow list, and this is not one: %s", verdict.Reason)
	case verdict.Standing == policy.Fenced || verdict.Standing == policy.SecretName:
		// A tool can come upon these in all innocence.
		return wire.Errorf(wire.Refused, "%s", verdict.Reason)
	}
	return wire.Errorf(wire.Denied, "%s", verdict.Reason)
}

func (c *call) read(ask wire.ReadArguments) (wire.Excerpt, error) {
	c.line.Subject = ask.Path
	sieve, err := c.sieve(ask.Filter)
	if err != nil {
		return wire.Excerpt{}, err
	}
	lines, err := c.view().Read(c.ctx, ask.Path, sieve)
	c.text, lines.Partial = lines.Text, lines.Partial || sieve.Missed()
	return lines.Excerpt, err
}

func (c *call) search(ask wire.SearchArguments) (wire.Found, error) {
	c.line.Subject = ask.Path
	sieve, err := c.sieve(wire.Filter{Contains: ask.Contains, Pattern: ask.Pattern})
	if err != nil {
		return wire.Found{}, err
	}
	found, err := c.view().Search(c.ctx, ask.Path, ask.Most, sieve)
	found.Partial = found.Partial || sieve.Missed()
	return found, err
}

func (c *call) scan(ask wire.ScanArguments) (wire.Tally, error) {
	c.line.Subject = ask.Path
	sieve, err := c.sieve(ask.Filter)
	if err != nil {
		return wire.Tally{}, err
	}
	return tally.Count(c.ctx, c.view(), ask, sieve, c.journal.KeyFor("scan"))
}

func (c *call) list(ask wire.Path) (wire.Listing, error) {
	c.line.Subject = ask.Path
	return c.view().List(ask.Path)
}

func (c *call) stat(ask wire.Path) (wire.Entry, error) {
	c.line.Subject = ask.Path
	return c.view().Stat(ask.Path)
}

func (c *call) measure(ask wire.MeasureArguments) (wire.Tree, error) {
	c.line.Subject = ask.Path
	view := c.view()
	if c.grant.Runs("du") == nil {
		view.Grant = files.Anywhere
	}
	return view.Measure(c.ctx, ask)
}

func (c *call) sieve(filter wire.Filter) (*excerpt.Sieve, error) {
	sieve, err := excerpt.NewSieve(filter, c.redactor)
	if err == nil {
		sieve.Hidden = c.hidden
	}
	return sieve, err
}

func (c *call) view() files.View { return c.viewOf(c.grant.Reads) }

func (s *standing) viewOf(grant func(string) error) files.View {
	return files.View{Policy: s.policy, Trail: s.trail.Look(), Grant: grant, Decoys: s.state.Decoys.Files}
}

// gauge is one for the whole process, since that is what a thread stuck on a mount costs.
var gauge mounts.Gauge

// listDisks tells no more than df would, and so goes by the same permission.
func (c *call) listDisks(wire.None) (wire.Disks, error) {
	if err := c.grant.Runs("df"); err != nil {
		return wire.Disks{}, err
	}
	return gauge.Disks(c.ctx)
}

func (c *call) listOpen(ask wire.OpenArguments) (wire.OpenFiles, error) {
	c.line.Subject = ask.Path
	if err := c.grant.Has("open_files", c.grant.Manifest.Permissions.OpenFiles); err != nil {
		return wire.OpenFiles{}, err
	}
	return c.viewOf(files.Anywhere).InUse(c.ctx, ask)
}
