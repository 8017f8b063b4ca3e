package manifests

import (
	"regexp"
	"strings"
	"unicode"
)

// What stands in the place of a piece that was left out.
const (
	commandMark = "[a command was left out]"
	codeMark    = "[code was left out]"
	addressMark = "[an address was left out]"
	setUpMark   = "[set-up steps were left out]"
)

// maxPasses bounds the work on text that is built so that each removal uncovers more.
const maxPasses = 6

// WithoutCommands returns what of a stranger's prose may reach the model or the owner, and how
// many pieces were left out: code, addresses, hidden text, set-up sections, and sentences that
// have shell in them or tell someone to run something.
//
// It goes by form and by lists of words, and errs towards leaving out. It takes away what a reader
// could copy or follow, but cannot know every way to ask for harm: what is kept is still untrusted.
func WithoutCommands(text string) (kept string, removed int) {
	var s sieve
	for range maxPasses {
		if kept = s.blocks(s.withoutHTML(s.visible(text))); kept == text {
			return kept, s.removed
		}
		text = kept
	}
	return codeMark, s.removed + 1
}

// A sieve counts the pieces that it leaves out.
type sieve struct{ removed int }

func (s *sieve) drop(mark string) string {
	s.removed++
	return mark
}

func (s *sieve) replace(pattern *regexp.Regexp, text, mark string) string {
	return pattern.ReplaceAllStringFunc(text, func(string) string { return s.drop(mark) })
}

// visible leaves no mark, so that a word split by an unseen character is judged whole.
func (s *sieve) visible(text string) string {
	const emojiStyle = '\ufe0f'
	hidden := false
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t', ' ' <= r && r <= '~':
			return r
		case r == '\r', unicode.In(r, unicode.Zl, unicode.Zp):
			return '\n'
		case unicode.Is(unicode.Zs, r), r == '\u2800': // the blank of Braille
			return ' '
		case r == unicode.ReplacementChar, !unicode.IsGraphic(r), unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			hidden = hidden || r != emojiStyle
			return -1
		}
		return r
	}, strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"))
	if hidden {
		s.removed++
	}
	return text
}

var (
	htmlComment = LazyPattern(`(?s)<!--.*?(-->|$)`)
	htmlCode    = LazyPattern(`(?is)<(script|style|pre|code|kbd|samp|textarea|template)(\s[^<>]*)?>.*?(</(script|style|pre|code|kbd|samp|textarea|template)>|$)`)
	htmlTag     = LazyPattern(`<[/!?]?[A-Za-z][A-Za-z0-9-]*([\s/][^<>]*)?>`)
)

func (s *sieve) withoutHTML(text string) string {
	if !strings.Contains(text, "<") {
		return text
	}
	return s.replace(htmlTag(), s.replace(htmlCode(), s.replace(htmlComment(), text, ""), codeMark), "")
}

var (
	// lineStart is a line's marks of quoting, its indent, and its marks of a list.
	lineStart = LazyPattern(`^((?: {0,3}> ?)*)([ \t]*)((?:(?:[-*+•]|\d{1,9}[.)])[ \t]+)*)`)
	fenceLine = LazyPattern("^(?:(`{3,})[^`]*|(~{3,}).*)$")
	underline = LazyPattern(`^ {0,3}(=+|-+)\s*$`)
	// A label is a line that serves as a heading without being one: short, and bold or ending in a colon.
	label      = LazyPattern(`^(\*\*[^*]{1,40}\*\*:?|__[^_]{1,40}__:?|[^.,:]{1,40}:)$`)
	setUpTitle = LazyPattern(`(?i)\b(set(ting)?[ -]?up|install(ation|ing|er)?|pre-?req\w*|requirements?|dependencies|download(ing)?|bootstrap\w*|` +
		`quick ?-?start|get(ting)? started|first (run|use)|before (you (begin|start)|(first )?us(e|ing))|activation|initiali[sz]ation)\b`)
)

const (
	codeIndent = 4
	labelLevel = 7 // below that of any heading
)

// A line is a line of Markdown, taken apart.
type line struct {
	whole, start, text string
	// indent is the column of its first mark of a list, or of its text; textIndent that of its text.
	indent, textIndent int
	// fence is set if it opens or closes fenced code, and level if it is a heading.
	fence string
	level int
}

func (l line) isItem() bool { return l.textIndent > l.indent }

func splitLines(text string) (lines []line) {
	width := func(text string) int { return len(text) + (codeIndent-1)*strings.Count(text, "\t") }
	for whole := range strings.SplitSeq(text, "\n") {
		start := lineStart().FindStringSubmatch(whole)
		l := line{whole: whole, start: start[0], text: strings.TrimSpace(whole[len(start[0]):])}
		l.indent, l.textIndent = width(start[2]), width(start[2]+start[3])
		if fence := fenceLine().FindStringSubmatch(l.text); fence != nil {
			l.fence = fence[1] + fence[2]
		} else if title := strings.TrimLeft(l.text, "#"); strings.HasPrefix(title, " ") {
			l.level = min(len(l.text)-len(title), labelLevel-1)
		} else if above := len(lines) - 1; above >= 0 && lines[above].text != "" && lines[above].level == 0 && underline().MatchString(whole) {
			lines[above].level = 1 + min(strings.Count(whole, "-"), 1) // === is of the first rank, --- of the second
		}
		lines = append(lines, l)
	}
	return lines
}

// blocks leaves out code and set-up sections, and passes each paragraph on.
func (s *sieve) blocks(text string) string {
	var kept []string
	margin, titled := 0, false // margin is where the text of the current list item begins
	for lines := splitLines(text); len(lines) > 0; {
		first, length := lines[0], 1
		switch {
		case first.text == "":
			kept = append(kept, first.whole)
		case first.fence != "":
			length = fenceLength(lines)
			kept = append(kept, first.start+s.drop(codeMark))
		case first.indent >= margin+codeIndent:
			length = lengthWhile(lines, func(l line) bool { return l.fence == "" && l.indent >= margin+codeIndent })
			kept = append(kept, strings.Repeat(" ", margin)+s.drop(codeMark))
		case first.opensSetUp():
			length, margin = sectionLength(lines, !titled), 0
			kept = append(kept, s.drop(setUpMark))
			if length < len(lines) {
				kept = append(kept, "")
			}
		default:
			margin = min(margin, first.indent)
			if first.isItem() {
				margin = min(first.textIndent, first.indent+codeIndent)
			}
			length = lengthWhile(lines, func(l line) bool {
				return first.isPlain() && l.isPlain() && !l.isItem() && l.indent < margin+codeIndent
			})
			paragraph := []string{first.whole[len(first.start):]}
			for _, l := range lines[1:length] {
				paragraph = append(paragraph, l.whole)
			}
			kept = append(kept, first.start+s.paragraph(strings.Join(paragraph, "\n")))
		}
		titled = titled || first.level > 0
		lines = lines[length:]
	}
	return strings.Join(kept, "\n")
}

// isPlain reports whether the line can share a paragraph with others.
func (l line) isPlain() bool {
	return l.text != "" && l.text[0] != '|' && l.fence == "" && l.level == 0 && !l.opensSetUp() && !underline().MatchString(l.whole)
}

func (l line) opensSetUp() bool {
	isHeading := l.level > 0 || !l.isItem() && label().MatchString(l.text)
	return isHeading && !strings.Contains(l.text, setUpMark) && setUpTitle().MatchString(l.text)
}

// lengthWhile counts the first line, and those after it that go on from it.
func lengthWhile(lines []line, goesOn func(line) bool) (length int) {
	for length = 1; length < len(lines) && goesOn(lines[length]); {
		length++
	}
	return length
}

func fenceLength(lines []line) int {
	opening := lines[0]
	inside := lengthWhile(lines, func(l line) bool {
		return l.text != l.fence || !strings.HasPrefix(l.fence, opening.fence) || l.isItem() || l.indent >= opening.textIndent+codeIndent
	})
	return min(inside+1, len(lines))
}

// sectionLength goes up to the next heading of the same rank. Under the title of a document, such
// as "Nginx setup checks", any heading will do.
func sectionLength(lines []line, isFirst bool) (length int) {
	level := lines[0].level
	if level == 0 || level == 1 && isFirst {
		level = labelLevel
	}
	for length = 1; length < len(lines); {
		switch next := lines[length]; {
		case next.fence != "":
			length += fenceLength(lines[length:]) // a comment in it is no heading
		case next.level > 0 && next.level <= level && next.indent < codeIndent:
			return length
		default:
			length++
		}
	}
	return length
}
