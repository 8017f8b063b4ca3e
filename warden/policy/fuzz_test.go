package policy

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

func FuzzMatchAgreesWithRegexp(f *testing.F) {
	f.Add("*secret*", "my_Secrets")
	f.Add("core.#*x", "core.12xx")
	// The tables have no other characters, and no two stars in a row.
	written := regexp.MustCompile(`^\*?([a-z._#]\*?){0,30}$`)
	letter := regexp.MustCompile(`[a-z]`)
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if !written.MatchString(pattern) || !utf8.ValidString(name) {
			t.Skip()
		}
		expression := letter.ReplaceAllStringFunc(pattern, func(small string) string { return "[" + small + strings.ToUpper(small) + "]" })
		expression = strings.NewReplacer(".", `\.`, "*", ".*", "#", `\d`).Replace(expression)
		if want := regexp.MustCompile(`(?s)^` + expression + `$`).MatchString(name); match(pattern, name) != want {
			t.Errorf("that %q fits %q should be %t", name, pattern, want)
		}
	})
}

func FuzzWordsAreThoseThatWereQuoted(f *testing.F) {
	f.Add("a b", `it's "$x"`)
	f.Fuzz(func(t *testing.T, one, other string) {
		want, line := []string{"echo", one, other, "end"}, ""
		for _, word := range want {
			quoted, err := syntax.Quote(word, syntax.LangPOSIX)
			if err != nil {
				t.Skip()
			}
			line += quoted + " "
		}
		if words, ok := Words(line); ok && !slices.Equal(words, want) {
			t.Errorf("%s has the words %q", line, words)
		}
	})
}
