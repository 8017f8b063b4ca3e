package tally

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/files"
	"aromba/warden/policy"
)

func TestMain(m *testing.M) {
	flag.Set("rapid.seed", "1")
	flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var (
	key  = [32]byte{1}
	open = files.View{Policy: policy.New(nil), Grant: files.Anywhere}
)

func try(ctx context.Context, view files.View, ask wire.ScanArguments) (wire.Tally, error) {
	sieve, err := excerpt.NewSieve(ask.Filter, redact.New())
	if err != nil {
		return wire.Tally{}, err
	}
	return Count(ctx, view, ask, sieve, key)
}

func count(t testing.TB, ask wire.ScanArguments) wire.Tally {
	t.Helper()
	tally, err := try(t.Context(), open, ask)
	testbed.Must(t, err)
	return tally
}

// byLine asks for each line as a key.
func byLine(path, from string) wire.ScanArguments {
	return wire.ScanArguments{Path: path, From: from, Filter: wire.Filter{Pattern: "(?P<line>.*)"}, By: []string{"line"}, Top: maxTop}
}

func rotated(path string) wire.ScanArguments {
	ask := byLine(path, "")
	ask.Rotated = true
	return ask
}

func shown(tally wire.Tally) (text string) {
	for _, group := range tally.Groups {
		text += fmt.Sprintf("%s×%d ", strings.Join(group.Key, "|"), group.Count)
	}
	return strings.TrimSpace(text)
}

func expect(t *testing.T, tally wire.Tally, want string, missed bool) {
	t.Helper()
	if shown(tally) != want || tally.Missed != missed {
		t.Errorf("got %q and missed %v, want %q and %v", shown(tally), tally.Missed, want, missed)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	writer.Write([]byte(text))
	writer.Close()
	return packed.String()
}

func appendTo(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	_, written := file.WriteString(text)
	return errors.Join(err, written, file.Close())
}

func shrink(t *testing.T, limit *int, to int) {
	before := *limit
	*limit = to
	t.Cleanup(func() { *limit = before })
}

func TestRealLogsAgreeWithAwk(t *testing.T) {
	for _, c := range []struct{ log, pattern, awk string }{
		{"access-combined.log", `^(?P<key>\S+) .*?" \d{3} (?P<n>\S+)`, `{ key = $1; n = $10 }`},
		{"access-combined.log", `"[A-Z]+ (?P<key>[^ ?]+)\S* [^"]*" 200 (?P<n>\S+)`, `$9 != 200 { next } { key = $7; sub(/\?.*/, "", key); n = $10 }`},
		{"auth-rhel7.log", `\]: Failed password for .* from (?P<key>\S+) port (?P<n>\d+)`, `!/\]: Failed password/ { next } { key = $(NF-3); n = $(NF-1) }`},
	} {
		path, got, want := corpus.Path(t, "logs/"+c.log), map[string]string{}, map[string]string{}
		output, err := exec.Command("awk", c.awk+` { count[key]++; total[key] += n } END { for (key in count) printf "%s %d,%.0f\n", key, count[key], total[key] }`, path).Output()
		testbed.Must(t, err)
		for line := range strings.Lines(string(output)) {
			want[strings.Fields(line)[0]] = strings.Fields(line)[1]
		}
		for _, group := range count(t, wire.ScanArguments{Path: path, Filter: wire.Filter{Pattern: c.pattern}, By: []string{"key"}, Sum: "n", Top: maxTop}).Groups {
			got[group.Key[0]] = fmt.Sprintf("%d,%.0f", group.Count, group.Total)
		}
		if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
			t.Errorf("%s:\n%s", c.pattern, diff)
		}
	}
}

func TestNumbersAndOrders(t *testing.T) {
	path := testbed.Write(t, t.TempDir(), "log", "\ufeffa 1\r\na 2\r\na -\nb 2.5\nc -4\nc -2\nd NaN\nd +Inf\nd 1e308\nd 1e999\nd 0x1p1023\ne 1\ne 1\ne 2\n\n")
	ask := wire.ScanArguments{Path: path, Filter: wire.Filter{Pattern: `^(?P<key>\w) (?P<n>.*)`}, By: []string{"key"}, Sum: "n"}
	want := []wire.Group{{Key: []string{"d"}, Count: 5}, {Key: []string{"a"}, Count: 3, Total: 3, Mean: 1.5, Most: 2}, {Key: []string{"e"}, Count: 3, Total: 4, Mean: 4.0 / 3, Most: 2},
		{Key: []string{"c"}, Count: 2, Total: -6, Mean: -3, Most: -2}, {Key: []string{"b"}, Count: 1, Total: 2.5, Mean: 2.5, Most: 2.5}}
	if got := count(t, ask); got.Lines != 14 || got.More || !cmp.Equal(want, got.Groups) {
		t.Errorf("got %+v", got)
	}
	for order, want := range map[string]string{"total": "e×3 a×3", "mean": "b×1 a×3", "most": "b×1 a×3"} {
		if ask.Order, ask.Top = order, 2; shown(count(t, ask)) != want || !count(t, ask).More {
			t.Errorf("by %s: got %+v", order, count(t, ask))
		}
	}
	expect(t, count(t, wire.ScanArguments{Path: path, Filter: wire.Filter{Contains: "D "}}), "×5", false)
	expect(t, count(t, wire.ScanArguments{Path: path, Filter: wire.Filter{Pattern: `^(?P<k>b)|^c (?P<k>-4)(?P<none>x)?`}, By: []string{"k", "none"}}), "-4|×1 b|×1", false)
}

func TestBadRequestsSayWhatToDo(t *testing.T) {
	folder := t.TempDir()
	path := testbed.Write(t, folder, "log", "one\n")
	testbed.Write(t, folder, "gone.1", "one\n")
	for want, ask := range map[string]wire.ScanArguments{
		"field 1 of by":      {Path: path, By: []string{""}, Filter: wire.Filter{Pattern: "(.)"}},
		"sum is not a group": {Path: path, Sum: "n"},
		"name fewer":         {Path: path, By: make([]string, maxFields+1)},
		"no such order":      {Path: path, Order: "least"},
		"needs a number":     {Path: path, Order: "mean"},
		"leave out skip":     {Path: path, Filter: wire.Filter{Tail: 1}},
		"is a folder":        {Path: folder},
		"there is no":        {Path: path + "s", Rotated: true},
		"only its older":     {Path: folder + "/gone"},
		"not UTF-8 text":     {Path: testbed.Write(t, folder, "image", "\x7fELF\x00\x01\n")},
		"is a gzip file":     {Path: testbed.Write(t, folder, "cut.gz", gzipped(strings.Repeat("a line\n", 9000))[:90])},
	} {
		_, err := try(t.Context(), open, ask)
		testbed.Has(t, fmt.Sprint(err), want)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	shrink(t, &maxGroups, 40)
	var text strings.Builder
	for i := range 1000 {
		if fmt.Fprintln(&text, "odd", i); i >= 500 && i%2 == 0 {
			fmt.Fprintln(&text, "late")
		}
	}
	path := testbed.Write(t, t.TempDir(), "log", text.String())
	if got := count(t, byLine(path, "")); len(got.Groups) > 40 || !got.More || !got.Rough || got.Lines != 1250 || !strings.HasPrefix(shown(got), "late×250 ") {
		t.Errorf("got %+v", got)
	}
	path = testbed.Write(t, t.TempDir(), "log", "\xff"+strings.Repeat("é", 1<<19)+"\nshort\n")
	expect(t, count(t, byLine(path, "")), "short×1 \ufffd"+strings.Repeat("é", 254)+"…×1", true)
}

func TestLinesMayEndInAReturnAlone(t *testing.T) {
	old := strings.Repeat("a\r", 100_000)
	path := testbed.Write(t, t.TempDir(), "log", old)
	first := count(t, byLine(path, ""))
	expect(t, first, "a×100000", false)
	testbed.Must(t, os.WriteFile(path, []byte(old+"b\rb\r"), 0o644))
	expect(t, count(t, byLine(path, first.Next)), "b×2", false)
}

func TestOlderFilesComeOldestFirst(t *testing.T) {
	for _, names := range [][]string{
		{"log.10.gz", "log.9.gz", "log.2.gz", "log.1", "log"},
		{"log-20231231.gz", "log-20240101", "log.1", "log"},
		{"log.0", "log-2024-01-09", "log-2024-01-10-1704844800.gz"},
	} {
		folder := t.TempDir()
		for i, name := range names {
			testbed.Must(t, os.Chtimes(testbed.Write(t, folder, name, "x\n"), time.Time{}, time.Unix(int64(i+1), 0)))
		}
		for _, other := range []string{names[len(names)-2] + ".gz", "log.old", "log2", "log-2", "log.1.bak", "logs.1", "log.3/folder"} {
			testbed.Write(t, folder, other, "x\n")
		}
		log, err := open.Log(folder + "/log")
		testbed.Must(t, err)
		for i, volume := range log.Volumes {
			if volume.Written.Unix() != int64(i+1) || len(log.Volumes) != len(names) || log.Hidden {
				t.Errorf("%v: got %+v", names, log)
			}
		}
		log.Close()
	}
}

func TestSince(t *testing.T) {
	folder, since := t.TempDir(), time.Date(2024, 5, 2, 0, 0, 0, 0, time.UTC)
	testbed.Must(t, os.Chtimes(testbed.Write(t, folder, "log.2", "2024-05-02T01:00:00Z unread\n"), time.Time{}, since.Add(-time.Hour)))
	testbed.Write(t, folder, "log.1.gz", gzipped("early\n2024-05-01T23:00:00Z early\n2024-05-02T01:00:00Z a\nb\n"))
	path := testbed.Write(t, folder, "log", "c\n2024-05-02T02:00:00Z d\n2024-05-03T02:00:00Z late\n")
	ask := wire.ScanArguments{Path: path, Rotated: true, By: []string{"w"}, Filter: wire.Filter{Since: since, Until: since.AddDate(0, 0, 1), Pattern: `(?P<w>\w+)$`}}
	first := count(t, ask)
	expect(t, first, "a×1 b×1 c×1 d×1", false)
	// A line goes by the time above it, though an earlier scan counted that.
	testbed.Must(t, appendTo(path, "late\n2024-05-02T03:00:00Z e\n"))
	ask.From = first.Next
	expect(t, count(t, ask), "e×1", false)
	ask.Path, ask.From = testbed.Write(t, folder, "plain", "no time\n"), ""
	if first.Undated || !count(t, ask).Undated {
		t.Error("only the log with no times is undated")
	}
}

func TestEveryFileIsJudged(t *testing.T) {
	folder := t.TempDir()
	path := testbed.Write(t, folder, "logs/log", "open\n")
	older, fenced := testbed.Write(t, folder, "logs/log.1", "older\n"), testbed.Write(t, folder, "logs/log.2", "fenced\n")
	view := files.View{Policy: policy.New([]string{fenced}), Grant: func(landed string) error {
		if !strings.HasPrefix(landed, folder+"/logs") {
			return wire.Errorf(wire.Refused, "no grant for %s", landed)
		}
		return nil
	}}
	testbed.Must(t, os.Symlink(testbed.Write(t, folder, "logs/.env", "secret\n"), path+".3"), os.Symlink(testbed.Write(t, folder, "other", "outside\n"), path+".4"),
		os.Link(testbed.Write(t, folder, "logs/.pgpass", "linked\n"), path+".5"), os.Symlink(path, path+".6"), os.Symlink(older, path+".7"))
	got, err := try(t.Context(), view, rotated(path))
	testbed.Must(t, err)
	expect(t, got, "older×1 open×1", true)

	view.Grant = func(landed string) error {
		if landed != path {
			return wire.Errorf(wire.Refused, "no grant for %s.", landed)
		}
		return nil
	}
	got, err = try(t.Context(), view, rotated(path))
	testbed.Must(t, err)
	expect(t, got, "open×1", true)
	_, err = try(t.Context(), view, rotated(older))
	testbed.Has(t, fmt.Sprint(err), "no grant for "+older+".")
	got, err = try(t.Context(), view, byLine(path, ""))
	testbed.Must(t, err)
	expect(t, got, "open×1", false)
}

func TestADamagedOlderFileIsPassedOver(t *testing.T) {
	folder := t.TempDir()
	testbed.Write(t, folder, "log.2.xz", "\xfd7zXZ\x00\x00\x04")
	testbed.Write(t, folder, "log.1.gz", gzipped("lost\n")[:12])
	expect(t, count(t, rotated(testbed.Write(t, folder, "log", "kept\n"))), "kept×1", true)
}

func TestNoScanSeesASecret(t *testing.T) {
	body := make([]byte, 1200)
	rand.NewChaCha8([32]byte{}).Read(body)
	block := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: body}))
	text := "password=hunter2hunter2\n" + block + "secret: |\n  marmalade\n"
	path, next, seen := filepath.Join(t.TempDir(), "log"), "", map[string]int64{}
	// The writer stops every few bytes, in the middle of lines and of blocks.
	for rest := text; rest != ""; rest = rest[min(7, len(rest)):] {
		testbed.Must(t, appendTo(path, rest[:min(7, len(rest))]))
		tally := count(t, byLine(path, next))
		for _, group := range tally.Groups {
			seen[strings.TrimSpace(group.Key[0])] += group.Count
		}
		next = tally.Next
	}
	want := map[string]int64{"password=[redacted]": 1, "-----BEGIN PRIVATE KEY-----": 1, "[redacted]": 26, "-----END PRIVATE KEY-----": 1, "secret: |": 1}
	if diff := cmp.Diff(want, seen); diff != "" {
		t.Error(diff)
	}
	for _, filter := range []wire.Filter{{Contains: "hunt"}, {Pattern: "=h"}, {Contains: strings.Split(block, "\n")[5][:9]}} {
		expect(t, count(t, wire.ScanArguments{Path: path, Filter: filter}), "", false)
	}

	// Even with the key, no offset but the end of a line is taken, and what lies above it is redacted first.
	sieve, _ := excerpt.NewSieve(wire.Filter{}, redact.New())
	for offset := 1; offset < len(text); offset += 1 + offset%5 {
		forged := border{offset: int64(offset), lead: []byte(text[:offset])}.place(sieve).seal(key)
		for _, group := range count(t, byLine(path, forged)).Groups {
			if want[strings.TrimSpace(group.Key[0])] == 0 {
				t.Fatalf("from %d: got %q", offset, group.Key)
			}
		}
	}
}

func TestNextTellsNothingAndCannotBeForged(t *testing.T) {
	folder := t.TempDir()
	path := testbed.Write(t, folder, "log", "password=hunter2\n")
	for _, guess := range []string{"hunter2", "hunter3"} {
		expect(t, count(t, byLine(path, count(t, byLine(testbed.Write(t, folder, "guess", "password="+guess+"\n"), "")).Next)), "", false)
	}
	next := count(t, byLine(path, "")).Next
	content, _ := hex.DecodeString(next)
	forgeries := []string{"0", "17", next[:20], next + "00", place{}.seal([32]byte{2})}
	for i := range content {
		changed := bytes.Clone(content)
		changed[i] ^= 1
		forgeries = append(forgeries, hex.EncodeToString(changed))
	}
	for _, forged := range forgeries {
		if _, err := try(t.Context(), open, byLine(path, forged)); !errors.Is(err, wire.Invalid) {
			t.Errorf("%s gave %v", forged, err)
		}
	}
	for range 2000 {
		encoded, _ := json.Marshal(wire.Tally{Next: place{}.seal(key)})
		if clean, _ := redact.New().JSON(encoded); !bytes.Equal(clean, encoded) {
			t.Fatalf("%s became %s", encoded, clean)
		}
	}
}
