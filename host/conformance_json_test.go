package host

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"aromba/sdk/abi"
)

// The same cases run every time, unless -rapid.seed asks for others.
func init() { flag.Set("rapid.seed", "1") }

var (
	jsonSpace  = rapid.StringMatching(`[ \t\r\n]?`)
	jsonString = rapid.StringMatching(`"([a/é日😀\x7f\x{2028}]|\\["\\/bfnrt]|\\u(00[0-9a-f]{2}|[dD][89abcDEF][0-9a-f]{2}|[0-9a-fA-F]{4})){0,5}"`)
	jsonScalar = rapid.OneOf(jsonString, rapid.StringMatching(`null|true|false|-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,4})?([eE][+-]?[0-9]{1,4})?`))
)

func jsonText(t *rapid.T, depth int) string {
	brackets := rapid.SampledFrom([]string{"", "[]", "{}"}).Draw(t, "kind")
	if depth == 0 || brackets == "" {
		return jsonSpace.Draw(t, "space") + jsonScalar.Draw(t, "scalar") + jsonSpace.Draw(t, "space")
	}
	items := make([]string, rapid.IntRange(0, 3).Draw(t, "items"))
	for i := range items {
		if items[i] = jsonText(t, depth-1); brackets == "{}" {
			items[i] = jsonString.Draw(t, "name") + jsonSpace.Draw(t, "space") + ":" + items[i]
		}
	}
	return brackets[:1] + jsonSpace.Draw(t, "space") + strings.Join(items, ",") + brackets[1:]
}

// damaged replaces up to two characters of text with up to one.
func damaged(t *rapid.T, text string) string {
	runes := []rune(text)
	from := rapid.IntRange(0, len(runes)).Draw(t, "from")
	to := min(len(runes), from+rapid.IntRange(0, 2).Draw(t, "length"))
	return string(runes[:from]) + rapid.StringMatching(`[\[\]{}",:\\ u019.eE+\-xé\x00\x0c\n\x{feff}]?`).Draw(t, "damage") + string(runes[to:])
}

func TestRustReadsJSONAsGoDoes(t *testing.T) {
	s := inRust.speaker(t)
	rapid.Check(t, func(t *rapid.T) {
		s.fatal = t
		whole := jsonText(t, 3)
		texts := []string{whole}
		for range 20 {
			texts = append(texts, damaged(t, whole))
		}
		for _, text := range texts {
			s.readsAsGoDoes(text)
		}
	})
}

func FuzzRustReadsJSONAsGoDoes(f *testing.F) {
	s := inRust.speaker(f)
	f.Add(`{"a": [1, -0.5e+3, true, false, null], "\u00e9\ud83d\ude00\n": {"": "\ud800 日"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		s.fatal = t
		if utf8.ValidString(text) && strings.Count(text, "[")+strings.Count(text, "{") <= 128 {
			s.readsAsGoDoes(text)
		}
	})
}

func (s *speaker) readsAsGoDoes(text string) {
	reply := s.call(withText("parse", text))
	if valid := json.Valid([]byte(text)); valid != (reply.Error == nil) {
		s.Fatalf("%q: Go says valid is %v, and Rust answered %s, %v", text, valid, reply.Data, reply.Error)
	} else if valid {
		wantSame(s.fatal, text, json.RawMessage("["+text+"]"), reply.Data)
	}
}

func TestRustRefusesDeepJSON(t *testing.T) {
	s := inRust.speaker(t)
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	wantSame(t, "the deepest", nested(129), string(s.call(withText("parse", nested(128))).Data))
	for _, call := range []abi.Call{withText("parse", nested(129)), withText("parse", nested(100_000)), toolCall("say", nested(5000))} {
		if reply := s.call(call); reply.Error == nil || !strings.Contains(reply.Error.Message, "more than 128 deep") {
			t.Errorf("got %v", reply.Error)
		}
	}
}

func TestRustReadsTimesAndNumbersAsGoDoes(t *testing.T) {
	type values struct {
		Type  string    `json:"type"`
		Count int64     `json:"count"`
		Ratio float64   `json:"ratio"`
		Since time.Time `json:"since"`
	}
	s := inRust.speaker(t)
	stamp := rapid.StringMatching(`(0001|1900|19[67][09]|2000|202[3-8]|2100|[1-8][0-9]{3})-(02|[01][0-9])-(2[89]|[0-3][0-9])` +
		`T[0-2][0-9]:[0-6][0-9]:[0-6][0-9](\.[0-9]{1,12})?(Z|[+-][01][0-9]:[0-5][0-9])`)
	rapid.Check(t, func(t *rapid.T) {
		s.fatal = t
		for range 10 {
			input := fmt.Sprintf(`{"type":"age","count":%d,"ratio":%g,"since":%q}`, rapid.Int64().Draw(t, "count"),
				rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).Draw(t, "ratio"), stamp.Draw(t, "time"))
			var want, got values
			reply := s.call(toolCall("echo", input))
			if err := json.Unmarshal([]byte(input), &want); (err == nil) != (reply.Error == nil) {
				t.Fatalf("%s: Go says %v, and Rust %v", input, err, reply.Error)
			} else if err == nil {
				json.Unmarshal(reply.Data, &got)
				wantSame(t, input, want, got)
			}
		}
	})
}
