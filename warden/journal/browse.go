package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"aromba/internal/wire"
)

const (
	// blockSize is more than the longest line.
	blockSize = 64 << 10

	// An answer ends at so many lines, or bytes of them.
	maxBrowsed      = 50
	maxBrowsedBytes = 24 << 10
	// So does a search that has cost this much: a byte costs one if words are looked for in it, and all else by its time.
	browseBudget         = 2 << 20
	readCost, decodeCost = 1 << 10, 2 << 10
)

// Browse answers a wish in a few milliseconds, whatever it matches. Words are looked for in what
// clean makes of a text, so that a search cannot probe what has become a secret since.
func (j *Journal) Browse(ctx context.Context, wish wire.JournalWish, clean func(string) string) (found wire.JournalPage, err error) {
	var start place
	if _, err := fmt.Sscanf(wish.Before, "%d@%s", &start.offset, &start.day); wish.Before != "" && err != nil {
		return found, wire.Errorf(wire.Invalid, "%.40q is no place in the journal; begin again at its newest line", wish.Before)
	}
	wish.Words = strings.ToLower(wish.Words)
	likely, spent, size := likelyFor(wish), 0, 0
	err = j.backward(ctx, start, wish.All, func(b block) bool {
		spent += readCost + len(b.text)/4
		if wish.Words != "" {
			spent += len(b.text)
		}
		for at, text := range b.lines() {
			var line wire.JournalLine
			if likely(text) && json.Unmarshal(text, &line) == nil {
				spent += decodeCost
				if fits(line, wish, clean) {
					found.Lines, size = append(found.Lines, line), size+len(text)
				}
			}
			if len(found.Lines) == maxBrowsed || size > maxBrowsedBytes || spent > browseBudget {
				json.Unmarshal(text, &line)
				found.Older, found.Reached = fmt.Sprintf("%d@%s", at.offset, at.day), line.Time
				return false
			}
		}
		return true
	})
	return found, err
}

// likelyFor spares decoding most lines that do not fit.
func likelyFor(wish wire.JournalWish) func(text []byte) bool {
	encoded := func(text string) []byte {
		quoted, _ := json.Marshal(text)
		return quoted[1 : len(quoted)-1]
	}
	actor, action, words := encoded(wish.Actor), encoded(wish.Action), encoded(wish.Words)
	return func(text []byte) bool {
		return (wish.All || !isRoutine(text)) && !(wish.Failed && bytes.Contains(text, []byte(`"result":"ok"`))) &&
			bytes.Contains(text, actor) && bytes.Contains(text, action) && (len(words) == 0 || bytes.Contains(bytes.ToLower(text), words))
	}
}

func fits(line wire.JournalLine, wish wire.JournalWish, clean func(string) string) bool {
	actor, _, _ := strings.Cut(line.Actor, ":")
	return (wish.Actor == "" || actor == wish.Actor) && strings.HasPrefix(line.Action, wish.Action) &&
		slices.ContainsFunc([]string{line.Actor, line.Action, line.Subject, line.Result, line.Reason}, func(text string) bool {
			return strings.Contains(strings.ToLower(text), wish.Words) && strings.Contains(strings.ToLower(clean(text)), wish.Words)
		})
}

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
			for s.to > s.from {
				from := max(s.from, s.to-blockSize)
				text := buffer[:s.to-from]
				if _, err := p.ReadAt(text, from); err != nil {
					return err
				}
				if from > s.from { // its first line may have begun earlier
					text = text[bytes.IndexByte(text[:len(text)-1], '\n')+1:]
				}
				s.to -= int64(len(text))
				if !each(block{place{day, s.to}, text}) {
					return nil
				}
			}
		}
	}
	return nil
}
