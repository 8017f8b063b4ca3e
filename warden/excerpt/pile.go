package excerpt

import (
	"bytes"
	"unicode/utf8"

	"aromba/internal/wire"
)

// A pile keeps the first or the last of the matching lines, within a number of bytes.
type pile struct {
	wire.Excerpt
	filter  wire.Filter
	most    int
	skipped int
	text    []byte
}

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
	if !fromEnd && (p.filter.Head > 0 && p.Lines == p.filter.Head || len(p.text)+len(line) >= p.most) {
		p.More = true
		return false
	}
	p.text = append(append(p.text, line...), '\n')
	p.Lines++
	for fromEnd && (p.Lines > p.filter.Tail || len(p.text) > p.most) {
		p.text = p.text[bytes.IndexByte(p.text, '\n')+1:]
		p.Lines--
		p.More = true
	}
	return true
}

func (p *pile) clear() { *p = pile{filter: p.filter, most: p.most} }

func (p *pile) lines() Lines { return Lines{p.Excerpt, p.text} }
