package redact

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFingerprintHidesWhatReplaceAllWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[ab]{6,9}`).Draw(t, "value")
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", " ", value, value[1:]})).Draw(t, "text"), "")
		if got, want := string(FingerprintOf(value).Hide([]byte(text))), strings.ReplaceAll(text, value, Mark); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAFingerprintOfTwoHidesBothAndNoThird(t *testing.T) {
	both := FingerprintOf("aubergine").And(FingerprintOf("aubergine-soup"))
	both.Also.Also = FingerprintOf("zeppelin")
	if got := string(both.Hide([]byte("aubergine-soup aubergine zeppelin"))); got != Mark+" "+Mark+" zeppelin" {
		t.Errorf("got %q", got)
	}
}

func TestABareCarriageReturnEndsALine(t *testing.T) {
	text := "DB_PASS=hunter2\nAuthorization: Basic Ym9iOmh1bnRlcjI=\nimage: postgres\n{\"password\": \"hunter2\"}\n"
	want, _ := New().String(text)
	if got, _ := New().String(strings.ReplaceAll(text, "\n", "\r")); got != strings.ReplaceAll(want, "\n", "\r") {
		t.Errorf("got %q", got)
	}
}
