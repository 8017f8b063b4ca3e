package excerpt

import (
	"bytes"
	"context"
	"io"

	"aromba/internal/redact"
)

const (
	firstStretch   = 32 << 10
	longestStretch = 8 << 20
)

// File is Stream for a file of a known size. It finds a Tail from the end backwards, in growing
// stretches, so that the last lines of a huge log cost no more than those of a small one.
func (s *Sieve) File(ctx context.Context, file io.ReaderAt, size int64) (Lines, error) {
	if s.filter.Tail == 0 {
		return s.Stream(ctx, io.NewSectionReader(file, 0, size))
	}
	all := pile{filter: s.filter, most: MaxText}
	dated := false
	// The lines from end onward have been looked at. No line begins between from and end.
	for end, from, stretch := size, size, int64(firstStretch); from > 0; stretch = min(2*stretch, longestStretch) {
		limit := from
		from = max(0, from-stretch)
		start, lead, err := lineStart(file, from, limit)
		if err != nil {
			return Lines{}, err
		}
		if all.Partial = ctx.Err() != nil; all.Partial {
			break
		}
		if start >= end || start < 0 {
			continue
		}
		earlier := pile{filter: s.filter, most: MaxText}
		source := io.MultiReader(bytes.NewReader(lead), io.NewSectionReader(file, start, end-start))
		first, err := s.pick(ctx, source, bytes.Count(lead, []byte{'\n'}), &earlier)
		if err != nil {
			return Lines{}, err
		}
		if all.Partial = earlier.Partial; all.Partial {
			break // what it found does not join on to the later lines
		}
		for line := range bytes.Lines(all.text) {
			earlier.add(line[:len(line)-1])
		}
		all, end, dated = earlier, start, dated || !first.IsZero()
		if all.More || !first.IsZero() && first.Before(s.filter.Since) {
			break
		}
	}
	all.Undated = !dated && all.Lines > 0 && !(s.filter.Since.IsZero() && s.filter.Until.IsZero())
	return all.lines(), nil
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
