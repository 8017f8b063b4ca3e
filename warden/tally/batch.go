package tally

import (
	"bytes"
	"context"
	"fmt"
	"runtime/debug"

	"aromba/warden/excerpt"
)

// maxBatches is how many are worked on at once. With fewer, even two cores are often idle.
const maxBatches = 8

// A batch is clean lines up to a border, and once it is done, what was found in them.
type batch struct {
	lines   []byte
	end     border
	matcher *excerpt.Matcher
	// having has a matcher for each condition.
	having []*excerpt.Matcher

	done chan struct{}
	// keys has each hit's key, with a newline after each field.
	keys           []byte
	hits           []hit
	unmatched      int64
	firstUnmatched []byte
	late           error
	fault          any
}

// A hit is a line that counts. Its number is NaN if it has none.
type hit struct {
	keyEnd  int
	number  float64
	example []byte
}

func (c *counter) newBatch() *batch {
	b := &batch{matcher: c.sieve.Matcher()}
	for _, condition := range c.fields.having {
		b.having = append(b.having, condition.sieve.Matcher())
	}
	return b
}

// send sets the batch that was being filled to work.
func (c *counter) send(ctx context.Context, end border) error {
	sent := c.filling
	sent.end, sent.done = end, make(chan struct{})
	go sent.work(ctx, c.fields)
	c.working = append(c.working, sent)
	oldest := c.working[0]
	if len(c.working) <= maxBatches {
		c.filling = c.newBatch()
		return nil
	}
	if err := c.collect(maxBatches); err != nil {
		return err
	}
	c.filling = &batch{lines: oldest.lines[:0], matcher: oldest.matcher, having: oldest.having, keys: oldest.keys[:0], hits: oldest.hits[:0]}
	return nil
}

// collect adds up the oldest batches until so many are left. It goes no further than one that ran out of time.
func (c *counter) collect(leave int) error {
	for ; len(c.working) > leave; c.working = c.working[1:] {
		b := c.working[0]
		<-b.done
		if b.fault != nil {
			panic(b.fault)
		} else if b.late != nil {
			return b.late
		}
		from := 0
		for _, hit := range b.hits {
			c.groups.add(b.keys[from:hit.keyEnd], hit.example, hit.number)
			from = hit.keyEnd
		}
		if c.Unmatched == 0 {
			c.FirstUnmatched = quoted(b.firstUnmatched)
		}
		c.Lines, c.Unmatched, c.reached = c.Lines+int64(len(b.hits)), c.Unmatched+b.unmatched, b.end
	}
	return nil
}

func (b *batch) work(ctx context.Context, f fields) {
	defer close(b.done)
	// A fault must cost one request, so it is taken to the request's own goroutine.
	defer func() {
		if cause := recover(); cause != nil {
			b.fault = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	var masked []byte
	for line := range bytes.Lines(b.lines) {
		if b.late = ctx.Err(); b.late != nil {
			return
		}
		line = line[:len(line)-1]
		borders, matched := b.matcher.Find(line)
		if !matched && len(bytes.TrimSpace(line)) > 0 {
			b.unmatched++
			if b.unmatched == 1 {
				b.firstUnmatched = line
			}
		}
		for i, condition := range f.having {
			matched = matched && b.having[i].Matches(field(line, borders, condition.groups))
		}
		if !matched {
			continue
		}
		for _, groups := range f.by {
			text := field(line, borders, groups)
			if f.alike {
				masked = appendMasked(masked[:0], text)
				text = masked
			}
			b.keys = append(appendField(b.keys, text, maxKey/len(f.by)), '\n')
		}
		found := hit{keyEnd: len(b.keys), number: numberIn(field(line, borders, f.sum))}
		if f.alike {
			found.example = line
		}
		b.hits = append(b.hits, found)
	}
}
