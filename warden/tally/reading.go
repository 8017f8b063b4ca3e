package tally

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"

	"aromba/internal/redact"
	"aromba/warden/excerpt"
	"aromba/warden/files"
)

// blockSize is about how much text makes a batch. Tests make it small.
var blockSize = 128 << 10

// readAll counts the lines from the start on. An older file that cannot be read is passed over, or
// it would stop every scan until it is rotated away.
func (c *counter) readAll(ctx context.Context, from start) (err error) {
	for _, volume := range from.volumes {
		if err = c.read(ctx, volume, from); err != nil && (volume.Live || ctx.Err() != nil) {
			break
		}
		c.Missed, from, err = c.Missed || err != nil, start{}, nil
	}
	return cmp.Or(c.collect(0), err)
}

// read sends off a batch at each border. What follows the last border is a line with no newline,
// and waits in the next batch for a border in a newer file.
func (c *counter) read(ctx context.Context, volume files.Volume, from start) (err error) {
	if from.rest == nil {
		from = start{}
		if from.rest, from.offset, err = volume.From(ctx, 0); err != nil {
			return err
		}
	}
	defer from.close()
	// Redaction and the clock need the lines above, which have been counted before.
	number, untold, top := -bytes.Count(from.lead, []byte{'\n'}), true, len(c.filling.lines)
	raw := &surveyor{source: from.rest, volume: volume, offset: from.offset, above: slices.Clone(from.lead)}
	var late error
	var take func([]byte, excerpt.Timing) bool
	take = func(lines []byte, timing excerpt.Timing) bool {
		last := number + 1 + bytes.Count(lines, []byte{'\n'})
		across := func(line int) bool { return number < line && line < last }
		// Lines that lie across the start or a border are taken one by one.
		if across(0) || len(raw.ahead) > 0 && across(raw.ahead[0].line) {
			return !slices.ContainsFunc(bytes.Split(lines, []byte{'\n'}), func(line []byte) bool { return !take(line, timing) })
		}
		if untold && timing != excerpt.Untold {
			// Lines above the first time were let in on trust, and now share its fate.
			untold, c.dated = false, true
			if timing == excerpt.Outside {
				c.filling.lines = c.filling.lines[:top]
			}
		}
		if number = last; number > 0 && timing != excerpt.Outside {
			c.filling.lines = append(append(c.filling.lines, lines...), '\n')
		}
		if len(raw.ahead) > 0 && raw.ahead[0].line == number {
			passed := c.reached
			late = c.send(ctx, raw.ahead[0].border)
			if c.reached.offset != passed.offset {
				raw.spare = passed.lead[:0]
			}
			raw.ahead, top = raw.ahead[1:], 0
		}
		return late == nil
	}
	err = c.sieve.All(ctx, io.MultiReader(bytes.NewReader(from.lead), raw), take)
	if err = cmp.Or(err, late); err != nil {
		return volume.Failure(err)
	}
	return nil
}

// A surveyor passes raw text on to redaction, and notes a border in each block of it. Redaction
// changes offsets but keeps every newline, so a line's number ties the two sides together.
type surveyor struct {
	source io.Reader
	volume files.Volume
	// above is the end of what was read. It ends at offset, after so many lines.
	above  []byte
	offset int64
	lines  int

	ahead []numberedBorder
	// spare is the lead of a border that was passed. Using it again spares the collector a quarter of the log.
	spare []byte
}

type numberedBorder struct {
	border
	line int
}

func (s *surveyor) Read(into []byte) (filled int, err error) {
	into = into[:min(len(into), blockSize)]
	for length := 0; filled < len(into) && err == nil; filled += length {
		length, err = s.source.Read(into[filled:])
	}
	fresh := into[:filled]
	if end := bytes.LastIndexByte(fresh, '\n') + 1; end > 0 {
		s.lines += bytes.Count(fresh, []byte{'\n'})
		at := border{s.offset + int64(end), appendLast(s.spare, s.above, fresh[:end]), s.volume.Inode, s.volume.Written}
		s.ahead, s.spare = append(s.ahead, numberedBorder{at, s.lines}), nil
	}
	s.above, s.offset = appendLast(s.above[:0], s.above, fresh), s.offset+int64(filled)
	return filled, err
}

// appendLast adds the last redact.Context bytes of two texts that follow each other.
func appendLast(to, first, second []byte) []byte {
	second = second[max(0, len(second)-redact.Context):]
	return append(append(to, first[max(0, len(first)+len(second)-redact.Context):]...), second...)
}
