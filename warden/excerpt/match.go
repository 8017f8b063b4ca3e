package excerpt

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// A matcher looks for a filter's text and pattern in a line.
type matcher struct {
	contains []byte
	pattern  *regexp.Regexp
	// clues spare most lines the pattern, which is many times slower than a search for words.
	clues   [][]byte
	lowered []byte
}

func newMatcher(contains, pattern string) (m matcher, err error) {
	if m.contains = []byte(strings.ToLower(contains)); pattern == "" {
		return m, nil
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err == nil {
		m.clues = cluesOf(parsed)
		m.pattern, err = regexp.Compile(pattern)
	}
	return m, err
}

// cluesOf returns words in lower case of which every match has at least one, or nil if it knows none.
func cluesOf(pattern *syntax.Regexp) (clues [][]byte) {
	switch pattern.Op {
	case syntax.OpLiteral:
		return [][]byte{[]byte(strings.ToLower(string(pattern.Rune)))}
	case syntax.OpCapture, syntax.OpPlus:
		return cluesOf(pattern.Sub[0])
	case syntax.OpAlternate:
		for _, choice := range pattern.Sub {
			more := cluesOf(choice)
			if more == nil {
				return nil
			}
			clues = append(clues, more...)
		}
	case syntax.OpConcat:
		for _, part := range pattern.Sub {
			if other := cluesOf(part); shortest(other) > shortest(clues) {
				clues = other
			}
		}
	}
	return clues
}

func shortest(words [][]byte) int {
	if words == nil {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b []byte) int { return len(a) - len(b) }))
}

func (m *matcher) matches(line []byte) bool {
	if len(m.contains) > 0 || m.clues != nil {
		lowered, ascii := m.lower(line)
		has := func(word []byte) bool { return bytes.Contains(lowered, word) }
		// Beyond ASCII, a pattern takes letters for the same that lowering leaves apart.
		if !has(m.contains) || ascii && m.clues != nil && !slices.ContainsFunc(m.clues, has) {
			return false
		}
	}
	return m.pattern == nil || m.pattern.Match(line)
}

// lower is bytes.ToLower, but takes ASCII eight bytes at a time and allocates nothing for it.
func (m *matcher) lower(line []byte) (lowered []byte, ascii bool) {
	const each, high = 0x0101010101010101, 0x8080808080808080
	m.lowered = append(append(m.lowered[:0], line...), "padding"...)
	for rest := m.lowered; len(rest) >= 8; rest = rest[8:] {
		eight := binary.LittleEndian.Uint64(rest)
		if eight&high != 0 {
			return bytes.ToLower(line), false
		}
		// The first sum sets a byte's high bit from 'A' on, and the second after 'Z'.
		capitals := (eight + each*(0x80-'A')) &^ (eight + each*(0x7f-'Z')) & high
		binary.LittleEndian.PutUint64(rest, eight|capitals>>2)
	}
	return m.lowered[:len(line)], true
}
