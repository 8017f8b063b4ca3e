package policy

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Past any of these limits a command is denied, since what was not read could hold anything.
const (
	MaxLength  = 16 << 10 // bytes in a command
	MaxNesting = 32       // shells, wrappers, substitutions and blocks within each other
	maxWork    = 1 << 18  // bytes that variables, braces, loops and functions may unfold to
)

// startFolder is where every command starts.
const startFolder = "/"

var errNotSimple = errors.New("only one command of plain words runs unasked: no pipe, redirection, variable or wildcard")

// Check judges a line of shell. Only one simple command of literal words can be allowed.
func (p *Policy) Check(line string) Verdict {
	line = tidy(line)
	if denial, ok := unreadable(line); ok {
		return denial
	}
	s := newShell(p)
	statements := s.parse(line)
	if argv, ok := literalCommand(statements); ok && s.denial == nil {
		return p.CheckArgs(argv)
	}
	s.list(statements, "")
	return s.verdict(errNotSimple)
}

// CheckArgs judges a command that is already split into words, by the same rules as Check.
func (p *Policy) CheckArgs(argv []string) Verdict {
	if denial, ok := unreadable(argv...); ok {
		return denial
	}
	if len(argv) == 0 {
		return Verdict{Decision: Ask, Reason: "there is no command"}
	}
	command, err := p.allow(argv)
	if err == nil {
		return Verdict{Decision: Allow, Reason: command.Name + " only reads", Command: command}
	}
	s := newShell(p)
	s.run(argv, "")
	return s.verdict(err)
}

// tidy removes what an editor or a paste adds to a line.
func tidy(line string) string {
	line = strings.TrimFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
	return strings.ReplaceAll(line, "\r\n", "\n")
}

func unreadable(words ...string) (denial Verdict, ok bool) {
	length := len(words) - 1
	for _, word := range words {
		length += len(word)
		if length > MaxLength {
			return Verdict{Decision: Deny, Reason: fmt.Sprintf("it is too long to check: keep it to %d bytes", MaxLength)}, true
		}
		if strings.IndexByte(word, 0) >= 0 {
			return Verdict{Decision: Deny, Reason: "it holds a zero byte, which no command can"}, true
		}
	}
	return Verdict{}, false
}

// literalCommand returns the words of a lone command that a shell would run just as it is written.
func literalCommand(statements []*syntax.Stmt) (argv []string, ok bool) {
	if len(statements) != 1 {
		return nil, len(statements) == 0
	}
	statement := statements[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || statement.Negated || statement.Background || len(statement.Redirs)+len(call.Assigns) > 0 {
		return nil, false
	}
	for _, word := range call.Args {
		text, ok := literalText(word.Parts, false)
		if !ok || syntax.SplitBraces(&syntax.Word{Parts: word.Parts}) && strings.ContainsAny(text, ",.") {
			return nil, false
		}
		argv = append(argv, text)
	}
	return argv, true
}

func literalText(parts []syntax.WordPart, quoted bool) (text string, ok bool) {
	for _, part := range parts {
		var more string
		switch part := part.(type) {
		case *syntax.Lit:
			more, ok = unescape(part.Value, quoted), quoted || !strings.ContainsAny(part.Value, wildcards+"~")
		case *syntax.SglQuoted:
			more, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			more, ok = literalText(part.Parts, true)
		default:
			ok = false
		}
		if !ok {
			return "", false
		}
		text += more
	}
	return text, true
}

// quote makes a caller's word fit for a one-line reason.
func quote(word string) string {
	const most = 80
	if len(word) > most {
		word = strings.ToValidUTF8(word[:most], "") + "…"
	}
	return strconv.Quote(withoutMarks.Replace(word))
}
