// Package tally counts the lines of a log by key, across its rotated files and from where an
// earlier count ended.
//
// One goroutine reads the redacted lines in order (reading.go), and others find the fields (fields.go)
// in batches of them (batch.go). The batches are added up in order (groups.go), so the result does
// not depend on timing, and each moves the place (place.go).
package tally

import (
	"cmp"
	"context"

	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/files"
)

// A counter is one scan on its way.
type counter struct {
	wire.Tally
	sieve  *excerpt.Sieve
	fields fields
	groups groups
	// reached is the end of the last line that is in the groups.
	reached border
	dated   bool

	filling *batch
	working []*batch
}

// Count answers a scan whose filter is in the sieve. The key seals Next, and opens From.
// When ctx ends, it returns what it has.
func Count(ctx context.Context, view files.View, ask wire.ScanArguments, sieve *excerpt.Sieve, key [32]byte) (wire.Tally, error) {
	c := &counter{sieve: sieve}
	var err error
	if c.fields, err = fieldsOf(ask, sieve.Matcher()); err != nil {
		return wire.Tally{}, err
	}
	if c.groups, err = groupsOf(ask); err != nil {
		return wire.Tally{}, err
	}
	var from place
	if ask.From != "" && ask.From != wire.FromEnd {
		if from, err = unseal(ask.From, key); err != nil {
			return wire.Tally{}, err
		}
	}
	log, err := view.Log(ask.Path)
	if err != nil {
		return wire.Tally{}, err
	}
	defer log.Close()

	start, err := c.begin(ctx, log, ask, from)
	if err == nil {
		c.reached, c.filling = start.border, c.newBatch()
		err = c.readAll(ctx, start)
		if err == nil && ask.Unfinished {
			err = cmp.Or(c.send(ctx, c.reached), c.collect(0))
		}
		c.Next = c.reached.place(sieve).seal(key)
	}
	if err != nil && ctx.Err() == nil {
		return wire.Tally{}, err
	}
	c.Partial = err != nil
	if c.Next == "" {
		c.Next = ask.From
	}
	c.Groups, c.More, c.Rough = c.groups.top()
	c.Missed, c.Undated = c.Missed || sieve.Missed(), !c.dated && c.Lines > 0
	return c.Tally, nil
}

// begin finds where to start, and what is to be read from there.
func (c *counter) begin(ctx context.Context, log files.Log, ask wire.ScanArguments, from place) (start, error) {
	all := log.Volumes
	var begun start
	switch {
	case ask.From == wire.FromEnd:
	case ask.From != "":
		var found bool
		begun, found = from.find(ctx, all, c.sieve)
		if ctx.Err() != nil {
			begun.close()
			return start{}, ctx.Err()
		}
		c.Missed = !found || log.Hidden && len(begun.volumes) > 1
	case ask.Rotated:
		begun.volumes, c.Missed = all, log.Hidden
	case all[len(all)-1].Live:
		begun.volumes = all[len(all)-1:]
	default:
		return start{}, wire.Errorf(wire.Missing, "there is no %s, only its older files; ask for the rotated ones too", ask.Path)
	}
	left := begun.volumes
	for len(left) > 0 && lastMoment(left[0].Written).Before(ask.Filter.Since) {
		left = left[1:]
	}
	if ask.From != "" && ask.From != wire.FromEnd && len(left) == len(begun.volumes) {
		return begun, nil
	}
	begun.close()
	if len(left) > 0 && !ask.Filter.Since.IsZero() {
		if later, skipped := skipOld(ctx, left, c.sieve); skipped {
			return later, nil
		}
	}
	end, err := endOf(ctx, all[:len(all)-len(left)])
	return start{border: end, volumes: left}, err
}
