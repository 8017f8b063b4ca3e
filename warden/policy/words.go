package policy

import (
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const wildcards = "*?["

// gap stands where bash would split a word. It cannot occur in a command.
const gap = "\x00"

var blanksToGaps = strings.NewReplacer(" ", gap, "\t", gap, "\n", gap)

// fields expands words into arguments. Wildcards stay as they are.
func (s *shell) fields(words []*syntax.Word, input string) (fields []string) {
	for _, word := range words {
		if word == nil {
			continue
		}
		braced := &syntax.Word{Parts: word.Parts}
		syntax.SplitBraces(braced)
		for _, parts := range s.alternatives(braced.Parts) {
			text := s.expand(parts, false, input)
			if text == "" && len(parts) > 0 && isQuoted(parts[0]) {
				fields = append(fields, "")
			}
			fields = append(fields, strings.FieldsFunc(text, func(r rune) bool { return r == 0 })...)
		}
	}
	return fields
}

func isQuoted(part syntax.WordPart) bool {
	_, single := part.(*syntax.SglQuoted)
	_, double := part.(*syntax.DblQuoted)
	return single || double
}

// text expands a word that is not split.
func (s *shell) text(word *syntax.Word, input string) string {
	if word == nil {
		return ""
	}
	return strings.ReplaceAll(s.expand(word.Parts, false, input), gap, " ")
}

func (s *shell) document(redirect *syntax.Redirect) string {
	switch delimiter := redirect.Word.Lit(); {
	case redirect.Hdoc == nil:
		return ""
	case delimiter == "" || strings.Contains(delimiter, `\`): // quoted, so nothing is expanded
		return redirect.Hdoc.Lit()
	}
	return strings.ReplaceAll(s.expand(redirect.Hdoc.Parts, true, ""), gap, " ")
}

// alternatives expands braces.
func (s *shell) alternatives(parts []syntax.WordPart) [][]syntax.WordPart {
	all := [][]syntax.WordPart{nil}
	for _, part := range parts {
		choices := [][]syntax.WordPart{{part}}
		if braces, ok := part.(*syntax.BraceExp); ok {
			choices = s.choices(braces)
		}
		var longer [][]syntax.WordPart
		for _, start := range all {
			for _, choice := range choices {
				if !s.spend(1 + len(start) + len(choice)) {
					return nil
				}
				longer = append(longer, append(start[:len(start):len(start)], choice...))
			}
		}
		all = longer
	}
	return all
}

func (s *shell) choices(braces *syntax.BraceExp) (choices [][]syntax.WordPart) {
	if braces.Sequence {
		// Letters can spell a name. For a longer run of numbers, its ends will do.
		if from, to := braces.Elems[0].Lit(), braces.Elems[1].Lit(); len(from) == 1 && len(to) == 1 {
			for letter := min(from[0], to[0]); letter <= max(from[0], to[0]); letter++ {
				choices = append(choices, []syntax.WordPart{&syntax.Lit{Value: string(rune(letter))}})
			}
			return choices
		}
	}
	for _, element := range braces.Elems {
		choices = append(choices, s.alternatives(element.Parts)...)
	}
	return choices
}

func (s *shell) expand(parts []syntax.WordPart, quoted bool, input string) string {
	var text strings.Builder
	s.spend(stepCost)
	for _, part := range parts {
		var more string
		split := false
		switch part := part.(type) {
		case *syntax.Lit:
			more = unescape(part.Value, quoted)
			if text.Len() == 0 && !quoted && strings.HasPrefix(part.Value, "~") {
				more = s.tilde(more)
			}
		case *syntax.SglQuoted:
			more = part.Value
			if part.Dollar {
				more, _, _ = strings.Cut(decodeEscapes(more), gap)
			}
		case *syntax.DblQuoted:
			more = s.expand(part.Parts, true, input)
		case *syntax.ParamExp:
			more = s.nested(func() string { return s.parameter(part, input) })
			split = !quoted || part.Index != nil || part.Param != nil && part.Param.Value == "@"
		case *syntax.CmdSubst:
			more = strings.TrimRight(s.apart(func() string { return s.list(part.Stmts, input) }), "\n")
			split = !quoted
		case *syntax.ProcSubst:
			more = pipeName + s.apart(func() string { return s.list(part.Stmts, input) })
		case *syntax.ExtGlob:
			more = part.Pattern.Value
			if part.Op == syntax.GlobExcept {
				more = "*"
			}
		default:
			s.inside(part, input)
			more = unknown
		}
		if !s.spend(len(more)) {
			return ""
		}
		if split {
			more = blanksToGaps.Replace(more)
		}
		text.WriteString(more)
	}
	return text.String()
}

func (s *shell) tilde(word string) string {
	user, _ := cutName(word[1:])
	home := "/home/" + user
	switch user {
	case "":
		home = s.variables["HOME"]
	case "root":
		home = "/root"
	case "+":
		home = s.folder
	}
	return home + word[1+len(user):]
}

func (s *shell) parameter(p *syntax.ParamExp, input string) string {
	if p.Param == nil || p.Length || p.Slice != nil || p.Repl != nil {
		s.inside(p, input)
		return unknown
	}
	if p.Index != nil {
		s.inside(p.Index, input)
	}
	value := s.variable(p.Param.Value)
	if p.Excl {
		value = s.variable(value)
	}
	if p.Exp == nil {
		return value
	}
	other := s.text(p.Exp.Word, input)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if value == "" {
			return other
		}
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return other
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		value = strings.TrimSuffix(value, other)
	}
	if value == "" {
		return unknown // ${x:?} stops the shell
	}
	return value
}

// unescape removes the backslashes that bash would, outside or inside double quotes.
func unescape(text string, quoted bool) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

var escape = regexp.MustCompile(`\\(x[[:xdigit:]]{1,2}|u[[:xdigit:]]{1,4}|U[[:xdigit:]]{1,8}|[0-7]{1,3}|[nt\\'"])`)

// decodeEscapes reads text as $'...' and printf do.
func decodeEscapes(text string) string {
	return escape.ReplaceAllStringFunc(text, func(sequence string) string {
		digits, base := sequence[1:], 8
		switch sequence[1] {
		case 'n':
			return "\n"
		case 't':
			return "\t"
		case '\\', '\'', '"':
			return digits
		case 'x', 'u', 'U':
			digits, base = digits[1:], 16
		}
		code, _ := strconv.ParseUint(digits, base, 32) // the pattern admits nothing else
		return string(rune(code))
	})
}
