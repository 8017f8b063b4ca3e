package files

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/excerpt"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	writer.Write([]byte(text))
	writer.Close()
	return packed.String()
}

func TestOnlyTextIsRead(t *testing.T) {
	const log = "one\npassword=hunter2hunter2\n"
	packed := gzipped(log)
	for _, c := range []struct{ content, want string }{
		{log, "one\npassword=[redacted]\n"},
		{packed, "one\npassword=[redacted]\n"},
		{packed + gzipped("two\n"), "[redacted]\ntwo\n"},
		{packed[:len(packed)-12], "damaged or still being written"},
		{packed[:len(packed)-8] + "\x00\x00\x00\x00\x00\x00\x00\x00", "damaged"},
		{packed[:10] + "\xff\xff\xff", "damaged"},
		{gzipped(packed), "not UTF-8 text"},
		{"\x7fELF\x02\x01\x00hunter2", "not UTF-8 text"},
		{"\xff\xfeh\x00u\x00", "not UTF-8 text"},
		{strings.Repeat("\x00", 9000), "not UTF-8 text"},
		{strings.ReplaceAll(log, "\n", "\r"), "one\npassword=[redacted]\n"},
		{gzipped(strings.ReplaceAll(log, "\n", "\r")), "one\npassword=[redacted]\n"},
		{"one\npassword\rmore\n", "one\npassword more\n"},
		{"\rgot 5%\rgot 50%\rgot 100%", "got 100%\n"},
		{"before" + strings.Repeat("\x00", 500) + "the crash\n", "before the crash\n"},
		{strings.Repeat("plain\n", 1000) + "p\x00a\x00s\x00s\x00=\x00x\x00\n\x00", "plain\n[a line that is not text]\n"},
		{strings.Repeat("\x00", 9000) + log, "one\npassword=[redacted]\n"},
	} {
		got := readOut(t, viewWith(), testbed.Write(t, t.TempDir(), "log", c.content))
		testbed.Has(t, got, c.want)
		testbed.HasNot(t, got, "hunter2")
	}
}

// A countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAHugeHoleIsSteppedOver(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/log")
	testbed.Must(t, err)
	_, err = file.WriteAt([]byte("one\ntwo\n"), 100<<30+7)
	testbed.Must(t, err, file.Close())
	for _, filter := range []wire.Filter{{}, {Tail: 5}} {
		if got, err := viewWith().Read(&countdown{t.Context(), 100}, file.Name(), sieveOf(filter)); err != nil || got.Partial || string(got.Text) != "one\ntwo\n" {
			t.Errorf("%+v: got %+v, %v", filter, got, err)
		}
	}
}

func TestAGzipBombCostsOnlyItsTime(t *testing.T) {
	bomb := testbed.Write(t, t.TempDir(), "log.gz", strings.Repeat(gzipped(strings.Repeat(strings.Repeat(". ", 500)+"\n", 1000)), 1000))
	if got, err := viewWith().Read(t.Context(), bomb, sieveOf(wire.Filter{})); err != nil || !got.More || len(got.Text) > excerpt.MaxText {
		t.Errorf("got %+v in %d bytes, %v", got.Excerpt, len(got.Text), err)
	}
	if got, err := viewWith().Read(&countdown{t.Context(), 3000}, bomb, sieveOf(wire.Filter{Tail: 1e9})); err != nil || !got.Partial || len(got.Text) > excerpt.MaxText {
		t.Errorf("got %+v in %d bytes, %v", got.Excerpt, len(got.Text), err)
	}
}

func TestSearch(t *testing.T) {
	top := t.TempDir()
	for name, content := range map[string]string{
		"a.log": "hay\nNeedle\n", "b/c.gz": gzipped("needle\n"), "caf\xe9": "needle \xff\n", "d.bin": "needle\x00\x01", "e.log": "token=needle123456\n",
		".env": "needle\n", ".ssh/config": "needle\n", "fenced/rows": "needle\n",
	} {
		testbed.Write(t, top, name, content)
	}
	link(t, top, top, "loop")
	link(t, "a.log", top, "same")
	view, sieve := viewWith(top+"/fenced"), sieveOf(wire.Filter{Contains: "needle"})
	got, err := view.Search(t.Context(), top, 0, sieve)
	want := wire.Found{Hidden: 3, Matches: []wire.Match{
		{Path: top + "/a.log", Line: 2, Text: "Needle"}, {Path: top + "/b/c.gz", Line: 1, Text: "needle"}, {Path: top + "/caf\xe9", Line: 1, Text: "needle \ufffd"}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for most, more := range map[int]bool{2: true, 3: false} {
		if got, _ := view.Search(t.Context(), top, most, sieve); len(got.Matches) != most || got.More != more {
			t.Errorf("at most %d: got %+v", most, got)
		}
	}
	listing, err := view.List(top)
	testbed.Must(t, err)
	var shown []string
	for _, entry := range listing.Entries {
		shown = append(shown, entry.Name+":"+entry.Closed)
	}
	testbed.Has(t, fmt.Sprint(shown), "[.env:secret .ssh:secret a.log: b: caf\xe9: d.bin: e.log: fenced:fenced loop: same:]")
}
