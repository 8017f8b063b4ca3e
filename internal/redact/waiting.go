package redact

import (
	"slices"
	"strings"
)

// A log that is read backwards, or from its tail, gives lines of a private key ahead of any border.
// The short last one may read like any word, so such a line waits for those below it to tell.

const (
	// mostWaiting is how many lines above a border may belong to it. A key of 4,096 bits has 50.
	mostWaiting = 64
	// longestKeyLine leaves room for a log's prefix. All that can wait must fit in a window.
	longestKeyLine = 384
)

var afterMessage = newAlphabet(" \t\r\n\"}")

// throughMessage returns a log's line up to the end of its message.
func throughMessage(line string) string {
	line, _, _ = strings.Cut(line, `\n"`) // Docker's JSON
	end := afterMessage.back(line, len(line), len(line))
	return line[:end-lineBreakBefore(line[:end], end)]
}

// loneWord returns the message of a log's line, if that is one word that could be a line of a key.
func loneWord(line string) span {
	if len(line) > longestKeyLine {
		return span{}
	}
	end := len(throughMessage(line))
	start := base64.back(line, end, widest)
	endsSentence := lowers.has(line, start-2) && blanks.has(line, start-1)
	// Every width is even, but for that of OpenPGP's checksum.
	if !startsMessage(line, start) || endsSentence || (end-start)%2 != 0 && line[start] != '=' {
		return span{}
	}
	return span{start, end}
}

// prefixWords counts the words before at. One program's lines in a log agree on it, whatever their times.
func prefixWords(line string, at int) (words uint8) {
	for range strings.FieldsSeq(line[:min(at, longestKeyLine)]) {
		words++
	}
	return words
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// loneWordAbove returns the line before the one that starts at at, and its lone word. A line with a
// mark has none, so that a second cleaning finds no more than the first.
func loneWordAbove(text string, at int) (line string, word span) {
	line = text[lineStart(text, max(0, at-1)):at]
	if word = loneWord(line); word.start == word.end || strings.Contains(line, Mark) || strings.Contains(line, dashes) {
		return line, span{}
	}
	return line, word
}

// waiting returns where the lines begin that cannot be judged until more text has come, or else
// the length of the text. Those before from are not looked at.
func waiting(text string, from int) int {
	text = text[from:]
	at := lineStart(text, len(text))
	if len(text)-at > longestKeyLine {
		return from + len(text)
	}
	for range mostWaiting {
		line, word := loneWordAbove(text, at)
		if word.start == word.end {
			break
		}
		at -= len(line)
	}
	return from + at
}

// findAboveBorders returns, in order, the lone words from from on that lead up to a private key's border.
func findAboveBorders(text string, from int, final bool) (found []span) {
	text = text[from:]
	for at := indexDashes(text); at < len(text); at += indexDashes(text[at:]) {
		start := lineStart(text, at)
		line, _, complete := strings.Cut(text[start:], "\n")
		at = start + len(line)
		border := nextBorder(line, 0)
		if border.class != private || !complete && !final || len(line) > longestKeyLine || strings.Contains(line, Mark) {
			continue
		}
		first, prefix := len(found), prefixWords(line, border.start)
		for n := range mostWaiting {
			above, word := loneWordAbove(text, start)
			// What comes before a header is a key's only if the log runs backwards, and then it is a full line.
			isShortAboveHeader := n == 0 && !border.footer && word.end-word.start < narrowest/2
			if word.start == word.end || prefixWords(above, word.start) != prefix || isShortAboveHeader {
				break
			}
			start -= len(above)
			found = append(found, span{from + start + word.start, from + start + word.end})
		}
		slices.Reverse(found[first:])
	}
	return found
}
