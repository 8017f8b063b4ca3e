package adoption

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/shell"

	"aromba/manifests"
)

func FuzzAShellGetsTheWordsThatSystemdGave(f *testing.F) {
	f.Add(`/bin/a "b c" 'd"e' f\sg 100%% "" * ~ ; {a,b} ` + "`h`")
	f.Fuzz(func(t *testing.T, value string) {
		words, err := wordsOf(value)
		if err != nil || strings.Contains(value, "$") || !utf8.ValidString(value) || !manifests.IsLine(value) {
			t.Skip()
		}
		if got, err := shell.Fields(shellLine(words), func(string) string { return "" }); err != nil || !slices.Equal(got, words) {
			t.Errorf("%q became %q, %v", words, got, err)
		}
	})
}

func FuzzAnEnvironmentFileReadsTheSameWithCRLF(f *testing.F) {
	f.Add("# a\nA=b # c \nexport B=1\nC = 'd\ne'\nD=\"f\\\"g\"")
	f.Fuzz(func(t *testing.T, text string) {
		plain, saved := map[string]variable{}, map[string]variable{}
		if strings.Contains(text, "\r") || readEnvFile(File{"env", text}, plain) != nil {
			t.Skip()
		}
		err := readEnvFile(File{"env", strings.ReplaceAll(text, "\n", "\r\n")}, saved)
		for name, variable := range plain {
			if err != nil || saved[name] != variable || !variable.isSecret || !strings.Contains(strings.Split(text, "\n")[variable.line-1], name) {
				t.Errorf("%s is %+v, or else %+v, %v", name, variable, saved[name], err)
			}
		}
	})
}
