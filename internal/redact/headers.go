package redact

import "strings"

var (
	// schemes have one word of credentials. Others, such as Digest, have a list.
	schemes     = newVocabulary(`bearer basic token bot apikey api-key key negotiate ntlm splunk`)
	listSchemes = newVocabulary(`digest oauth aws aws4-hmac-sha256 hawk signature`)
)

// findHeader finds the credentials in an Authorization header, or the cookies in a Cookie header.
func (n name) findHeader(line string, at int) (secret span, ok bool) {
	quote := quoteAt(line, at)
	at += len(quote)
	if quote == "" {
		quote = n.enclosingQuote(line)
		if byteAt(line, at) == '[' && !strings.HasPrefix(line[at:], Mark) {
			at++
		}
	}
	first := dotted.run(line, at, sample)
	next := at + len(first)
	switch {
	case n.word == "cookie":
		if first == "" || byteAt(line, next) != '=' {
			return span{}, false
		}
	case byteAt(line, next) != ' ' || first == "" || commonWords.has(first) && !schemes.has(first):
		return span{}, false
	case schemes.has(first):
		secret = argumentAt(line, blanks.skip(line, next))
		if isReference(line[secret.start:secret.end]) {
			return span{}, true
		}
		return secret, true
	case listSchemes.has(first):
		at = next + 1
	case !uppers.has(first, 0) || line[n.end] != ':':
		return span{}, false
	}
	if quote != "" {
		end, _ := closingQuote(line, at, quote)
		return span{at, end}, true
	}
	if n.word != "cookie" || n.beginsLine(line) {
		return span{at, len(line)}, true
	}
	end := wordEnd(line, at, ";")
	for byteAt(line, end) == ';' {
		end = wordEnd(line, blanks.skip(line, end+1), ";")
	}
	return span{at, end}, true
}

var bearerToken = newAlphabet(plainBytes + "-._~+/=|")

// findBearer finds a bearer token that has no header's name before it.
func findBearer(line string, anchor span) (span, block) {
	start := anchor.end + leading(line[anchor.end:], " ", "%20", "+")
	token := bearerToken.run(line, start, sample)
	if start == anchor.end || len(token) < 8 || digits.count(token) == 0 && !looksEncoded(token) {
		return nothing()
	}
	return only(start, bearerToken.skip(line, start))
}
