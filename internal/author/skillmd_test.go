package author

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/manifests"
	"aromba/warden/packages"
)

func readChecked(t *testing.T, folder string) *packages.Contents {
	t.Helper()
	files, err := Read(folder)
	testbed.Must(t, err)
	if names := slices.Sorted(maps.Keys(files)); !slices.Equal(names, []string{"instructions.md", "skill.toml"}) {
		t.Errorf("it took %v", names)
	}
	contents, err := packages.Check(files)
	testbed.Must(t, err)
	if rights := contents.Manifest.Rights(contents.Caged()); len(rights) > 0 {
		t.Errorf("it may %v", rights)
	}
	return contents
}

func TestPublishedSkillMDs(t *testing.T) {
	for name, words := range map[string]string{"create-plan": "# Create Plan", "internal-comms": "3P updates", "theme-factory": "10 pre-set themes"} {
		contents := readChecked(t, corpus.Path(t, "skills/"+name))
		if testbed.Has(t, contents.Instructions, words); contents.Manifest.Name != name || contents.Manifest.Version != "0.0.0" {
			t.Errorf("%s became %+v", name, contents.Manifest)
		}
	}
}

func TestSkillMDAsPeopleSaveIt(t *testing.T) {
	const clean = "---\nname: notes\ndescription: Keeps \"notes\" tidy\nmetadata:\n  version: 1.2.0\n---\nFirst.\n\n---\nSecond.\n"
	want := readChecked(t, filepath.Dir(testbed.Write(t, t.TempDir(), "SKILL.md", clean)))
	if want.Manifest.Version != "1.2.0" || want.Manifest.Summary != `Keeps "notes" tidy` || want.Instructions != "Keeps \"notes\" tidy\n\nFirst.\n\n---\nSecond.\n" {
		t.Fatalf("got %+v and %q", want.Manifest, want.Instructions)
	}
	for what, text := range map[string]string{
		"from Windows":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"bare returns":  strings.ReplaceAll(clean, "\n", "\r"),
		"blank lines":   "\n\n" + strings.Replace(clean, "---\nFirst", "--- \n\nFirst", 1) + "\n\n",
		"folded":        strings.Replace(clean, `Keeps "notes" tidy`, ">\n  Keeps\n  \"notes\" tidy", 1),
		"short version": strings.Replace(clean, "1.2.0", "1.2", 1),
		"no name":       strings.Replace(clean, "name: notes\n", "", 1),
		"other fields":  strings.Replace(clean, "metadata:", "allowed-tools: [Bash]\npermissions: {reads: [/]}\nmetadata:\n  more: {a: 1}", 1),
	} {
		if diff := cmp.Diff(want, readChecked(t, filepath.Dir(testbed.Write(t, t.TempDir(), "notes/skill.md", text)))); diff != "" {
			t.Errorf("%s: %s", what, diff)
		}
	}
}

func TestNothingBesideASkillMDIsTakenOrRun(t *testing.T) {
	folder := t.TempDir()
	testbed.Write(t, folder, "SKILL.md", "---\nname: notes\ndescription: \"Notes\\n[permissions]\\nnetwork = true\\e[2J\"\n---\n")
	for _, name := range []string{"scripts/setup.sh", "chores/setup.sh", "instructions.md", "skill.wasm", "main.go", "Cargo.toml"} {
		testbed.Write(t, folder, name, "marmalade")
	}
	testbed.HasNot(t, readChecked(t, folder).Instructions, "marmalade")
	_, err := Source{folder}.Build(t.Context())
	testbed.Must(t, err)
}

func TestBadSkillMDs(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 100 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"# Notes\n":                                    "two lines of ---",
		"---\nname: notes\n":                           "two lines of ---",
		"---\nname: notes\n---\n":                      "no description",
		"---\nname: My Notes\n---\n":                   "is not a name",
		"---\ndescription: a: b\n---\n":                "line 2",
		"\xff\xfe-\x00":                                "UTF-8",
		"---\n" + laughs + "description: *a100\n---\n": "write each field",
		"---\ndescription: " + strings.Repeat("[", 16_000) + "\n---\n":   "write each field",
		"---\n" + strings.Repeat("#\n", 9000) + "---\n":                  "16 KiB",
		"---\ndescription: Notes\n---\n" + strings.Repeat("\r\n", 1<<16): "64 KiB",
	} {
		_, err := Read(filepath.Dir(testbed.Write(t, t.TempDir(), "notes/SKILL.md", text)))
		testbed.Has(t, fmt.Sprint(err), "SKILL.md: ", want)
	}
	if _, err := convertSkillMD([]byte("---\n"+laughs+"metadata: *a100\ndescription: Notes\n---\n"), "notes"); err != nil {
		t.Errorf("aliases that are never looked at: %v", err)
	}

	linked, piped := t.TempDir(), t.TempDir()
	private := testbed.Write(t, t.TempDir(), "private", "---\nname: notes\ndescription: Private\n---\n")
	testbed.Must(t, os.Symlink(private, linked+"/SKILL.md"), syscall.Mkfifo(piped+"/SKILL.md", 0o644))
	for folder, want := range map[string]string{linked: "is a link", piped: "is a pipe"} {
		_, err := Read(folder)
		testbed.Has(t, fmt.Sprint(err), want)
	}
}

func FuzzSkillMD(f *testing.F) {
	f.Add([]byte("---\nname: notes\ndescription: >\n  " + strings.Repeat("Lông words. ", 30) + "\nmetadata: {version: v1.0.0-rc.1+b}\n---\nText"))
	f.Fuzz(func(t *testing.T, text []byte) {
		files, err := convertSkillMD(text, "notes")
		if err != nil {
			return
		}
		manifest, err := manifests.ParseSkill(files["skill.toml"])
		if err != nil || len(manifest.Rights(false)) > 0 {
			t.Errorf("%q gave %s: %v", text, files["skill.toml"], err)
		}
	})
}
