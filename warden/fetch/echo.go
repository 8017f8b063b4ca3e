package fetch

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"aromba/internal/redact"
)

// layers is how many escapings of a secret are seen through: HTML in JSON in an address, say.
const layers = 3

// echoes are the forms in which a server may say a skill's secrets back. Escaping has too many
// spellings to list, so it is undone in the text instead.
type echoes []echo

type echo struct {
	folded []byte
	// before and after count the characters of base64 that hold bits of both the secret and its neighbour.
	before, after int
}

func echoesOf(secrets []Secret) (all echoes) {
	add := func(form []byte, before, after int) {
		// What is shorter than any secret turns up in ordinary text.
		if folded, _ := fold(form); len(folded) >= redact.Shortest {
			all = append(all, echo{folded, before, after})
		}
	}
	for _, secret := range secrets {
		for _, value := range valuesOf(secret) {
			// What looks like an escape in the secret itself is undone along with the text's.
			for form := range viewOf(value).layers {
				add(form.text, 0, 0)
			}
			add(hex.AppendEncode(nil, []byte(value)), 0, 0)
			for offset := range 3 {
				encoded := base64.RawStdEncoding.AppendEncode(nil, append(make([]byte, offset), value...))
				before, after := min(offset, 1), min((offset+len(value))%3, 1)
				add(encoded[offset+before:len(encoded)-after], before, after)
			}
		}
	}
	return all
}

// valuesOf returns a secret and, if it is for Basic, what it decodes to.
func valuesOf(secret Secret) []string {
	if secret.Value == "" {
		return nil
	}
	values := []string{secret.Bare}
	// The owner may have typed the scheme too.
	scheme, credential, _ := strings.Cut(secret.Value, " ")
	parts := []string{credential}
	if pair, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(credential, "=")); err == nil && strings.EqualFold(scheme, "Basic") {
		user, password, _ := strings.Cut(string(pair), ":")
		// Some services take the key as the user, with a password that only fills the place.
		parts = append(parts, string(pair), password)
		if len(user) > len(password) {
			parts = append(parts, user)
		}
	}
	for _, part := range parts {
		if len(part) >= redact.Shortest && !strings.Contains(part, secret.Bare) {
			values = append(values, part)
		}
	}
	return values
}

func (e echoes) in(text string) bool { return len(e.find(text)) > 0 }

func (e echoes) hide(text string) string {
	var clean strings.Builder
	copied := 0
	for _, found := range e.find(text) {
		if found.start >= copied {
			clean.WriteString(text[copied:found.start] + redact.Mark)
		}
		copied = max(copied, found.end)
	}
	return clean.String() + text[copied:]
}

type span struct{ start, end int }

// find returns where the echoes are in text, in order. They may overlap.
func (e echoes) find(text string) (found []span) {
	if len(e) == 0 {
		return nil
	}
	for layer := range viewOf(text).layers {
		folded, places := fold(layer.text)
		for _, echo := range e {
			for end := 0; ; {
				at := bytes.Index(folded[end:], echo.folded)
				if at < 0 {
					break
				}
				start := end + at
				end = start + len(echo.folded)
				first, last := places[max(0, start-echo.before)], places[min(len(folded), end+echo.after)-1]
				found = append(found, span{int(layer.origins[first]), int(layer.origins[last+1])})
			}
		}
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return found
}

// A view is a text made plainer, with the place in the original of each byte, and of its end.
type view struct {
	text    []byte
	origins []int32
}

func viewOf(text string) view {
	v := view{[]byte(text), make([]int32, len(text)+1)}
	for i := range v.origins {
		v.origins[i] = int32(i)
	}
	return v
}

// layers yields the view, and then what is left as each layer of escapes is undone.
func (v view) layers(yield func(view) bool) {
	for left := layers; yield(v) && left > 0; left-- {
		next := view{make([]byte, 0, len(v.text)), make([]int32, 0, len(v.origins))}
		for at, length := 0, 0; at < len(v.text); at += length {
			for next.text, length = unescape(next.text, v.text[at:]); len(next.origins) < len(next.text); {
				next.origins = append(next.origins, v.origins[at])
			}
		}
		if len(next.text) == len(v.text) {
			return
		}
		v = view{next.text, append(next.origins, v.origins[len(v.text)])}
	}
}

// fold leaves no difference of case, of base64's two alphabets, of a form's spaces, or of where lines
// are wrapped. It also returns the place in text of each byte that is left.
func fold(text []byte) (folded []byte, places []int32) {
	folded, places = make([]byte, 0, len(text)), make([]int32, 0, len(text))
	for at, b := range text {
		switch {
		case b == '\r' || b == '\n':
			continue
		case b == ' ' || b == '-':
			b = '+'
		case b == '_':
			b = '/'
		case 'A' <= b && b <= 'Z':
			b += 'a' - 'A'
		}
		folded, places = append(folded, b), append(places, int32(at))
	}
	return folded, places
}

// unescape reads one escape of an address, a quoted string or HTML, or else one byte.
func unescape(into, rest []byte) ([]byte, int) {
	switch rest[0] {
	case '%':
		if b, ok := digits(rest, "%", 2); ok {
			return append(into, byte(b)), 3
		}
	case '&':
		const longestName = 12
		if end := bytes.IndexByte(rest[:min(len(rest), longestName)], ';') + 1; end > 0 && bytes.LastIndexByte(rest[:end], '&') == 0 {
			if plain := html.UnescapeString(string(rest[:end])); utf8.RuneCountInString(plain) == 1 {
				return append(into, plain...), end
			}
		}
	case '\\':
		if b, ok := digits(rest, `\x`, 2); ok {
			return append(into, byte(b)), 4
		} else if first, ok := digits(rest, `\u`, 4); ok {
			if second, ok := digits(rest[6:], `\u`, 4); ok && utf16.IsSurrogate(first) {
				return utf8.AppendRune(into, utf16.DecodeRune(first, second)), 12
			}
			return utf8.AppendRune(into, first), 6
		} else if len(rest) > 1 {
			if at := strings.IndexByte(`\/"'nrt`, rest[1]); at >= 0 {
				return append(into, "\\/\"'\n\r\t"[at]), 2
			}
		}
	}
	return append(into, rest[0]), 1
}

// digits reads so many hexadecimal digits after a prefix.
func digits(text []byte, prefix string, count int) (rune, bool) {
	text, ok := bytes.CutPrefix(text, []byte(prefix))
	if !ok || len(text) < count {
		return 0, false
	}
	number, err := strconv.ParseUint(string(text[:count]), 16, 16)
	return rune(number), err == nil
}
