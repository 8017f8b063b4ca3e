package redact

import "strings"

// An alphabet is a set of bytes.
type alphabet [256]bool

func newAlphabet(members string) *alphabet {
	var a alphabet
	for i := range len(members) {
		a[members[i]] = true
	}
	return &a
}

const (
	digitBytes = "0123456789"
	lowerBytes = "abcdefghijklmnopqrstuvwxyz"
	upperBytes = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	plainBytes = digitBytes + lowerBytes + upperBytes
)

var (
	blanks       = newAlphabet(" \t")
	digits       = newAlphabet(digitBytes)
	lowers       = newAlphabet(lowerBytes)
	uppers       = newAlphabet(upperBytes)
	letters      = newAlphabet(lowerBytes + upperBytes)
	hexadecimal  = newAlphabet(digitBytes + "abcdefABCDEF")
	capitals     = newAlphabet(upperBytes + digitBytes + "_")
	alphanumeric = newAlphabet(plainBytes)
	base64       = newAlphabet(plainBytes + "+/=")
	base64URL    = newAlphabet(plainBytes + "-_")
	anyBase64    = newAlphabet(plainBytes + "+/=-_")
	unpadded     = newAlphabet(plainBytes + "+/-_")
	dotted       = newAlphabet(plainBytes + "-_.")
)

// has reports whether text has a member at that place, which may lie outside it.
func (a *alphabet) has(text string, at int) bool { return uint(at) < uint(len(text)) && a[text[at]] }

// skip returns the end of the run of members that starts at at.
func (a *alphabet) skip(text string, at int) int {
	for a.has(text, at) {
		at++
	}
	return at
}

// run returns the run of members that starts at at, cut to limit bytes.
func (a *alphabet) run(text string, at, limit int) string {
	return text[at:a.skip(text[:min(len(text), at+limit)], at)]
}

// back returns the start of the run of members that ends at at, going back limit bytes at most.
func (a *alphabet) back(text string, at, limit int) int {
	for ; limit > 0 && a.has(text, at-1); limit-- {
		at--
	}
	return at
}

func (a *alphabet) all(text string) bool { return a.skip(text, 0) == len(text) }

func (a *alphabet) count(text string) (members int) {
	for i := range len(text) {
		if a[text[i]] {
			members++
		}
	}
	return members
}

// longest returns the length of the longest run of members.
func (a *alphabet) longest(text string) (length int) {
	run := 0
	for i := range len(text) {
		run++
		if !a[text[i]] {
			run = 0
		}
		length = max(length, run)
	}
	return length
}

// byteAt returns zero outside the text.
func byteAt(text string, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

func isAny(b byte, members string) bool { return strings.IndexByte(members, b) >= 0 }

// folded has each byte in lower case.
var folded = func() (table [256]byte) {
	for b := range table {
		table[b] = byte(b)
		if uppers[b] {
			table[b] += 'a' - 'A'
		}
	}
	return table
}()

func hasPrefixFold(text, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if folded[text[i]] != folded[prefix[i]] {
			return false
		}
	}
	return true
}

// leading returns the length of the first of the prefixes that text has, in any letter case, or zero.
func leading(text string, prefixes ...string) int {
	for _, prefix := range prefixes {
		if hasPrefixFold(text, prefix) {
			return len(prefix)
		}
	}
	return 0
}

// A vocabulary is a set of words, in any letter case. They are filed by length, which rules out most
// of them sooner than a hash could be made.
type vocabulary [][]string

func newVocabulary(words string) (v vocabulary) {
	for word := range strings.FieldsSeq(words) {
		for len(v) <= len(word) {
			v = append(v, nil)
		}
		v[len(word)] = append(v[len(word)], word)
	}
	return v
}

func (v vocabulary) has(word string) bool {
	return len(word) < len(v) && leading(word, v[len(word)]...) > 0
}

// escapes counts the backslashes that text ends with.
func escapes(text string) int { return len(text) - len(strings.TrimRight(text, `\`)) }

// startsWord reports whether a word can start here: after no letter or digit, or after one that ends
// an escape (\n, \x22, \u003d, %3D, #012) or a terminal's colour.
func startsWord(line string, at int) bool {
	return !alphanumeric.has(line, at-1) || byteAt(line, at-2) == '\\' || byteAt(line, at-3) == '%' ||
		byteAt(line, at-4) == '\\' || byteAt(line, at-4) == '#' || byteAt(line, at-6) == '\\' ||
		line[at-1] == 'm' && byteAt(line, colour.back(line, at-1, longestColour)-1) == escape
}

const escape, longestColour = 0x1b, 16

var colour = newAlphabet(digitBytes + "[;")

// looksRandom tells base64 from words and paths: it has both letter cases in number, and keeps
// changing between them and digits.
func looksRandom(text string) bool {
	if 8*uppers.count(text) < len(text) || 8*lowers.count(text) < len(text) {
		return false
	}
	changes := 0
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if alphanumeric[a] && alphanumeric[b] && (uppers[a] != uppers[b] || digits[a] != digits[b]) {
			changes++
		}
	}
	return 4*changes >= len(text)
}

// looksMade reports whether text is one word with both letters and digits, as few real words are.
func looksMade(text string) bool {
	return len(text) >= 6 && alphanumeric.all(text) && !letters.all(text) && !digits.all(text)
}

// looksEncoded reports whether text is a long run of base64, hexadecimal or the like.
func looksEncoded(text string) bool {
	text = strings.TrimRight(text, "=")
	if len(text) < 20 {
		return false
	}
	// Names in camel case change often too, but are mostly small letters.
	return looksMade(text) && digits.count(text) > 2 ||
		looksRandom(text) && alphanumeric.longest(text) >= 10 && 10*lowers.count(text) < 7*len(text)
}
