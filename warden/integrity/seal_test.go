package integrity

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"aromba/internal/testbed"
)

func document(path, word string) []byte {
	if isJSON(path) {
		return fmt.Appendf(nil, "{\n\t\"format\": 1,\n\t\"word\": %q\n}\n", word)
	}
	return fmt.Appendf(nil, "format = 1\nword = %q\n", word)
}

// wantQuiet fails unless the file raises no alarm, and holds one of the words. No word is no file.
func wantQuiet(t *testing.T, path string, words ...string) {
	t.Helper()
	content, _ := Read(path)
	if !slices.ContainsFunc(words, func(word string) bool {
		return word == "" && content == nil || bytes.Equal(content, document(path, word))
	}) {
		t.Errorf("it reads %q, and not one of %q", content, words)
	}
	if edit, err := Check(path); edit != nil || err != nil {
		t.Errorf("a false alarm: %+v, %v", edit, err)
	}
}

// crash takes some steps of a write. If torn is not negative, the next leaves only so many bytes of what it writes.
func crash(t testing.TB, path, word string, after, torn int) (finished bool) {
	p, err := readPair(path)
	steps := p.steps(document(path, word))
	testbed.Must(t, err, take(steps[:min(after, len(steps))]))
	if after >= len(steps) || torn < 0 {
		return after >= len(steps)
	}
	before, _ := os.ReadFile(path + spare)
	file, _ := os.ReadFile(path)
	testbed.Must(t, steps[after]())
	written, _ := os.ReadFile(path + spare)
	if now, _ := os.ReadFile(path); bytes.Equal(now, file) && len(written) > torn { // a swap cannot be torn
		testbed.Must(t, os.WriteFile(path+spare, append(written[:torn:torn], before[min(torn, len(before)):]...), 0o600))
	}
	return false
}

func TestNoPowerCutIsAnAlarm(t *testing.T) {
	beginnings := map[string]func(path string) (word string){
		"absent": func(string) string { return "" },
		"unsealed": func(path string) string {
			testbed.Must(t, os.WriteFile(path, document(path, "old"), 0o600), os.WriteFile(path+spare, []byte("     "), 0o600))
			return "old"
		},
		"sealed": func(path string) string {
			testbed.Must(t, Write(path, document(path, "older and longer")), Write(path, document(path, "old")))
			return "old"
		},
	}
	for name, begin := range beginnings {
		for _, file := range []string{"state.json", "network.toml"} {
			for _, torn := range []int{-1, 0, 90} {
				for after, finished := 0, false; !finished; after++ {
					t.Run(fmt.Sprint(name, " ", file, " step ", after, " torn ", torn), func(t *testing.T) {
						path := filepath.Join(t.TempDir(), file)
						was := begin(path)
						if finished = crash(t, path, "new", after, torn); finished {
							was = "new"
						}
						wantQuiet(t, path, was, "new")
					})
				}
			}
		}
	}
}

func TestNorIsOnePowerCutAfterAnother(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		path, words := filepath.Join(t.TempDir(), "state.json"), []string{""}
		for range 4 {
			word := rapid.SampledFrom([]string{"calm", "cut", "a longer word"}).Draw(r, "word")
			if crash(t, path, word, rapid.IntRange(0, 5).Draw(r, "after"), rapid.IntRange(-1, 120).Draw(r, "torn")) {
				words = nil
			}
			words = append(words, word)
			wantQuiet(t, path, words...)
		}
	})
}

func TestNorIsAFullDisk(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	const size = 1 << 20
	disk := testbed.Mount(t, "tmpfs", t.TempDir(), "tmpfs", 0, fmt.Sprint("size=", size))
	path := filepath.Join(disk, "state.json")
	filler, err := os.Create(filepath.Join(disk, "filler"))
	testbed.Must(t, err, Write(path, document(path, "old")))
	defer filler.Close()
	if _, err := io.Copy(filler, bytes.NewReader(make([]byte, size))); err == nil {
		t.Fatal("the disk is not full")
	}
	testbed.Must(t, Write(path, document(path, "new")))
	if Write(path, document(path, string(bytes.Repeat([]byte("x"), 2*headroom)))) == nil {
		t.Error("more than the headroom was written")
	}
	wantQuiet(t, path, "new")

	testbed.Must(t, Complete(path))
	rewrite(t, path, "new", "bad")
	for range 2 {
		if edit, _ := Check(path); edit == nil {
			t.Error("an edit on a full disk is not found")
		}
	}
}

func rewrite(t *testing.T, path, old, new string) {
	content, err := os.ReadFile(path)
	testbed.Must(t, err, os.WriteFile(path, bytes.ReplaceAll(content, []byte(old), []byte(new)), 0o600))
}

func TestAnEditIsFoundAndNeverRead(t *testing.T) {
	var older []byte
	for name, test := range map[string]struct {
		edit func(path string)
		want Edit
	}{
		"a word":         {func(path string) { rewrite(t, path, "cut", "calm") }, Edit{Parts: []string{"word"}}},
		"the seal gone":  {func(path string) { os.WriteFile(path, document(path, "calm"), 0) }, Edit{Parts: []string{"word"}}},
		"the one before": {func(path string) { os.WriteFile(path, older, 0) }, Edit{Parts: []string{"word"}}},
		"sealed anew": {func(path string) {
			os.WriteFile(path, version{content: document(path, "calm"), serial: 2}.sealed(path), 0)
		}, Edit{Parts: []string{"word"}}},
		"line ends": {func(path string) { rewrite(t, path, "\n", "\r\n") }, Edit{}},
		"damaged":   {func(path string) { os.WriteFile(path, []byte("{{"), 0) }, Edit{Damaged: true}},
		"removed":   {func(path string) { os.Remove(path) }, Edit{Removed: true}},
	} {
		for _, file := range []string{"state.json", "network.toml"} {
			// The Warden may write before it checks, and the power may fail while it does.
			for after, finished := 0, false; !finished; after++ {
				t.Run(fmt.Sprint(name, " ", file, " step ", after), func(t *testing.T) {
					path := filepath.Join(t.TempDir(), file)
					testbed.Must(t, Write(path, document(path, "calm")))
					older, _ = os.ReadFile(path)
					testbed.Must(t, Write(path, document(path, "cut")))
					test.edit(path)
					finished = crash(t, path, "cut", after, -1)
					for range 2 {
						if content, _ := Read(path); !bytes.Equal(content, document(path, "cut")) {
							t.Errorf("it reads %q", content)
						}
						edit, err := Check(path)
						test.want.Kept = path + edited
						if diff := cmp.Diff(&test.want, edit, cmpopts.EquateEmpty()); diff != "" || err != nil {
							t.Error(diff, err)
						}
					}
					testbed.Must(t, Dismiss(path))
					wantQuiet(t, path, "cut")
				})
			}
		}
	}
}

func TestAFileIsAdoptedOnlyOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "network.toml")
	testbed.Must(t, os.WriteFile(path, document(path, "old"), 0o600), Complete(path))
	wantQuiet(t, path, "old")
	testbed.Must(t, os.WriteFile(path, document(path, "bad"), 0o600), os.Remove(path+spare), Complete(path))
	for range 2 {
		if edit, _ := Check(path); edit == nil || !edit.Uncopied {
			t.Errorf("without its seal and its copy, it is found as %+v", edit)
		}
		testbed.Must(t, Write(path, document(path, "bad")))
	}
}

func FuzzUnseal(f *testing.F) {
	f.Add(version{content: []byte("a = 1\n"), serial: 1}.sealed("a.toml"))
	f.Add(version{content: []byte(`{"a": 1}`), serial: 2, isCopy: true}.sealed("a.json"))
	f.Fuzz(func(t *testing.T, stored []byte) {
		v := unseal(stored)
		if again := unseal(v.sealed("a.toml")); !again.sound || !bytes.Equal(again.content, v.content) {
			t.Errorf("%q does not come back", v.content)
		}
	})
}
