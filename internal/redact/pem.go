package redact

import "strings"

const (
	dashes = "-----"
	begin  = dashes + "BEGIN "
	// patience is how many lines with no part of a block may come in a row before the block is
	// taken to have been cut short. Other programs write to the same log.
	patience = 8
	// narrowest is the width of the body's lines in PEM. OpenSSH makes them 70 wide, base64 76.
	narrowest = 64
	widest    = 76
)

// armor follows PEM blocks. Their lines may each have a log's prefix, or be escaped into one line,
// and the text may run backwards, or begin or end inside a block.
type armor struct {
	inside   blockClass
	backward bool  // a footer opened the block
	filled   bool  // some of its body has come
	prefix   uint8 // words before the border that opened it
	idle     uint8 // lines since the last that was part of it
	// mayEnd is set where the short last line of a key with no header could come: at the start of
	// the text, and after a full line.
	mayEnd bool
}

type blockClass uint8

const (
	outside blockClass = iota
	private
	public
)

// A border is the header or the footer of a block.
type border struct {
	span
	class  blockClass
	footer bool
}

// find adds the parts of private keys in a line, and follows its borders, if it may have any.
func (a *armor) find(found []span, line string, bordered bool) []span {
	mayEnd := a.mayEnd
	a.mayEnd = false
	for at := 0; ; {
		border := border{span: span{len(line), len(line)}}
		if bordered {
			border = nextBorder(line, at)
		}
		before := len(found)
		switch a.inside {
		case private:
			found = findBody(found, line, span{at, border.start})
			if word := loneWord(line); at == 0 && word.start < word.end && prefixWords(line, word.start) == a.prefix {
				found = append(found, word)
			}
		case outside:
			found = findFullLines(found, line[:border.start], at)
			a.mayEnd = a.mayEnd || len(found) > before
			if mayEnd || a.mayEnd {
				found = findLastLine(found, line[:border.start], at)
			}
		}
		a.filled = a.filled || a.inside != outside && (len(found) > before || a.isFedBy(line[at:border.start]))
		if border.start == len(line) {
			return found
		}
		// A border that completes no block opens one: a footer comes first in a log read backwards.
		if a.filled && a.inside == border.class && a.backward != border.footer {
			*a = armor{}
		} else {
			*a = armor{inside: border.class, backward: border.footer, prefix: prefixWords(line, border.start)}
		}
		mayEnd, at = false, border.end
	}
}

// isFedBy reports whether clean text holds some of the block's body.
func (a *armor) isFedBy(clean string) bool {
	switch {
	case a.inside == public:
		return base64.longest(clean) >= narrowest
	case a.backward:
		// The footer may have been the end of a key's tail, and the marks after it needless.
		return strings.HasSuffix(throughMessage(clean), Mark)
	}
	return strings.Contains(clean, Mark)
}

// age ends a block whose lines have stopped coming.
func (a *armor) age(clean string) {
	switch {
	case a.inside == outside:
	case a.isFedBy(clean):
		a.idle = 0
	case a.idle == patience:
		*a = armor{mayEnd: a.mayEnd}
	default:
		a.idle++
	}
}

// indexDashes returns the place of the first five dashes, or else the length of the text. Dates make
// one dash common, so it probes for two, which any five have at every fourth place.
func indexDashes(text string) int {
	const stride = 32
	for at := 0; at < len(text); at += stride {
		if rest := text[at:]; len(rest) > stride && rest[3:5] != "--" && rest[7:9] != "--" && rest[11:13] != "--" && rest[15:17] != "--" &&
			rest[19:21] != "--" && rest[23:25] != "--" && rest[27:29] != "--" && rest[31:33] != "--" {
			continue
		}
		if offset := strings.Index(text[at:min(len(text), at+stride+len(dashes)-1)], dashes); offset >= 0 {
			return at + offset
		}
	}
	return len(text)
}

// nextBorder finds the next border, or else the end of the line.
func nextBorder(line string, at int) border {
	for {
		start := at + indexDashes(line[at:])
		if start == len(line) {
			return border{span: span{start, start}}
		}
		at = len(line) - len(strings.TrimLeft(line[start:], "-"))
		start = at - len(dashes)
		opening := leading(line[start:], begin, dashes+"END ")
		if opening == 0 {
			continue
		}
		title := line[start+opening : min(len(line), start+opening+longestName)]
		title, _, complete := strings.Cut(title, dashes)
		if !complete || strings.ContainsAny(title, `\"`) {
			continue
		}
		found := border{span{start, start + opening + len(title) + len(dashes)}, public, opening != len(begin)}
		if strings.Contains(title, "PRIVATE") || strings.Contains(title, "SECRET") || strings.Contains(title, "Static key") {
			found.class = private
		}
		return found
	}
}
