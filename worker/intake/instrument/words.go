package instrument

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"aromba/worker/address"
)

var (
	// markup has what HTML, Markdown and templates begin with. The preview has the square brackets for itself.
	markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[<>{}\\[\\]|\\\\`]|&#|&[a-z0-9]+;|\\*\\*|__") })
	// linkLike needs no list of endings: each domain has two letters right after a dot.
	linkLike = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\.\pM*\pL[\pL\pM]|//|\S@\S|\b(javascript|vbscript|data|blob|file|mailto|tel|sms|https?):\S`)
	})
)

// plainWords returns text as one line, unless it is anything more than words. Its error follows the text's name.
func plainWords(text string, most int) (string, error) {
	text = strings.Join(strings.Fields(text), " ")
	if text == "" {
		return "", errors.New("is missing")
	} else if utf8.RuneCountInString(text) > most {
		return "", fmt.Errorf("is over %d characters; shorten it", most)
	}
	bare := withoutJoiners(text)
	for _, r := range bare {
		if !isShown(r) {
			return "", fmt.Errorf("has %U, and only letters, digits and ordinary signs can be shown; leave it out", r)
		}
	}
	// A browser or a database may read a wide or a small form as the plain one. An ellipsis is no dot.
	folded := strings.ToLower(norm.NFKC.String(strings.ReplaceAll(bare, "…", " ")))
	if found := markup().FindString(folded); found != "" {
		return "", fmt.Errorf("has %q, and a page holds no markup; say it in words", found)
	}
	quoted, _ := json.Marshal(text)
	if linkLike().MatchString(folded) || len(address.InArguments(quoted)) > 0 {
		return "", errors.New("has what looks like a link or an address, and a page holds none; leave it out, and put a space after each full stop")
	}
	return text, nil
}

// withoutJoiners drops the zero-width joiners that Persian, Sinhala and their neighbours are spelled
// with: one at a time, between two of their letters. Any other stays, to be refused.
func withoutJoiners(text string) string {
	const firstArabic, lastMongolian = '\u0600', '\u18af'
	joins := func(r rune) bool {
		return r >= firstArabic && r <= lastMongolian && unicode.In(r, unicode.L, unicode.M)
	}
	all, kept := []rune(text), []rune{}
	for i, r := range all {
		if !unicode.Is(unicode.Join_Control, r) || i == 0 || i == len(all)-1 || !joins(all[i-1]) || !joins(all[i+1]) {
			kept = append(kept, r)
		}
	}
	return string(kept)
}

// firstPicture is where arrows, box lines and emoji begin, some of which a card may not hold.
const firstPicture = '\u2190'

// isShown leaves out what a user could be sent and the owner would not see.
func isShown(r rune) bool {
	switch {
	case unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return false
	case unicode.Is(unicode.So, r):
		return r < firstPicture
	}
	return r == ' ' || unicode.In(r, unicode.L, unicode.Mn, unicode.Mc, unicode.N, unicode.P, unicode.S)
}
