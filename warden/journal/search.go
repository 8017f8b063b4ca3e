package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"time"

	"aromba/internal/wire"
)

// Between yields the lines of some actions in a time, oldest first. A zero until has no end.
func (j *Journal) Between(ctx context.Context, since, until time.Time, actions ...string) iter.Seq2[wire.JournalLine, error] {
	return j.search(ctx, func(rest pages) bool {
		// On a full disk a file goes on past its own day, up to that of the next.
		return rest[0].date() < dateOf(since) && rest[1].date() <= dateOf(since)
	}, func(text []byte) bool {
		return slices.Contains(actions, actionIn(text))
	}, func(line wire.JournalLine) bool {
		return !line.Time.Before(since) && (until.IsZero() || line.Time.Before(until))
	})
}

// search passes over pages while the first of the rest is too old, decodes the lines that are likely,
// and yields those that are wanted. It leaves most routine lines unread.
func (j *Journal) search(ctx context.Context, tooOld func(rest pages) bool, likely func([]byte) bool, wanted func(wire.JournalLine) bool) iter.Seq2[wire.JournalLine, error] {
	return func(yield func(wire.JournalLine, error) bool) {
		all, err := j.wholePages()
		defer all.close()
		rest := all
		for len(rest) > 1 && tooOld(rest) {
			rest = rest[1:]
		}
		for ; len(rest) > 0 && err == nil; rest = rest[1:] {
			stretches, unindexed := j.index.of(rest[0], all)
			var notable []io.Reader
			for _, s := range stretches {
				notable = append(notable, io.NewSectionReader(rest[0], s.from, s.to-s.from))
			}
			lines := bufio.NewScanner(io.MultiReader(notable...))
			for lines.Scan() {
				if !likely(lines.Bytes()) {
					continue
				}
				var line wire.JournalLine
				if json.Unmarshal(lines.Bytes(), &line) == nil && wanted(line) && !yield(line, nil) {
					return
				}
			}
			err = cmp.Or(unindexed, lines.Err())
			if ctx.Err() != nil {
				err = wire.Errorf(wire.Limit, "the journal was not read in time; ask about a shorter period")
			}
		}
		if err != nil {
			yield(wire.JournalLine{}, err)
		}
	}
}

// actionIn spares decoding the reads, which are most of the lines.
func actionIn(line []byte) string {
	_, rest, _ := bytes.Cut(line, []byte(`"action":"`))
	action, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(action)
}

// End returns the number of the newest line.
func (j *Journal) End() int64 {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.anchor.Last.Number
}

// After yields every denial, and the lines of some actions, after one number and up to another.
func (j *Journal) After(ctx context.Context, after, end int64, actions ...string) iter.Seq2[wire.JournalLine, error] {
	denied := []byte(`"result":"` + wire.Denied + `"`)
	return j.search(ctx, func(rest pages) bool {
		last, _ := rest[:1].last(1)
		return len(last) == 1 && last[0].Number <= after
	}, func(text []byte) bool {
		return slices.Contains(actions, actionIn(text)) || bytes.Contains(text, denied)
	}, func(line wire.JournalLine) bool {
		return after < line.Number && line.Number <= end
	})
}
