package journal

import (
	"bytes"
	"context"
	"iter"
	"path/filepath"
	"slices"

	"aromba/internal/wire"
)

// blockSize is more than the longest line.
const blockSize = 64 << 10

// A place is where a line begins. The zero one is the journal's end.
type place struct {
	day    string
	offset int64
}

// A block is some whole lines.
type block struct {
	place
	text []byte
}

// lines yields the newest first.
func (b block) lines() iter.Seq2[place, []byte] {
	return func(yield func(place, []byte) bool) {
		for _, line := range slices.Backward(slices.Collect(bytes.Lines(b.text))) {
			if b.text = b.text[:len(b.text)-len(line)]; !yield(place{b.day, b.offset + int64(len(b.text))}, line) {
				return
			}
		}
	}
}

// backward passes on all that lies before a place, the newest first, for as long as more is asked for.
// Without withRoutine it leaves out most routine lines.
func (j *Journal) backward(ctx context.Context, start place, withRoutine bool, each func(block) (more bool)) error {
	all, err := j.wholePages()
	if err != nil {
		return err
	}
	defer all.close()
	buffer := make([]byte, blockSize)
	for _, p := range slices.Backward(all) {
		day, stretches := filepath.Base(p.Name()), []stretch{{0, p.size}}
		if start.day != "" && day > start.day {
			continue
		} else if ctx.Err() != nil {
			return wire.Errorf(wire.Limit, "the journal was not read in time; try again")
		} else if !withRoutine {
			if stretches, err = j.index.of(p, all); err != nil {
				return err
			}
		}
		for _, s := range slices.Backward(stretches) {
			if day == start.day {
				s.to = min(s.to, start.offset)
			}
			if more, err := p.backward(s, buffer, each); !more {
				return err
			}
		}
	}
	return nil
}

// backward passes on a stretch of the page in blocks, which it reads into buffer.
func (p page) backward(s stretch, buffer []byte, each func(block) (more bool)) (more bool, err error) {
	for s.to > s.from {
		from := max(s.from, s.to-int64(len(buffer)))
		text := buffer[:s.to-from]
		if _, err := p.ReadAt(text, from); err != nil {
			return false, err
		}
		if from > s.from { // its first line may have begun earlier
			text = text[bytes.IndexByte(text[:len(text)-1], '\n')+1:]
		}
		s.to -= int64(len(text))
		if !each(block{place{filepath.Base(p.Name()), s.to}, text}) {
			return false, nil
		}
	}
	return true, nil
}
