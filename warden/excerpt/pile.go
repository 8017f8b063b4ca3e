package excerpt

import (
	"bytes"
	"unicode/utf8"

	"aromba/internal/wire"
)

// A pile keeps the first or the last of the matching lines, up to MaxText.
type pile struct {
	wire.Excerpt
	filter  wire.Filter
	skipped int
	text    []byte
}

func (s *Sieve) pile() pile { return pile{filter: s.filter} }

// add reports whether later lines are still of interest.
func (p *pile) add(line []byte) bool {
	if p.skipped < p.filter.Skip {
		p.skipped++
		return true
	}
	// Compressed or encoded data does not survive this, so it cannot carry a secret past redaction.
	if !utf8.Valid(line) {
		line = bytes.ToValidUTF8(line, []byte("\ufffd"))
	}
	fromEnd := p.filter.Tail > 0
	if !fromEnd && (p.More || p.filter.Head > 0 && p.Lines == p.filter.Head || len(p.text)+len(line) >= MaxText) {
		p.More = true
		return false
	}
	p.text = append(append(p.text, line...), '\n')
	p.Lines++
	for fromEnd && (p.Lines > p.filter.Tail || len(p.text) > MaxText) {
		p.text = p.text[bytes.IndexByte(p.text, '\n')+1:]
		p.Lines--
		p.More = true
	}
	return true
}

// then returns the tail of this pile's lines followed by those of a later one.
func (p pile) then(later pile) pile {
	if later.More {
		return later
	}
	for line := range bytes.Lines(later.text) {
		p.add(line[:len(line)-1])
	}
	return p
}

func (p *pile) lines() Lines { return Lines{p.Excerpt, p.text} }
