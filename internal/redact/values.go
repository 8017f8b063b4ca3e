package redact

import "strings"

// quoteAt returns the quote at at, in any of the spellings that files and logs give one.
func quoteAt(line string, at int) string {
	rest := line[at:]
	switch byteAt(line, at) {
	case '"', '\'', '`':
		return rest[:max(1, leading(rest, `"""`, `'''`))]
	case '\\', '%', '&':
		return rest[:leading(rest, `\"`, `\'`, `\\\"`, `\x22`, `\u0022`, "%22", "%27", "&quot;")]
	}
	return ""
}

// closingQuote returns the place of the quote that closes a string, or else the end of the line.
func closingQuote(line string, start int, quote string) (end int, closed bool) {
	// Each level of escaping doubles the backslashes of the level within.
	level := 2 * (len(quote) - len(strings.TrimLeft(quote, `\`)) + 1)
	for at := start; ; at = end + len(quote) {
		offset := strings.Index(line[at:], quote)
		if offset < 0 {
			return len(line), false
		}
		end = at + offset
		if escapes(line[at:end])%level != 0 {
			continue
		}
		// SQL and YAML double a quote to escape it, and the shell steps outside the string.
		inner := leading(line[end+len(quote):], quote, `\''`, `"'"'`)
		if inner == 0 || quote != "'" && quote != `"` {
			return end, true
		}
		end += inner
	}
}

// quotedAt returns the inside of the string that quote opens at at. A list of strings counts as one.
func quotedAt(line string, at int, quote string) (inside span, closed bool) {
	inside.start = at + len(quote)
	inside.end, closed = closingQuote(line, inside.start, quote)
	for listed := byteAt(line, blanks.back(line, at, longestName)-1) == '['; listed && closed; {
		comma := inside.end + len(quote)
		if byteAt(line, comma) != ',' || !strings.HasPrefix(line[blanks.skip(line, comma+1):], quote) {
			break
		}
		inside.end, closed = closingQuote(line, blanks.skip(line, comma+1)+len(quote), quote)
	}
	return inside, closed
}

// argumentAt returns the word at at, or the inside of the string there.
func argumentAt(line string, at int) span {
	if quote := quoteAt(line, at); quote != "" {
		inside, _ := quotedAt(line, at, quote)
		return inside
	}
	return span{at, wordEnd(line, at)}
}

// endsString reports whether there is a quote at at, and one that no more of a word follows.
func endsString(line string, at int) bool {
	after := at + len(quoteAt(line, at))
	return after > at && (after == len(line) || isAny(line[after], " \t,;)]}>"))
}

// startsPair reports whether another name=value begins at at.
func startsPair(line string, at int) bool {
	end := at + len(dotted.run(line, at, longestName))
	return letters.has(line, at) && end-at > 1 && byteAt(line, end) == '=' && end+1 < len(line) && line[end+1] != '='
}

// wordEnd returns the end of a bare value. Passwords hold every kind of punctuation, so it ends only
// at a space, one of the stops, or where the text around it plainly goes on.
func wordEnd(line string, start int, stops ...string) int {
	end := start
	for ; end < len(line); end++ {
		b := line[end]
		if alphanumeric[b] {
			continue
		}
		if b == '\\' && byteAt(line, end+1) == ' ' {
			end++
		} else if blanks[b] || b == '\r' || endsString(line, end) || leading(line[end:], stops...) > 0 ||
			isAny(b, "&;,") && startsPair(line, end+1) || b == '\\' && endsLine(line, end) {
			break
		}
	}
	for _, pair := range [...]string{",,", ";;", "()", "[]", "{}"} {
		if end > start && line[end-1] == pair[1] && !strings.Contains(line[start:end-1], pair[:1]) && leading(pair[1:], stops...) == 0 {
			end--
		}
	}
	return end
}

// endsLine reports whether the backslash at at is an escaped newline rather than part of a password.
func endsLine(line string, at int) bool {
	length := leading(line[at:], `\r\n`, `\n`)
	after := at + length
	return length > 2 || length > 0 && line[at+1] == 'n' &&
		(after == len(line) || isAny(line[after], `"\ `) || startsPair(line, after))
}

// phraseEnd returns the end of a bare value that may hold spaces, as one in a file of settings does.
// Without a space after the separator, the line may be a command that sets a variable first.
func phraseEnd(line string, start int, spaced bool) int {
	rest := line[start:]
	if !spaced && (strings.Contains(rest, " -") || strings.Contains(rest, " ./") || strings.Contains(rest, " /")) {
		return wordEnd(line, start)
	}
	for at := range len(rest) {
		if blanks[rest[at]] && (byteAt(rest, at+1) == '#' || startsPair(rest, at+1)) {
			rest = rest[:at]
			break
		}
	}
	return start + len(strings.TrimSuffix(strings.TrimRight(rest, " \t\r"), ";"))
}

// findKeyLike finds the value at at if it looks like a key, whatever it is called.
func findKeyLike(line string, at int) span {
	at += len(quoteAt(line, at))
	value := unpadded.run(line, at, sample)
	end := at + len(value)
	partOfMore := isAny(byteAt(line, end), ".:@=") && alphanumeric.has(line, end+1)
	if looksEncoded(value) || looksMade(value) && !partOfMore && !identifying.has(value) {
		return span{at, anyBase64.skip(line, at)}
	}
	return span{}
}

// looksChosen reports whether a word in a sentence looks like a password.
func looksChosen(text string) bool {
	return len(text) >= 6 && alphanumeric.has(text, 0) && digits.count(text) > 0 && letters.count(text) > 0 &&
		!strings.ContainsAny(text, "=:/")
}

var (
	switches = newVocabulary(`yes no true false on off null nil none undefined (null) (none) <nil> <none> ~ -
		enabled disabled required optional include omit same-origin`)
	// commonWords are those that follow a secret's name in messages, and in PAM's and NSS's files.
	commonWords = newVocabulary(`a an the is was are has have for to of in at by from with and or not no cannot can't
		could unable failed failure error invalid incorrect wrong bad missing empty expired revoked denied rejected refused
		required unknown unexpected unauthorized forbidden permission access connection context timeout open read dial get
		post rpc eof user password token authentication changed unchanged updated reset set accepted verified valid ok
		success successful mismatch found created deleted refreshed saved stored here too must files compat
		requisite sufficient substack`)
	keyFiles  = newVocabulary(`key pem crt pub json txt p12 pfx jks gpg asc keyring conf`)
	pathBytes = newAlphabet(plainBytes + "-_./~@:")
	variable  = newAlphabet(plainBytes + "_")
)

// longestHarmless bounds the work of judging a value. Any that is longer is a secret.
const longestHarmless = 256

// isHarmless reports whether a value only says where the secret is, or whether there is one.
func (n name) isHarmless(value string) bool {
	if value = strings.TrimSpace(value); len(value) > longestHarmless {
		return false
	}
	if strings.Trim(value, "*") == "" || switches.has(value) || isReference(value) {
		return true
	}
	if !pathBytes.all(value) || looksEncoded(value) {
		return false
	}
	if leading(value, "/", "./", "../", "~/") > 0 && (strings.Count(value, "/") > 1 || n.word == "pwd") {
		return true
	}
	dot := strings.LastIndexByte(value, '.')
	return n.word == "pass" && leading(value, "http://", "https://") > 0 ||
		n.word == "auth" && (lowers.all(value) || digits.all(value)) ||
		!n.password && dot > 0 && keyFiles.has(value[dot+1:])
}

// isReference reports whether a value is a variable, to be filled in from elsewhere.
func isReference(value string) bool {
	if inner, ok := strings.CutPrefix(value, "${"); ok {
		inner, ok = strings.CutSuffix(inner, "}")
		inner, _, _ = strings.Cut(strings.TrimSuffix(inner, ":-"), ":?") // no default, or a message
		return ok && dotted.all(inner)
	}
	inner, ok := strings.CutPrefix(value, "$")
	return ok && variable.all(inner) && (uppers.all(inner) || strings.Contains(inner, "_") && digits.count(inner) < 2) ||
		strings.HasPrefix(value, "{{") && strings.HasSuffix(value, "}}")
}

// isStructure reports whether text begins with something that has names and values of its own.
func isStructure(text string) bool {
	return text == "" || text == "{" || text == "[" || strings.HasPrefix(text, begin) ||
		leading(text, `{"`, `{\"`, "{'", "{ ", "{}", "{{ ", "[]", "[{", "${{ ", "$(") > 0
}

// isProse reports whether what follows a name and a colon is the rest of a message, as in
// "cannot get token: connection refused".
func (n name) isProse(line string, start int) bool {
	first := letters.run(line, start, longestName)
	after := start + len(first)
	if line[n.start:n.end] == "PASS" || strings.HasSuffix(line[:n.end], "(passwd") {
		return true
	}
	wordGoesOn := after < len(line) && !isAny(line[after], " :.,'\"") || alphanumeric.has(line, after+1) && !isAny(line[after], " '")
	if wordGoesOn || n.compound && n.beginsLine(line) {
		return false
	}
	if n.beginsLine(line) {
		// A file may well say "password: password". Tools name themselves passwd.
		return commonWords.has(first) && n.word == "passwd"
	}
	goesOn := byteAt(line, after) == ':' || byteAt(line, after) == ' ' && lowers.has(line, after+1) && !startsPair(line, after+1)
	if commonWords.has(first) {
		return goesOn || !n.password
	}
	return goesOn && !n.password && !n.compound && n.word != "pass" && n.word != "pwd"
}
