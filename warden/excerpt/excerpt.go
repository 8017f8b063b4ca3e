// Package excerpt picks the wanted lines out of a file or a command's output.
//
// All text is redacted before it is filtered or cut. A filter that saw a secret could reveal it
// a character at a time, and a cut could leave a part too short to recognize.
package excerpt

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"aromba/internal/redact"
	"aromba/internal/wire"
)

const (
	// MaxText is the most text in one excerpt.
	MaxText = 1 << 20
	// maxLine is where a line is cut.
	maxLine    = 64 << 10
	maxPattern = 1 << 10
)

// Lines is the text that a filter picked.
type Lines struct {
	wire.Excerpt
	Text []byte
}

// A Sieve applies one filter. It is not safe for concurrent use.
type Sieve struct {
	filter   wire.Filter
	redactor *redact.Redactor
	contains []byte
	pattern  *regexp.Regexp
	lowered  []byte
}

// NewSieve checks a filter and prepares it.
func NewSieve(filter wire.Filter, redactor *redact.Redactor) (*Sieve, error) {
	sieve := &Sieve{filter: filter, redactor: redactor, contains: []byte(strings.ToLower(filter.Contains))}
	switch {
	case filter.Skip < 0 || filter.Head < 0 || filter.Tail < 0:
		return nil, wire.Errorf(wire.Invalid, "skip, head and tail count lines, so none can be negative")
	case filter.Tail > 0 && (filter.Head > 0 || filter.Skip > 0):
		return nil, wire.Errorf(wire.Invalid, "tail picks the last lines, so leave out head and skip")
	case len(filter.Pattern) > maxPattern || len(filter.Contains) > maxPattern:
		return nil, wire.Errorf(wire.Limit, "the text to look for is over the limit of %d bytes; shorten it", maxPattern)
	case filter.Pattern != "":
		var err error
		if sieve.pattern, err = regexp.Compile(filter.Pattern); err != nil {
			// The cause is left out because it quotes the pattern, which the journal must not hold.
			return nil, wire.Errorf(wire.Invalid, "the pattern is not a regular expression in RE2's syntax; mend it, or look for plain text")
		}
	}
	return sieve, nil
}

// Stream picks lines from source, which it reads no further than it must.
// When ctx ends, it returns what it has.
func (s *Sieve) Stream(ctx context.Context, source io.Reader) (Lines, error) {
	picked := pile{filter: s.filter, most: MaxText}
	_, err := s.pick(ctx, source, 0, &picked)
	return picked.lines(), err
}

// Each calls found with every line that has the filter's text and pattern, until it returns false.
func (s *Sieve) Each(ctx context.Context, source io.Reader, found func(number int, line []byte) bool) error {
	return s.scan(ctx, source, func(number int, line []byte) bool {
		return !s.matches(line) || found(number, line)
	})
}

// pick adds the matching lines of source to a pile, but for the first few, which only give context.
// It returns the first time that it saw.
func (s *Sieve) pick(ctx context.Context, source io.Reader, contextLines int, picked *pile) (first time.Time, err error) {
	since, until := s.filter.Since, s.filter.Until
	timed := !since.IsZero() || !until.IsZero()
	var stamp time.Time
	now := time.Now()
	inRange := func() bool { return !stamp.Before(since) && (until.IsZero() || !stamp.After(until)) }
	err = s.scan(ctx, source, func(number int, line []byte) bool {
		if timed {
			if written, ok := timeIn(line, now); ok {
				stamp = written
				if first.IsZero() {
					// Lines above the first time were let in on trust, and now share its fate.
					if first = stamp; !inRange() {
						picked.clear()
					}
				}
			}
			if !stamp.IsZero() && !inRange() {
				return true
			}
		}
		return number <= contextLines || !s.matches(line) || picked.add(line)
	})
	picked.Undated = timed && first.IsZero() && picked.Lines > 0
	if ctx.Err() != nil {
		picked.Partial, err = true, nil
	}
	return first, err
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, maxLine) }}

// scan passes each redacted line to visit, without its ending, until that returns false.
func (s *Sieve) scan(ctx context.Context, source io.Reader, visit func(number int, line []byte) bool) error {
	reader := readers.Get().(*bufio.Reader)
	reader.Reset(s.redactor.Reader(untilDone{ctx, source}))
	defer func() {
		reader.Reset(nil)
		readers.Put(reader)
	}()
	for number := 1; ; number++ {
		line, err := readLine(reader)
		if err != nil && (err != io.EOF || len(line) == 0) {
			if err == io.EOF {
				return nil
			}
			return err
		}
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'})
		if number == 1 {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if !visit(number, line) || ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

func readLine(reader *bufio.Reader) (line []byte, err error) {
	// A log that was emptied under its writer begins with a hole, which reads as zeros.
	for line, err = reader.ReadSlice('\n'); len(line) > 0 && line[0] == 0; line, err = reader.ReadSlice('\n') {
		if line = bytes.TrimLeft(line, "\x00"); len(line) > 0 || err != bufio.ErrBufferFull {
			break
		}
	}
	if err != bufio.ErrBufferFull {
		return line, err
	}
	line = slices.Concat(line, []byte("…"))
	for err == bufio.ErrBufferFull {
		_, err = reader.ReadSlice('\n')
	}
	return line, err
}

func (s *Sieve) matches(line []byte) bool {
	if len(s.contains) > 0 && !bytes.Contains(s.lower(line), s.contains) {
		return false
	}
	return s.pattern == nil || s.pattern.Match(line)
}

// lower is bytes.ToLower without an allocation for each line of a large log.
func (s *Sieve) lower(line []byte) []byte {
	s.lowered = append(s.lowered[:0], line...)
	for i, b := range s.lowered {
		if b >= utf8.RuneSelf {
			return bytes.ToLower(line)
		}
		if b-'A' < 26 {
			s.lowered[i] += 'a' - 'A'
		}
	}
	return s.lowered
}

// untilDone fails once its context ends, so that even a line without end is given up on time.
type untilDone struct {
	ctx    context.Context
	source io.Reader
}

func (u untilDone) Read(into []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.source.Read(into)
}
