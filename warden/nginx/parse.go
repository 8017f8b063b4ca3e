package nginx

import (
	"fmt"
	"regexp"
	"strings"
)

// maxDepth is how far blocks may nest.
const maxDepth = 32

// Parse reads text as nginx does, and refuses what it would. The statements before a fault are returned with it.
func Parse(text string) ([]Statement, error) {
	return (&parser{rest: strings.TrimPrefix(text, "\ufeff"), line: 1}).block(0)
}

// Skim is [Parse] for a reader who writes nothing back: it leaves blocks of Lua empty, which are not nginx's syntax.
func Skim(text string) ([]Statement, error) {
	return (&parser{rest: strings.TrimPrefix(text, "\ufeff"), line: 1, skipsLua: true}).block(0)
}

type parser struct {
	rest     string
	line     int
	skipsLua bool
}

func (p *parser) fault(what string) error { return fmt.Errorf("line %d %s", p.line, what) }

func (p *parser) take(length int) (taken string) {
	taken, p.rest = p.rest[:length], p.rest[length:]
	p.line += strings.Count(taken, "\n")
	return taken
}

func (p *parser) block(depth int) (statements []Statement, err error) {
	var next Statement
	for p.rest != "" && err == nil {
		switch first := p.rest[0]; {
		case strings.IndexByte(spaces, first) >= 0:
			p.take(1)
		case first == '#':
			comment, _, _ := strings.Cut(p.rest, "\n")
			p.take(len(comment))
		case first == '}' && next.Words != nil:
			err = p.fault(`lacks a ";" before its "}"`)
		case first == '}' && depth > 0:
			p.take(1)
			return statements, nil
		case first == '}', (first == ';' || first == '{') && next.Words == nil:
			err = p.fault(fmt.Sprintf("has a stray %q", string(first)))
		case first == '{' && depth == maxDepth:
			err = p.fault(fmt.Sprintf("nests blocks over %d deep", maxDepth))
		case first == ';' || first == '{':
			p.take(1)
			if next.IsBlock = first == '{'; next.IsBlock && p.skipsLua && strings.HasSuffix(next.Name(), "_by_lua_block") {
				err = p.skipLua()
			} else if next.IsBlock {
				next.Block, err = p.block(depth + 1)
			}
			statements, next = append(statements, next), Statement{}
		default:
			if next.Words == nil {
				next.Line = p.line
			}
			var word string
			word, err = p.word()
			next.Words = append(next.Words, word)
		}
	}
	if err == nil && next.Words != nil {
		err = p.fault(`lacks a ";" at its end`)
	} else if err == nil && depth > 0 {
		err = p.fault(`lacks a "}"`)
	}
	return statements, err
}

// luaPiece matches a brace, or a string or comment in which braces do not count.
var luaPiece = regexp.MustCompile(`(?s)[{}]|(--)?\[=*\[.*?\]=*\]|--[^\n]*|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`)

func (p *parser) skipLua() error {
	for open := 1; open > 0; {
		piece := luaPiece.FindStringIndex(p.rest)
		if piece == nil {
			return p.fault(`lacks a "}"`)
		}
		switch p.take(piece[1])[piece[0]] {
		case '{':
			open++
		case '}':
			open--
		}
	}
	return nil
}

const spaces = " \t\r\n"

var unescapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\n`, "\n", `\r`, "\r", `\t`, "\t")

func (p *parser) word() (string, error) {
	mark := p.rest[:1]
	if mark != `"` && mark != `'` {
		// Neither a "}" nor a "#" ends a word.
		return unescapes.Replace(p.take(lengthUntil(p.rest, spaces+";{"))), nil
	}
	length := lengthUntil(p.rest[1:], mark)
	if length+2 > len(p.rest) {
		return "", p.fault("has a quote that is never closed")
	}
	word := p.take(length + 2)[1 : length+1]
	if p.rest != "" && strings.IndexByte(spaces+";{)", p.rest[0]) < 0 {
		return "", p.fault("lacks a space after a quote")
	}
	return unescapes.Replace(word), nil
}

// lengthUntil finds the first of the ends that is neither escaped nor the brace of a ${variable}.
func lengthUntil(text, ends string) int {
	afterDollar := false
	for at := 0; at < len(text); at++ {
		if text[at] == '{' && afterDollar {
			continue
		}
		afterDollar = text[at] == '$'
		if text[at] == '\\' {
			at++
		} else if strings.IndexByte(ends, text[at]) >= 0 {
			return at
		}
	}
	return len(text)
}
