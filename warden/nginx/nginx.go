// Package nginx reads and writes nginx's syntax. Text is never pasted into a file: it is parsed
// into statements, and each word is quoted again, so what was judged is what nginx reads.
package nginx

import (
	"regexp"
	"strings"
)

// A Statement is a directive, with its block if it has one.
type Statement struct {
	Words   []string    `json:"words"`
	IsBlock bool        `json:"is_block,omitempty"`
	Block   []Statement `json:"block,omitempty"`
	// Line is where it was read.
	Line int `json:"-"`
}

// Say returns a statement with no block.
func Say(words ...string) Statement { return Statement{Words: words} }

// With returns the statement as the head of a block.
func (s Statement) With(block ...Statement) Statement {
	s.IsBlock, s.Block = true, block
	return s
}

// Name is the directive's.
func (s Statement) Name() string { return s.Words[0] }

// Format writes statements so that nginx reads the same words back.
func Format(statements []Statement) string {
	var text strings.Builder
	format(&text, statements, "")
	return text.String()
}

func format(text *strings.Builder, statements []Statement, indent string) {
	for i, statement := range statements {
		if i > 0 && (statement.IsBlock || statements[i-1].IsBlock) {
			text.WriteString("\n")
		}
		space := indent
		for _, word := range statement.Words {
			text.WriteString(space + quote(word))
			space = " "
		}
		if !statement.IsBlock {
			text.WriteString(";\n")
			continue
		}
		text.WriteString(" {\n")
		format(text, statement.Block, indent+"    ")
		text.WriteString(indent + "}\n")
	}
}

var (
	bare    = regexp.MustCompile(`^[\w$/.:=~^*@,+?!|%&()\[\]-]+$`)
	escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
)

func quote(word string) string {
	if bare.MatchString(word) {
		return word
	}
	return `"` + escapes.Replace(word) + `"`
}
