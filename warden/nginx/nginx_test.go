package nginx

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var ignoreLines = cmpopts.IgnoreFields(Statement{}, "Line")

var readings = map[string][]Statement{
	"\ufeff# a;\r\na\tb\r\nc; # d": {Say("a", "b", "c")},
	`a "b c;{#" 'd"' "" b#c d};`:   {Say("a", "b c;{#", `d"`, "", "b#c", "d}")},
	`a "\"\\\n" \.b\;c\ d 'e\'';`:  {Say("a", "\"\\\n", `\.b\;c\ d`, "e'")},
	`a ${b}c{d;}e{}`:               {Say("a", "${b}c").With(Say("d")), Say("e").With()},
	`if ($a = "b") { "c" d"e"; }`:  {Say("if", "($a", "=", "b", ")").With(Say("c", `d"e"`))},
}

func TestParse(t *testing.T) {
	for text, want := range readings {
		got, err := Parse(text)
		if diff := cmp.Diff(want, got, ignoreLines); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", text, err, diff)
		}
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"a;\n}":                           `line 2 has a stray "}"`,
		"a \"\n\";;":                      `line 2 has a stray ";"`,
		"{}":                              `line 1 has a stray "{"`,
		"a { b }":                         `line 1 lacks a ";" before its "}"`,
		`a b\`:                            `line 1 lacks a ";" at its end`,
		"a {":                             `line 1 lacks a "}"`,
		`a "b\";`:                         "line 1 has a quote that is never closed",
		`a "b"c;`:                         "line 1 lacks a space after a quote",
		strings.Repeat("a {", maxDepth+1): "line 1 nests blocks over 32 deep",
	} {
		if _, err := Parse(text); fmt.Sprint(err) != want {
			t.Errorf("%s gave %v, not %s", text, err, want)
		}
	}
}

func TestOnlySkimPassesOverLua(t *testing.T) {
	const text = "a_by_lua_block { t = {'}', \"\\\"}\", [[ } ]]} -- it's }\n } b;"
	got, err := Skim(text)
	if diff := cmp.Diff([]Statement{Say("a_by_lua_block").With(), Say("b")}, got, ignoreLines); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	if _, err := Parse(text); err == nil {
		t.Error("Lua was parsed, and would be lost when written again")
	}
}

func FuzzReadingBack(f *testing.F) {
	for text := range readings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Skim(text)
		want, _ := Parse(text)
		want = append(want, Say(text, text).With(Say(text)))
		got, err := Parse(Format(want))
		if diff := cmp.Diff(want, got, ignoreLines); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	})
}
