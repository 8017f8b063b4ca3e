package telegram

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// The same cases run every time, unless -rapid.seed asks for others.
func init() {
	flag.Set("rapid.seed", "1")
	flag.Set("rapid.nofailfile", "true")
}

// characters are each drawn as one.
var characters = []string{
	"😀", "👍🏽", "🇩🇪", "👩🏽\u200D👩\u200D👧", "❤\uFE0F\u200D🔥", "🙂\u200D↔\uFE0F", "1\uFE0F\u20E3", "e\u0301\u0323", "\u1112\u1161\u11AB",
	"🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
}

func drawnParts(text Formatted, size int) (parts []string) {
	for _, part := range Split(text, MaxText-size) {
		parts = append(parts, drawn(part))
	}
	return parts
}

func TestSplit(t *testing.T) {
	for markdown, want := range map[string][]string{
		" \n\u2800\n":                                      nil,
		"aaa aaa aaa\n\nbb\ncc dd ee":                      {"aaa aaa aaa", "bb\ncc dd ee"},
		"aaa aaa aaa\nbb cc dd ee":                         {"aaa aaa aaa", "bb cc dd ee"},
		"a\n**bbbb cccc dddd eeee ffff**":                  {"a\n‹b:bbbb cccc dddd›", "‹b:eeee ffff›"},
		"a\n```go\nbbbb\nccccc\n\ndddd\nee\n```":           {"a", "‹pgo:bbbb\nccccc\n\ndddd\nee›"},
		"```go\na\n bbb bbb bbb bbb bbb\n ccc\n```":        {"‹pgo:a›", "‹pgo: bbb bbb bbb bbb bbb›", "‹pgo: ccc›"},
		"aaaa aaaa aa `rm -r /b/c`":                        {"aaaa aaaa aa", "‹c:rm -r /b/c›"},
		"a" + strings.Repeat(" ", 70) + "b":                {"a", strings.Repeat(" ", 11) + "b"},
		strings.Repeat("a", 19) + "😀" + "\U000E0100" + "b": {strings.Repeat("a", 19), "😀\U000E0100b"},
	} {
		same(t, drawnParts(Markdown(markdown), 20), want)
	}
	many := Markdown(strings.Repeat("**a** b\n", 150))
	same(t, []int{len(Split(many, 0)[0].Entities), len(Split(many, 1)[0].Entities)}, []int{100, 90})
	same(t, len(Split(Plain(strings.Repeat("😀", 2048)), 0)), 1)
}

func TestSplitKeepsCharactersWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		left := rapid.SliceOfN(rapid.SampledFrom(slices.Concat(characters, []string{"🇫🇷", "a"})), 1, 60).Draw(t, "characters")
		for _, part := range Split(Plain(strings.Join(left, "")), MaxText-rapid.IntRange(16, 40).Draw(t, "size")) {
			for whole := true; part.Text != ""; left = left[1:] {
				if part.Text, whole = strings.CutPrefix(part.Text, left[0]); !whole {
					t.Fatalf("%+q was cut", left[0])
				}
			}
		}
		if len(left) > 0 {
			t.Fatalf("%q was lost", left)
		}
	})
}

// visible lists each visible character with the styles that it is in.
func visible(texts ...Formatted) (all []string) {
	for _, text := range texts {
		styles := make([][]string, text.Length())
		for _, entity := range text.Entities {
			for at := entity.Offset; at < end(entity); at++ {
				styles[at] = append(styles[at], string(entity.Type)+entity.Language)
			}
		}
		at := 0
		for _, r := range text.Text {
			if slices.Sort(styles[at]); isVisible(r) {
				all = append(all, string(r)+strings.Join(styles[at], " "))
			}
			at += utf16.RuneLen(r)
		}
	}
	return all
}

func checkParts(whole Formatted, room int) ([]Formatted, error) {
	if !utf8.ValidString(whole.Text) || strings.ContainsAny(whole.Text, shields+"\x00\r\u202E\u200B") {
		return nil, fmt.Errorf("%+q holds what must be removed", whole.Text)
	}
	parts := Split(whole, room)
	for _, part := range parts {
		if part.Length() > MaxText-room || len(part.Entities) > MaxEntities || strings.TrimSpace(part.Text) == "" {
			return nil, fmt.Errorf("%q is blank or too large", drawn(part))
		}
	}
	if !slices.Equal(visible(parts...), visible(whole)) {
		return nil, fmt.Errorf("the parts of %q do not rejoin", drawn(whole))
	}
	return parts, nil
}

func TestTelegramAcceptsEveryPart(t *testing.T) {
	s, ctx := newSetting(t), t.Context()
	pieces := slices.Concat(characters, []string{
		"word", " ", " ", "\n", "\n", "\n\n", "\t", "\r\n", "*", "**", "_", "~~", "`", " **a *b* `c`** ", "\n```go\n", "\n```\n", "\n> ", "\n- ", "\n  1. ",
		"\n# ", "[", "](https://a.example)", "\na|b\n-|-\n", "|", "<", "&amp;", "\\", Mark, "\u202E", "\u200D", "\xff", "\x00",
	})
	run := rapid.Custom(func(t *rapid.T) string {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "pieces"), "")
		return strings.Repeat(text, rapid.SampledFrom([]int{1, 1, 1, 2, 120}).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		answer := strings.Join(rapid.SliceOfN(run, 1, 10).Draw(t, "answer"), "")
		heading := Plain(rapid.SampledFrom([]string{"", "web-1\n", strings.Repeat("a", MaxText*3/4)}).Draw(t, "heading")).Bold()
		parts, err := checkParts(Markdown(answer), heading.Length())
		for i := 0; err == nil && i < len(parts); i++ {
			_, err = s.SendMessage(ctx, Place{Chat: s.chat.ID}, Message{Formatted: Join(heading, parts[i])})
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzMarkdown(f *testing.F) {
	f.Add("# a\n> - **b `c`** [d](https://e)\n\n```go\nf\n```\ng|h\n-|-\n1. 👩\u200D👧"+Mark, uint8(0))
	f.Fuzz(func(t *testing.T, answer string, size uint8) {
		whole := Markdown(answer)
		_, err := checkParts(whole, MaxText-smallestPart-int(size))
		must(t, err)
		// Markup may go, but no word, unless in a code block's title or a link that is its own label.
		letters := func(text string) string {
			return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) }), "")
		}
		mayLose := strings.Contains(Unmarked(answer), "```") || strings.Contains(Unmarked(answer), "](")
		if !mayLose && letters(whole.Text) != letters(Unmarked(answer)) {
			t.Errorf("%q became %q", answer, whole.Text)
		}
	})
}
