package redact

import "strings"

var indentation = newAlphabet(" \t-#;")

// findValue finds what is assigned to the name, in whichever syntax.
func (n name) findValue(line string) (span, block) {
	at := n.end
	if byteAt(line, at) == escape { // a log in colour
		at += len(colour.run(line, at+1, longestColour)) + 1
		at += leading(line[at:], "m")
	}
	quote := quoteAt(line, at)
	at += len(quote)
	at += leading(line[at:], "]", "%5d")
	gap := blanks.run(line, at, longestName)
	at += len(gap)
	rest := line[at:]
	before := byteAt(line, n.start-1)
	switch {
	case rest == "":
		if n.weight == strong && strings.HasSuffix(strings.TrimRight(line[:n.start], ` "'`), "name:") {
			return span{}, block{kind: labelled}
		}
	case rest[0] == '>' && (before == '<' || before == ':' || quote != ""):
		return n.findInElement(line, at+1)
	case quote != "" && labelledValue(line, at) > 0:
		return n.findAssigned(line, labelledValue(line, at), '=')
	case rest[0] == ',' && quote != "":
		// define('PASSWORD', 'x') and ["--password", "x"], but no other list of strings.
		if start := blanks.skip(line, at+1); quoteAt(line, start) != "" &&
			(n.isFlag(line) && byteAt(line, start+1) != '-' || strings.HasSuffix(strings.TrimRight(line[:n.start], ` "'\`), "(")) {
			return n.findAssigned(line, start, '=')
		}
	case rest[0] == '(' && n.password && quoteAt(line, at+1) != "":
		return n.findAssigned(line, at+1, '=')
	case strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "://"), before == '{' && leading(rest, ":?", ":-}") > 0:
	case leading(rest, assigning...) > 0:
		return n.findAssigned(line, at+leading(rest, assigning...), '=')
	case leading(rest, ":", "%3a") > 0:
		if before == '/' || architectures.has(alphanumeric.run(line, at+1, longestName)) {
			return nothing() // "/etc/passwd: Permission denied", and dpkg's "passwd:amd64"
		}
		return n.findAssigned(line, at+leading(rest, ":", "%3a"), ':')
	case gap != "" && before != '/':
		return n.findSpaced(line, at)
	}
	return nothing()
}

var architectures = newVocabulary(`amd64 arm64 armhf i386`)

var assigning = []string{"=>", ":=", "== ", "=", "%3d", `\u003d`}

func (n name) isFlag(line string) bool { return line[n.start] == '-' }

// beginsLine reports whether the name is the first thing on its line, as in a file of settings.
func (n name) beginsLine(line string) bool {
	before := strings.TrimSuffix(line[:n.start], "export ")
	return len(before) <= sample && indentation.all(before)
}

// labelledValue returns where the value begins after a value= or "value": at at, or else zero.
func labelledValue(line string, at int) int {
	at += len(labelGap.run(line, at, longestName))
	if !hasPrefixFold(line[at:], "value") {
		return 0
	}
	at += len("value")
	at += len(quoteAt(line, at))
	if !isAny(byteAt(line, at), ":=") {
		return 0
	}
	return at + 1
}

var labelGap = newAlphabet(" \t,\"'\\")

// findAssigned finds the value after a separator, which is '=' or ':'.
func (n name) findAssigned(line string, at int, separator byte) (span, block) {
	start := blanks.skip(line, at)
	spaced := start > at
	if spaced && separator == '=' && at == n.end+1 && !n.beginsLine(line) {
		return nothing() // password= user=bob
	}
	if list := start + 1; byteAt(line, start) == '[' && quoteAt(line, blanks.skip(line, list)) != "" {
		start = blanks.skip(line, list)
	}
	start += leading(line[start:], "password(") // SQL
	if below := n.opensBlock(line, start, separator); below.kind != noBlock {
		return span{}, below
	}
	if n.word == "authorization" || n.word == "cookie" {
		if secret, ok := n.findHeader(line, start); ok {
			return secret, block{}
		}
	}
	if n.weight == weak {
		return findKeyLike(line, start), block{}
	}
	if isStructure(line[start:]) {
		return nothing()
	}
	if quote := quoteAt(line, start); quote != "" {
		if quote == n.enclosingQuote(line) && endsString(line, start) {
			return nothing() // "PASSWORD=", "USER=bob"
		}
		return n.findQuoted(line, start, quote)
	}
	if separator == ':' && n.isProse(line, start) {
		return nothing()
	}
	value := span{start, n.bareEnd(line, start, spaced)}
	if n.isHarmless(line[value.start:value.end]) {
		return nothing()
	}
	return value, block{}
}

// enclosingQuote returns the quote before the name, if the value is inside it too.
func (n name) enclosingQuote(line string) string {
	if !isAny(byteAt(line, n.start-1), `"'`) || quoteAt(line, n.end) != "" {
		return ""
	}
	return quoteAt(line, n.start-1-escapes(line[:n.start-1]))
}

func (n name) findQuoted(line string, at int, quote string) (span, block) {
	value, closed := quotedAt(line, at, quote)
	var below block
	// A log may cut a line inside a quote, so only a file of settings goes on below.
	if !closed && (n.beginsLine(line) || len(quote) == 3 && quote[0] != '%') {
		below = block{kind: enclosed, closer: strings.Clone(quote)}
	}
	if text := line[value.start:value.end]; strings.HasPrefix(text, begin) {
		return nothing()
	} else if n.isHarmless(text) {
		return span{}, below
	}
	return value, below
}

// bareEnd returns the end of a value that has no quotes of its own.
func (n name) bareEnd(line string, start int, spaced bool) int {
	shouted := capitals.all(line[n.start:n.end])
	quote := n.enclosingQuote(line)
	switch {
	case quote != "" && (shouted || n.isFlag(line)):
		end, _ := closingQuote(line, start, quote)
		return end
	case quoteAt(line, n.end) != "":
		return wordEnd(line, start, ",", "}", "]")
	case line[start-1] != '=' && byteAt(line, start-3) == '%':
		return wordEnd(line, start, "&", "%26")
	case isAny(byteAt(line, n.start-1), "?&"):
		return wordEnd(line, start, "&")
	case n.beginsLine(line) && !n.isFlag(line) && (spaced || shouted):
		return phraseEnd(line, start, spaced)
	}
	return wordEnd(line, start)
}

// findInElement finds the text of an XML element.
func (n name) findInElement(line string, start int) (span, block) {
	if n.weight == weak {
		return findKeyLike(line, start), block{}
	}
	closer := "<"
	if tag := leading(line[start:], "<![CDATA[", "<value>"); tag > 0 {
		start += tag
		if line[start-1] == '[' {
			closer = "]]>"
		}
	}
	length := strings.Index(line[start:], closer)
	if length < 0 {
		// A command's usage may end in <password>, but does not begin with it.
		if strings.TrimLeft(line[:n.start], " \t") != "<" && len(line)-start <= longestHarmless {
			return nothing()
		}
		return span{blanks.skip(line, start), len(line)}, block{kind: enclosed, closer: closer}
	}
	end := start + length
	opensElement := length <= longestHarmless && line[end] == '<' && byteAt(line, end+1) != '/'
	if opensElement || n.isHarmless(line[start:end]) {
		return nothing()
	}
	return only(blanks.skip(line, start), end)
}

// findSpaced finds a value that only a space parts from its name. Prose looks the same, so this
// takes a flag, a directive, or a value that is plainly no ordinary word.
func (n name) findSpaced(line string, start int) (span, block) {
	if n.word == "authorization" {
		if secret, ok := n.findHeader(line, start); ok && secret.start > start {
			return secret, block{}
		}
	}
	if n.weight == weak || line[n.start:n.end] == "proxy_pass" {
		return nothing()
	}
	told := 0
	if n.password {
		told = leading(line[start:], "is: ", "is ", "was ", "set to ", "changed to ")
		start += told
	}
	if quoteAt(line, n.end) != "" || isStructure(line[start:]) {
		return nothing()
	}
	value := argumentAt(line, start)
	text := line[value.start:value.end]
	quoted := value.start > start
	rest := strings.TrimLeft(line[value.end+len(quoteAt(line, value.end)):], " \t;")
	last := rest == "" || rest[0] == '#'
	directive := n.beginsLine(line) && (n.compound || lowers.all(line[n.start:n.end])) ||
		strings.ContainsAny(line[n.start:n.end], "_-") && (uppers.count(line[n.start:n.end]) > 0 || line[len(line)-1] == ';') ||
		n.word == "pass" && n.compound
	switch {
	case n.isHarmless(text) || !quoted && commonWords.has(strings.TrimRight(text, ".:!")):
		return nothing()
	case n.isFlag(line) && (quoted || text[0] != '-'),
		directive && last && n.word != "authorization",
		quoted && (n.password || n.compound),
		n.password && (looksChosen(text) || told > 0 && last):
		return value, block{}
	}
	return nothing()
}
