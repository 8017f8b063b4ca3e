package redact

import "strings"

// A block is a secret value that goes on in the lines below its name.
type block struct {
	closer string // of an enclosed block
	depth  int32  // the column of the name above an indented or nested block
	lines  uint8  // that an enclosed block has taken so far
	kind   blockKind
}

type blockKind uint8

const (
	noBlock  blockKind = iota
	indented           // YAML's "password: |"
	nested             // YAML's "password:", which may turn out to hold a mapping
	enclosed           // a string or an XML element that is still open
	labelled           // "name: PASSWORD", whose "value:" comes next
)

// longestEnclosed is the number of lines after which a quote is taken to have been left open.
const longestEnclosed = 200

var blockIndicator = newAlphabet(digitBytes + "+-")

// opensBlock returns the block that YAML begins with the value at at, if any.
func (n name) opensBlock(line string, at int, separator byte) block {
	column := n.start - len(quoteAt(line, n.end))
	if n.weight != strong || separator != ':' || column < 0 || column > sample || !indentation.all(line[:column]) {
		return block{}
	}
	kind := nested
	if tag := leading(line[at:], "!vault ", "!!binary ", "!!str "); isAny(byteAt(line, at+tag), "|>") {
		kind, at = indented, blanks.skip(line, blockIndicator.skip(line, at+tag+1))
	}
	if at < len(line) && (line[at] != '#' || !blanks.has(line, at+1)) {
		return block{}
	}
	return block{kind: kind, depth: int32(column)}
}

// find adds the part of the line that belongs to the block, and ends the block where it ends.
func (b *block) find(found []span, line string) []span {
	if b.kind == noBlock {
		return found
	}
	secret := span{blanks.skip(line, 0), len(line)}
	if secret.start == secret.end {
		return found
	}
	switch b.kind {
	case indented, nested:
		mapping := strings.Contains(line, ": ") || strings.HasSuffix(line, ":") || line[secret.start] == '#'
		if secret.start <= int(b.depth) || b.kind == nested && mapping {
			*b = block{}
			return found
		}
	case enclosed:
		var closed bool
		secret.end, closed = closingQuote(line, secret.start, b.closer)
		b.lines++
		if closed || b.lines == longestEnclosed {
			*b = block{}
		}
	case labelled:
		*b = block{}
		at := labelledValue(line, secret.start)
		if at == 0 {
			return found
		}
		label := name{span: span{secret.start, at - 1}, weight: strong, compound: true, password: true}
		secret, *b = label.findAssigned(line, at, ':')
	}
	if secret.start == secret.end {
		return found
	}
	return append(found, secret)
}
