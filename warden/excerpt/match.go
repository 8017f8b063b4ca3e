package excerpt

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// A Matcher looks for a filter's text and pattern in a line. It is not safe for concurrent use.
type Matcher struct {
	contains []byte
	pattern  *regexp.Regexp
	shortcut *shortcut
	// clues spare most lines the pattern, which is many times slower than a search for words.
	clues [][]byte

	lowered []byte
	trail
}

func newMatcher(contains, pattern string) (m Matcher, err error) {
	m.contains = []byte(strings.ToLower(contains))
	if pattern == "" {
		return m, nil
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err == nil {
		m.clues, m.shortcut, m.borders = cluesOf(parsed), newShortcut(parsed), make([]int, 2*parsed.MaxCap()+2)
		// Punctuation is the mark of a format, and in every line.
		if !slices.ContainsFunc(m.clues, func(clue []byte) bool { return bytes.ContainsFunc(clue, unicode.IsLetter) }) {
			m.clues = nil
		}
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
		for i, part := range pattern.Sub {
			other := cluesOf(part)
			// The parser makes fa(il|tal) of fail|fatal, and either half alone is in most lines.
			if i > 0 && pattern.Sub[i-1].Op == syntax.OpLiteral && isChoiceOfWords(part) {
				start := cluesOf(pattern.Sub[i-1])[0]
				for j := range other {
					other[j] = slices.Concat(start, other[j])
				}
			}
			if shortest(other) > shortest(clues) {
				clues = other
			}
		}
	}
	return clues
}

func isChoiceOfWords(pattern *syntax.Regexp) bool {
	return pattern.Op == syntax.OpAlternate && !slices.ContainsFunc(pattern.Sub, func(choice *syntax.Regexp) bool { return choice.Op != syntax.OpLiteral })
}

func shortest(words [][]byte) int {
	if words == nil {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b []byte) int { return len(a) - len(b) }))
}

// Matcher returns the sieve's matcher anew, for another goroutine.
func (s *Sieve) Matcher() *Matcher {
	m := s.matcher
	m.lowered, m.trail = nil, trail{borders: slices.Clone(m.borders)}
	return &m
}

// Groups returns the numbers of the pattern's groups that have a name.
func (m *Matcher) Groups(name string) (numbers []int) {
	for number := 1; m.pattern != nil && number <= m.pattern.NumSubexp(); number++ {
		if name != "" && m.pattern.SubexpNames()[number] == name {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// Find reports whether a line matches. Group n is then line[borders[2n]:borders[2n+1]], unless it
// had no part in the match and these are negative. The borders hold until the next call.
func (m *Matcher) Find(line []byte) (borders []int, matched bool) {
	if matched, sure := m.glance(line); sure {
		return m.borders, matched
	}
	borders = m.pattern.FindSubmatchIndex(line)
	return borders, borders != nil
}

// Matches is Find for when no group is wanted.
func (m *Matcher) Matches(line []byte) bool {
	matched, sure := m.glance(line)
	return matched || !sure && m.pattern.Match(line)
}

// glance judges most lines without package regexp.
func (m *Matcher) glance(line []byte) (matched, sure bool) {
	if len(m.contains) > 0 || m.clues != nil {
		lowered, ascii := m.lower(line)
		has := func(word []byte) bool { return bytes.Contains(lowered, word) }
		// Beyond ASCII, a pattern takes letters for the same that lowering leaves apart.
		if !has(m.contains) || ascii && m.clues != nil && !slices.ContainsFunc(m.clues, has) {
			return false, true
		}
	}
	if m.pattern == nil {
		return true, true
	}
	return m.shortcut.find(line, &m.trail)
}

// lower is bytes.ToLower, but takes ASCII eight bytes at a time and allocates nothing for it.
func (m *Matcher) lower(line []byte) (lowered []byte, ascii bool) {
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
