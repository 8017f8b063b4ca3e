package excerpt

import (
	"bytes"
	"context"
	"io"
	"time"

	"aromba/internal/redact"
)

const (
	firstStretch   = 32 << 10
	longestStretch = 8 << 20
)

// File is Stream for a file of a known size. It finds a Tail from the end backwards, in growing
// stretches, so that the last lines of a huge log cost no more than those of a small one.
//
// It takes a log to be roughly in order, and stops at a stretch whose times are all before Since.
func (s *Sieve) File(ctx context.Context, file io.ReaderAt, size int64) (Lines, error) {
	if s.filter.Tail == 0 {
		return s.Stream(ctx, io.NewSectionReader(file, 0, size))
	}
	// The waiting lines lie just above those kept, and go by a time that is further up still.
	kept, waiting := s.pile(), s.pile()
	var topmost time.Time
	partial := false
	// The lines from end onward have been looked at. No line begins between from and end.
	for end, from, length := size, size, int64(firstStretch); from > 0 && !kept.More; length = min(2*length, longestStretch) {
		limit := from
		from = max(0, from-length)
		start, lead, err := lineStart(file, from, limit)
		if err != nil {
			return Lines{}, err
		}
		if partial = ctx.Err() != nil; partial {
			break
		}
		if start < 0 || start >= end {
			continue
		}
		found, err := s.stretch(ctx, lead, io.NewSectionReader(file, start, end-start))
		if err != nil {
			return Lines{}, err
		}
		if partial = found.lines.Partial; partial {
			break // what it found does not join on to the later lines
		}
		end = start
		switch {
		case !s.timed():
			kept = found.lines.then(kept)
		case found.first.IsZero():
			waiting = found.lines.then(waiting)
		default:
			if s.inRange(found.last) {
				kept = waiting.then(kept)
			}
			kept, waiting, topmost = found.lines.then(kept), found.undated, found.first
		}
		if !found.first.IsZero() && found.newest.Before(s.filter.Since) {
			break
		}
	}
	if topmost.IsZero() || s.inRange(topmost) {
		kept = waiting.then(kept)
	}
	kept.Partial, kept.Undated = partial, s.timed() && topmost.IsZero() && kept.Lines > 0
	return kept.lines(), nil
}

// AllOld reports whether some lines have times, and all of those are well before Since: by more than a clock is set back in autumn.
func (s *Sieve) AllOld(ctx context.Context, lines []byte) bool {
	found, err := s.stretch(ctx, nil, bytes.NewReader(lines))
	return err == nil && !found.first.IsZero() && found.newest.Before(s.filter.Since.Add(-time.Hour))
}

// A stretch is what was picked from a part of a file, and the times written there.
type stretch struct {
	// undated are the lines above the first time, if there is one, and lines are the rest.
	undated, lines      pile
	first, last, newest time.Time
}

func (s *Sieve) stretch(ctx context.Context, lead []byte, source io.Reader) (found stretch, err error) {
	found.lines = s.pile()
	err = s.pick(ctx, io.MultiReader(bytes.NewReader(lead), source), bytes.Count(lead, []byte{'\n'}), &found.lines, func(stamp time.Time) {
		if found.first.IsZero() {
			found.first, found.undated, found.lines = stamp, found.lines, s.pile()
		}
		found.last = stamp
		if stamp.After(found.newest) {
			found.newest = stamp
		}
	})
	return found, err
}

// lineStart returns where the first line that begins in from..limit does, or -1. The lead is the
// whole lines just before it, which redaction needs to see.
func lineStart(file io.ReaderAt, from, limit int64) (start int64, lead []byte, err error) {
	if from == 0 {
		return 0, nil, nil
	}
	block := make([]byte, 4096)
	for at := from - 1; start == 0; at += int64(len(block)) {
		if at >= limit {
			return -1, nil, nil
		}
		length, err := file.ReadAt(block, at)
		if err != nil && err != io.EOF {
			return 0, nil, err
		}
		if i := bytes.IndexByte(block[:length], '\n'); i >= 0 {
			start = at + int64(i) + 1
		}
	}
	lead = make([]byte, min(start, redact.Context))
	if _, err := file.ReadAt(lead, start-int64(len(lead))); err != nil {
		return 0, nil, err
	}
	if start > int64(len(lead)) {
		lead = lead[bytes.IndexByte(lead, '\n')+1:]
	}
	return start, lead, nil
}
