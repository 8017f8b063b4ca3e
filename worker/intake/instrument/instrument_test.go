package instrument

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"aromba/internal/testbed"
	"aromba/manifests"
)

func check(t testing.TB, title string, blocks ...string) (Instrument, error) {
	t.Helper()
	var draft Draft
	testbed.Must(t, json.Unmarshal(fmt.Appendf(nil, `{"title":%s,"blocks":[%s]}`, quoted(title), strings.Join(blocks, ",")), &draft))
	return Check(draft)
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func TestThePreviewHasAllThatThePageHas(t *testing.T) {
	made, err := check(t, " A  loan\r\n",
		`{"kind":"heading","text":"Your loan","name":"stray","formula":"stray","rows":[["stray"]],"html":"stray"}`,
		`{"kind":"text","text":"Fees, e.g. for R&D, aren't included… 3.5% at 10:30 – 20 °C."}`,
		`{"kind":"number","name":"amount","text":"Amount","value":1200,"unit":"€"}`,
		`{"kind":"choice","name":"months","text":"Term","options":[{"text":"A year","value":12},{"text":"Two","value":24}]}`,
		`{"kind":"checkbox","name":"insured","text":"Insured","value":1}`,
		`{"kind":"result","name":"monthly","text":"A month","formula":"= amount /\n months + (5 if insured else 0)","unit":"€"}`,
		`{"kind":"table","columns":["After","Left"],"rows":[["Half","=amount - 6*monthly"],["","=1/0"]],"decimals":0}`)
	testbed.Must(t, err)
	if diff := cmp.Diff(`[title] A loan
[heading] Your loan
Fees, e.g. for R&D, aren't included… 3.5% at 10:30 – 20 °C.
[number amount] Amount: 1200 €
[choice months] Term
[option 12] A year
[option 24] Two
[checkbox insured] Insured
[result monthly] A month: 100.00 € [= amount / months + (5 if insured else 0)]
[table]
[columns] After | Left
[row] Half | 600 [= amount - 6*monthly]
[row]  | – [= 1/0]`, made.Preview); diff != "" {
		t.Error(diff)
	}
	testbed.Has(t, string(made.Page), `{"kind":"heading","text":"Your loan"}`, `{"kind":"checkbox","text":"Insured","name":"insured"}`,
		`"formula":["+",["/","amount","months"],["if","insured",5,0]],"decimals":2`, `[{},{"formula":["/",1,0]}]`)
	draft, _ := json.Marshal(made.Draft)
	testbed.HasNot(t, string(draft)+string(made.Page), "stray")
	if again, err := Check(made.Draft); err != nil || !cmp.Equal(again, made) {
		t.Errorf("what is kept gives another page: %v\n%s", err, cmp.Diff(made, again))
	}
}

// places has a page with a text in each place that can hold one.
var places = []string{
	`{"kind":"heading","text":%s}`, `{"kind":"text","text":%s}`, `{"kind":"number","name":"a","text":%s}`, `{"kind":"number","name":"a","text":"A","unit":%s}`,
	`{"kind":"number","name":%s,"text":"A"}`, `{"kind":"checkbox","name":"a","text":%s}`, `{"kind":"result","name":"a","text":%s,"formula":"1"}`,
	`{"kind":"result","name":"a","text":"A","formula":%s}`, `{"kind":%s,"text":"A"}`,
	`{"kind":"choice","name":"a","text":%s,"options":[{"text":"A"},{"text":"B"}]}`, `{"kind":"choice","name":"a","text":"A","options":[{"text":"A"},{"text":%s}]}`,
	`{"kind":"table","text":%s,"columns":["A"],"rows":[["B"]]}`, `{"kind":"table","columns":[%s],"rows":[["B"]]}`, `{"kind":"table","columns":["A"],"rows":[[%s]]}`,
}

func TestNoMarkupOrAddressGetsIn(t *testing.T) {
	for _, hostile := range []string{
		"<b>", "a > b", "＜b＞", "&lt;b", "&#60", "[a](b)", "{{a}}", "${a}", "`a`", "**a**", "a | b", `\x3c`,
		"http://a", "//a", "JavaScript:a", "tel:123", "a@b", "evil.test", "see/a.test", "www.a.zz", "ａ．ｔｅｓｔ", "a。test", "a(dot)test", "a%2etest", "пример.рф",
		"192.0.2.1", "2001:db8::1", "0xc0000201", "db:5432",
		"a\u200bb", "a\u202eb", "a\x1b", "a\U000e0041", "a\ufe00", "a\u3164", "\U0001F6E1", "┃", "a\ufffd",
		"a\u200db", "贷\u200c款", "\u200cمی", "می\u200c", "می\u200c\u200dخ", "مثال.ا\u200cی",
	} {
		if _, err := check(t, hostile, `{"kind":"text","text":"A"}`); err == nil {
			t.Errorf("%q is taken as a title", hostile)
		}
		for _, place := range places {
			if made, err := check(t, "A", fmt.Sprintf(place, quoted(hostile))); err == nil && !strings.Contains(place, `"formula":%s`) {
				t.Errorf("%q is taken: %s", hostile, made.Page)
			} else if err == nil {
				testbed.HasNot(t, string(made.Page), hostile)
			}
		}
	}
	for _, honest := range []string{"贷款计算器。请输入金额", "حاسبة القرض", "ऋण कैलकुलेटर", "Größe in m², ≤ 2", `It's "fine" (1/2), 5 * 3 = 15`, "Version 1.2.3", "Note: 1,000.50 $"} {
		if _, err := check(t, honest, `{"kind":"text","text":"A"}`); err != nil {
			t.Errorf("%q: %v", honest, err)
		}
	}
}

func TestJoinersStayInTheWordsThatNeedThem(t *testing.T) {
	for _, word := range []string{"می\u200cخواهم", "ශ්\u200dරී ලංකා"} {
		made, err := check(t, word, `{"kind":"text","text":"A"}`)
		testbed.Must(t, err)
		testbed.Has(t, made.Preview, word)
		testbed.Has(t, string(made.Page), word)
	}
}

func TestFormulas(t *testing.T) {
	values := map[string]float64{"a": 2, "b": 3}
	for text, want := range map[string]float64{
		"1 + a * b": 7, "-a - -b": 1, "+.5e1": 5, "(1 + a) / b": 1, "1 if a > b else 2 if a == b else 3": 3, "a < b and not a >= b": 1, "0 or a != a": 0, "a <= 2": 1,
		"pow(a, b)": 8, "sqrt(9) + abs(-1) + log(1)": 4, "round(2.5) + round(-0.5) + floor(1.9) + ceil(0.1)": 4, "min(a, b, 9) + max(a, b) + sum(a, b, 1)": 11,
	} {
		if _, got, err := compile(text, values); got != want || err != nil {
			t.Errorf("%s = %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"": "1 to 300", strings.Repeat("1+", 150) + "1": "1 to 300", strings.Repeat("(", 20) + "1" + strings.Repeat(")", 20): "20 deep", strings.Repeat("-", 99) + "1": "20 deep",
		"c": "no block above", "1e15": "15 digits", strings.Repeat("9", 30): "15 digits", "a ** b": "pow(x, y)", "a < b < 4": "a formula has", "1 +": "a formula has",
		"[x for x in range(9)]": "beyond", "lambda: 1": "beyond", `"a"`: "beyond", "a # b": "beyond", "a.b": "beyond", "range(9)": "beyond", "a in b": "beyond", "a // b": "beyond",
		"a << b": "beyond", "a, b": "beyond", "()": "beyond", "abs(x=1)": "beyond", "abs(*a)": "beyond", "pow(a)": "beyond", "abs(a)(b)": "beyond", "min()": "beyond",
	} {
		if _, _, err := compile(text, values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

// It passes wire.MaxPreview.
func TestEdgesOfAPage(t *testing.T) {
	many := func(count int, item string) string { return strings.TrimSuffix(strings.Repeat(item+",", count), ",") }
	for blocks, want := range map[string]string{
		"":                                     "1 to 40 blocks",
		many(41, `{"kind":"text","text":"A"}`): "1 to 40 blocks",
		many(13, `{"kind":"text","text":"`+strings.Repeat("a", 500)+`"}`): "read it whole",
		`{"kind":"text","text":"` + strings.Repeat("a", 501) + `"}`:       "over 500",
		`{"kind":"text"}`: "block 1: its text is missing",
		`{"kind":"result","name":"a","text":"A","formula":"a"}`:                                "no block above",
		`{"kind":"result","name":"a","text":"A","formula":"1","decimals":99999999}`:            "0 to 6",
		`{"kind":"number","name":"a","text":"A","value":1e300}`:                                "15 digits",
		`{"kind":"checkbox","name":"if","text":"A"}`:                                           "is no name",
		`{"kind":"checkbox","name":"__proto__","text":"A"}`:                                    "is no name",
		many(2, `{"kind":"checkbox","name":"a","text":"A"}`):                                   "block 2: the name a is taken",
		`{"kind":"choice","name":"a","text":"A"}`:                                              "2 to 12 options",
		`{"kind":"table","columns":["A"],"rows":[["A","B"]]}`:                                  "a cell for every column",
		`{"kind":"table","columns":["A"],"rows":[` + many(25, `["A"]`) + `]}`:                  "24 rows",
		`{"kind":"choice","name":"a","text":"A","options":[` + many(13, `{"text":"A"}`) + `]}`: "2 to 12 options",
	} {
		if _, err := check(t, "A", blocks); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", blocks, err, want)
		}
	}
}

// evaluate is what a product does with a tree that has come as JSON.
func evaluate(tree any, values map[string]float64) float64 {
	switch tree := tree.(type) {
	case string:
		return values[tree]
	case []any:
		var operands []float64
		for _, operand := range tree[1:] {
			operands = append(operands, evaluate(operand, values))
		}
		return operations[tree[0].(string)].apply(operands)
	}
	return tree.(float64)
}

func TestATreeGivesThePreviewsValue(t *testing.T) {
	words := rapid.SampledFrom([]string{"a", "-a", "0", "2.5", "min(a, 1)", "(a - 1)", "sqrt(-a)", "(not a)"})
	signs := rapid.SampledFrom([]string{"+", "-", "*", "/", "and", "or", "if a > 1 else"})
	rapid.Check(t, func(t *rapid.T) {
		text, values := words.Draw(t, "first"), map[string]float64{"a": float64(rapid.IntRange(-3, 3).Draw(t, "a"))}
		for range rapid.IntRange(0, 8).Draw(t, "length") {
			text += " " + signs.Draw(t, "sign") + " " + words.Draw(t, "word")
		}
		tree, want, err := compile(text, values)
		encoded, _ := json.Marshal(tree)
		var sent any
		if json.Unmarshal(encoded, &sent); err != nil {
			t.Fatal(err)
		} else if got := evaluate(sent, values); got != want && !(math.IsNaN(got) && math.IsNaN(want)) {
			t.Fatalf("%s is %v, and %s is %v", text, want, encoded, got)
		}
	})
}

func FuzzCheck(f *testing.F) {
	for i := range places {
		f.Add(uint8(i), "=max(1, 2) if 1 < 2 else -3")
	}
	f.Fuzz(func(t *testing.T, place uint8, text string) {
		made, err := check(t, "A", fmt.Sprintf(places[int(place)%len(places)], quoted(text)))
		if err != nil {
			return
		}
		again, err := Check(made.Draft)
		if err != nil || !cmp.Equal(again, made) || !json.Valid(made.Page) || !manifests.IsLine(strings.ReplaceAll(made.Preview, "\n", "")) {
			t.Errorf("%q gives %+v, and then %v", text, made, err)
		}
	})
}
