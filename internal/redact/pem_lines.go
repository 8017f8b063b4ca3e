package redact

import "strings"

// lineBreak returns the length of the escaped newline at at, or zero.
func lineBreak(line string, at int) int {
	return leading(line[at:], `\n`, `\r`, `\\n`, `\\r`, "#012", "#015", "%0a", "%0d", `\x0a`)
}

// lineBreakBefore returns the length of the escaped newline that ends at at, or zero.
func lineBreakBefore(line string, at int) int {
	for length := min(at, len("#012")); length > 0; length-- {
		if lineBreak(line, at-length) == length {
			return length
		}
	}
	return 0
}

// findBody adds what belongs to a private key in a part of a line that lies inside its block.
func findBody(found []span, line string, part span) []span {
	closed := part.end < len(line)
	line = line[:part.end]
	at := part.start
	if at > 0 {
		// The body follows its header on the same line, with whatever became of its newlines.
		for blanks.has(line, at) || lineBreak(line, at) > 0 {
			at += max(1, lineBreak(line, at))
		}
		end := at
		for end < len(line) && quoteAt(line, end) == "" {
			end++
		}
		if closed && end == len(line) || len(base64.run(line, at, sample)) >= 16 {
			for end > at && (blanks[line[end-1]] || lineBreakBefore(line, end) > 0) {
				end -= max(1, lineBreakBefore(line, end))
			}
			end = max(at, end)
			if at < end {
				found = append(found, span{at, end})
			}
			at = end
		}
	}
	for w := nextWord(line, at); w.start < w.end; w = nextWord(line, w.end) {
		text := line[w.start:w.end]
		alone := part.start == 0 && blanks.back(line, w.start, sample) == 0 && endsMessage(line, w.end)
		if alone || len(text) >= 40 && !hexadecimal.all(text) || endsMessage(line, w.end) && mayBeBody(line, w) {
			found = append(found, w)
		}
	}
	return found
}

// mayBeBody tells a short line of a key from the last word of another program's message.
func mayBeBody(line string, w span) bool {
	text := line[w.start:w.end]
	// A name is followed by its value: "log": in JSON, and msg=" in logfmt.
	if !startsMessage(line, w.start) || byteAt(line, w.end+1) == ':' || line[w.end-1] == '=' && quoteAt(line, w.end) != "" && !endsQuoted(line, w) {
		return false
	}
	// An OpenVPN key is 32 hexadecimal digits a line.
	return len(text) >= 20 && !strings.HasPrefix(text, "/") ||
		len(text) >= 4 && (uppers.count(text[1:]) > 0 || strings.ContainsAny(text, "+=") || len(text)%4 == 0 && looksMade(text))
}

// endsQuoted reports whether the quote after a word closes a string, since one was opened before it.
func endsQuoted(line string, w span) bool {
	return strings.Count(line[max(0, w.start-longestKeyLine):w.start], quoteAt(line, w.end))%2 == 1
}

// nextWord returns the next run of base64, in which JSON may have escaped the slashes.
func nextWord(line string, at int) span {
	for at < len(line) && !base64[line[at]] {
		at += max(1, lineBreak(line, at))
	}
	end := base64.skip(line, at)
	for strings.HasPrefix(line[end:], `\/`) {
		end = base64.skip(line, end+1)
	}
	return span{at, end}
}

// startsMessage reports whether at is where a line of text could have begun, before it was logged.
func startsMessage(line string, at int) bool {
	return at == 0 || isAny(line[at-1], " \t\"'|") || lineBreakBefore(line, at) > 0
}

// endsMessage reports whether at is where it could have ended.
func endsMessage(line string, at int) bool {
	return blanks.skip(line, at) == len(line) || lineBreak(line, at) > 0 || quoteAt(line, at) != ""
}

// findFullLines adds what looks like a full line of a key whose header was not seen. Nothing tells
// that from a line of a certificate.
func findFullLines(found []span, line string, at int) []span {
	// Each probe looks back from a full line ahead, so ordinary text is mostly stepped over.
	for at+narrowest <= len(line) {
		if start := base64.back(line, at+narrowest, narrowest); start > at {
			at = start
			continue
		}
		w := nextWord(line, at)
		if at > 0 && lineBreak(line, at-1) > 0 {
			w = nextWord(line, at-1) // the n of \n is not part of it
		}
		width := w.end - w.start
		isFull := width == narrowest || width == 70 || width == widest
		if isFull && isBodyLine(line, w) && looksRandom(line[w.start:w.end]) {
			found = append(found, w)
		}
		at = max(at+1, w.end)
	}
	return found
}

// findLastLine adds what looks like the short last line of such a key.
func findLastLine(found []span, line string, at int) []span {
	for w := nextWord(line, at); w.start < w.end; w = nextWord(line, w.end) {
		text := strings.TrimRight(line[w.start:w.end], "=")
		width := w.end - w.start
		// In one line of JSON among others, only a newline of its own sets it apart from an id.
		if width%2 != 0 || width > widest || strings.Contains(text, "=") || !isBodyLine(line, w) || quoteAt(line, w.end) != "" ||
			byteAt(line, w.start-2) == '=' {
			continue
		}
		if padded := len(text) < width; padded && uppers.count(text) > 0 && (width >= 8 && looksRandom(text) || width-len(text) == 2) ||
			width%4 == 0 && width >= 12 && looksRandom(text) && 3*lowers.count(text) < 2*width {
			found = append(found, w)
		}
	}
	return found
}

func isBodyLine(line string, w span) bool {
	// A public key of SSH begins with the length of its type's name.
	return startsMessage(line, w.start) && endsMessage(line, w.end) &&
		leading(line[w.start:], "AAAAC3Nza", "AAAAB3Nza", "AAAAE2Vj") == 0
}
