package redact

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestJSONKeepsItsStructure(t *testing.T) {
	for _, c := range []struct {
		document, want string
		count          int
	}{
		{`[1, null, "", "a\\", "\"b\""]`, `[1, null, "", "a\\", "\"b\""]`, 0},
		{`{"a": "password=hunter2", "b": [ "x" ]}`, `{"a": "password=[redacted]", "b": [ "x" ]}`, 1},
		{`["\\", "pass\u0077ord=\"hunter2\"\nnext"]`, `["\\", "password=\"[redacted]\"\nnext"]`, 1},
		{`{"open sesame": "open sesame"}`, `{"[redacted]": "[redacted]"}`, 2},
		// A value must not reach past the end of its string, into the next.
		{`["password=", "kept"]`, `["password=", "kept"]`, 0},
	} {
		if got, count := New("open sesame").JSON([]byte(c.document)); string(got) != c.want || count != c.count {
			t.Errorf("%s: got %s and %d", c.document, got, count)
		}
	}
}

func FuzzJSONRedactsAsStringDoes(f *testing.F) {
	f.Add(`token="a\"b12345678"`, "<\\\u2028")
	f.Add("", "postgres://ann:hunter2@db/\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		var got, want []string
		document, _ := json.Marshal([]string{first, second})
		json.Unmarshal(document, &want)
		for i := range want {
			clean, _ := New().String(want[i])
			want[i] = string([]rune(clean))
		}
		clean, _ := New().JSON(document)
		if err := json.Unmarshal(clean, &got); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %s, %v; want %q", clean, err, want)
		}
	})
}
