package integrity

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

func TestWhatDiffersInARelease(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"aromba", "aromba-warden", "aromba-worker", "aromba-cage", "skills/system/skill.wasm", "vim", "share/aromba"} {
		testbed.Write(t, folder, name, name)
	}
	before, err := OfRelease(t.Context(), layout.Release(folder))
	for _, name := range []string{"aromba-worker", "skills/new/skill.toml", "vim", "share/aromba"} {
		testbed.Write(t, folder, name, "changed")
	}
	testbed.Must(t, err, os.Remove(folder+"/skills/system/skill.wasm"), os.Remove(folder+"/aromba-cage"), unix.Mkfifo(folder+"/aromba-cage", 0o600))
	after, err := OfRelease(t.Context(), layout.Release(folder))
	want := []string{`"aromba-cage" was changed`, `"aromba-worker" was changed`, `"skills/new/skill.toml" is new`, `"skills/system/skill.wasm" is gone`}
	if diff := cmp.Diff(want, before.Differences(after)); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestWhatDiffersInASkill(t *testing.T) {
	folder, list := t.TempDir(), Sum([]byte("hello"))+"  assets/a word\n"
	testbed.Write(t, folder, layout.SkillSums, list)
	testbed.Write(t, folder, "assets/a word", "hello")
	for _, step := range []struct {
		change func()
		want   []string
	}{
		{func() {}, nil},
		{func() { testbed.Write(t, folder, "assets/a word", "jello") }, []string{`"assets/a word" was changed`}},
		{func() { testbed.Write(t, folder, layout.SkillSums, Sum([]byte("jello"))+"  assets/a word\n") }, []string{`"SHA256SUMS" was changed`}},
		{func() { os.RemoveAll(folder) }, []string{`"SHA256SUMS" is gone`}},
	} {
		step.change()
		found, err := InSkill(t.Context(), folder, Sum([]byte(list)))
		if diff := cmp.Diff(step.want, found); diff != "" || err != nil {
			t.Error(diff, err)
		}
	}
}
