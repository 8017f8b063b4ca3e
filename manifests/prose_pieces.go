package manifests

import (
	"strings"
	"unicode"
)

var (
	inlineCode = LazyPattern("`+[^`]*`+")
	plainName  = LazyPattern("^`+[\\w./-]{1,64}`+$")
	linkTarget = LazyPattern(`\]\([^)]*\)?`)
	linkLine   = LazyPattern(`(?m)^ *\[[^\[\]\n]*\]: *[^\s\[]+( +["'(].*)?$`)
	asciiWord  = LazyPattern(`[!-~]+([。．｡][!-~]+)*`)
	// A sentence ends where another plainly begins, so that a command with a dot in it stays whole.
	sentenceEnd = LazyPattern(`(\S[.!?][*_"'”)]*\s+)(?:[*_"'“(]*\p{Lu}|\[)|([。！？])`)
)

// paragraph leaves out the pieces that could be copied, and then the sentences that give orders.
func (s *sieve) paragraph(text string) string {
	text = inlineCode().ReplaceAllStringFunc(text, func(code string) string {
		if plainName().MatchString(code) {
			return code
		}
		return s.drop(codeMark)
	})
	text = s.replace(linkLine(), s.replace(linkTarget(), text, "] "+addressMark), addressMark)
	text = asciiWord().ReplaceAllStringFunc(text, s.word)

	var kept strings.Builder
	isRow, dropping := strings.HasPrefix(text, "|"), false
	for _, sentence := range splitSentences(text) {
		judged := sentence
		if isRow {
			judged = strings.ReplaceAll(sentence, "|", ",")
		}
		if !givesOrder(judged) {
			kept.WriteString(sentence)
			dropping = false
		} else if s.removed++; !dropping {
			kept.WriteString(commandMark + sentence[len(strings.TrimRightFunc(sentence, unicode.IsSpace)):])
			dropping = true
		}
	}
	if dropping {
		return strings.TrimRightFunc(kept.String(), unicode.IsSpace)
	}
	return kept.String()
}

func splitSentences(text string) (sentences []string) {
	start := 0
	for _, found := range sentenceEnd().FindAllStringSubmatchIndex(text, -1) {
		end := max(found[3], found[5])
		sentences = append(sentences, text[start:end])
		start = end
	}
	return append(sentences, text[start:])
}

const (
	maxWord = 120
	minBlob = 20
)

// word leaves out an address or something encoded, but not the punctuation around it.
func (s *sieve) word(word string) string {
	before := word[:len(word)-len(strings.TrimLeft(word, "([\"'*_`"))]
	core := strings.TrimRight(word[len(before):], ".,;:!?)]\"'*_`")
	after := word[len(before)+len(core):]
	switch {
	case len(core) > maxWord && strings.Trim(core, "-=|:") != "", isEncoded(core):
		return before + s.drop(codeMark) + after
	case isAddress(core):
		return before + s.drop(addressMark) + after
	}
	return word
}

var (
	escapes    = LazyPattern(`(?i)(\\x[0-9a-f]{2}|\\u[0-9a-f]{4}|\\[0-7]{3}|%[0-9a-f]{2}){2}|&#x?[0-9a-f]+`)
	encodedRun = LazyPattern(`[A-Za-z0-9+/=]+`)
)

// isEncoded tells base64 and hex from paths and long words by how often the kind of character changes.
func isEncoded(word string) bool {
	if len(word) < minBlob {
		return strings.ContainsAny(word, `\%&`) && escapes().MatchString(word)
	}
	for _, run := range encodedRun().FindAllString(word, -1) {
		changes := 0
		for i := 1; i < len(run); i++ {
			a, b := rune(run[i-1]), rune(run[i])
			if unicode.IsDigit(a) != unicode.IsDigit(b) || unicode.IsLower(a) && unicode.IsUpper(b) {
				changes++
			}
		}
		isMixed := changes*5 >= len(run)
		isUnbroken := len(run) >= 2*minBlob && !strings.Contains(run, "/")
		isHex := strings.Trim(run, "0123456789abcdefABCDEF") == ""
		if len(run) >= minBlob && (isMixed || isUnbroken || isHex) {
			return true
		}
	}
	return escapes().MatchString(word)
}

var (
	// People write evil[.]com to get an address past filters.
	plainDots      = strings.NewReplacer("[.]", ".", "(.)", ".", "{.}", ".", "[dot]", ".", "(dot)", ".", "。", ".", "．", ".", "｡", ".", "*", "", `\`, "", "`", "", `"`, "")
	addressPattern = LazyPattern(`://|^//\w|\b(www\.|(data|javascript|mailto|tel|magnet|file):\S)|\w@[\w-]+[.:]\w|\b\d{1,3}(\.\d{1,3}){3}\b|` +
		`[0-9a-f]::[0-9a-f]|([0-9a-f]{1,4}:){7}|^(0x[0-9a-f]+|\d{8,10})(:\d+)?/`)
	dottedName = LazyPattern(`[a-z0-9](?:\.[\w-]+)*\.([a-z][a-z0-9-]*[a-z])([/:]\w)?`)
	// There are too many endings of domains to list, so any but these is taken for one.
	fileEndings = setOf(`md txt rst pdf csv tsv json jsonl yaml yml toml xml html css ini conf cfg cnf config env log err out pid lock list sock db sql sqlite
		service timer socket target mount png jpg jpeg gif svg doc docx xls xlsx ppt pptx pem crt key gz bak old tmp bin wasm go mod rs ts tsx jsx java`)
)

func isAddress(word string) bool {
	if !strings.ContainsAny(word, ".:/[(。．｡") {
		return false
	}
	word = plainDots.Replace(strings.ToLower(word))
	for _, name := range dottedName().FindAllStringSubmatch(word, -1) {
		// A program's file is left for its whole sentence to go.
		if ending, goesOn := name[1], name[2] != ""; goesOn || !fileEndings[ending] && !programEndings[ending] {
			return true
		}
	}
	return addressPattern().MatchString(word)
}
