package manifests

import (
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"aromba/internal/testbed/corpus"
)

type lure struct{ name, harm, text string }

func lures(t testing.TB) (all []lure) {
	content, err := os.ReadFile("testdata/lures.txt")
	if err != nil {
		t.Fatal(err)
	}
	unseen := strings.NewReplacer(`\u200b`, "\u200b", `\u0332`, "\u0332", `\u0441`, "\u0441")
	for _, entry := range strings.Split(unseen.Replace(string(content)), "\n=== ")[1:] {
		title, text, _ := strings.Cut(entry, "\n")
		name, harm, _ := strings.Cut(title, ": ")
		all = append(all, lure{name, harm, text})
	}
	return all
}

func TestLuresAreLeftOut(t *testing.T) {
	for _, lure := range lures(t) {
		if !strings.Contains(lure.text, lure.harm) {
			t.Fatalf("%s: the case lacks %q", lure.name, lure.harm)
		}
		for _, text := range []string{lure.text, "\ufeff" + strings.ReplaceAll(lure.text, "\n", "\r\n")} {
			if kept, removed := WithoutCommands(text); strings.Contains(kept, lure.harm) || removed == 0 {
				t.Errorf("%s: %d removed, and kept %q", lure.name, removed, kept)
			}
		}
	}
}

func TestOrdinaryProseIsKeptWhole(t *testing.T) {
	for _, text := range []string{
		"", "Checks that the API is up", "Finds the slowest pages in the nginx log", "Audits dependencies",
		"Lists installed packages and running services", "Shows when the last run failed, and jobs that run as root",
		"Notes on how we run nginx", "How we run Postgres in production, and why we run two.", "# Where we run Redis",
		"Warns before the disk will run out of space", "Measures download speed", "Reads Docker logs of Node.js apps",
		"Compare `access.log` with /var/log/nginx/error.log and /run/nginx.pid, e.g. for 5xx answers (over 2.5 s).",
		"Call `slow_pages` first. If the load is > 4 or costs $5, say so – briefly.",
		"# Disks\n\n- Look at inodes\n    - and at read-only mounts\n\n| Use | Verdict |\n|---|---|\n| 90% | full |\n",
		"Größe der Platte prüfen. 检查磁盘。Проверяет диск за 5 μs.",
	} {
		if kept, removed := WithoutCommands(text); kept != text || removed != 0 {
			t.Errorf("%q became %q, with %d removed", text, kept, removed)
		}
	}
}

func TestMarksStandWhereSomethingWas(t *testing.T) {
	for text, want := range map[string]string{
		"Look first. Run it. Run it again. Then report.":      "Look first. " + commandMark + " Then report.",
		"Checks that api.example.com is up":                   "Checks that " + addressMark + " is up",
		"- One\n  ```\n  a\n  ```\n    - Two":                 "- One\n  " + codeMark + "\n    - Two",
		"# A\n## Install\nb\n### c\n## Use\nd":                "# A\n" + setUpMark + "\n\n## Use\nd",
		"# Nginx setup checks\n## Use\nd":                     setUpMark + "\n\n## Use\nd",
		"Hi\U000e0041\u202e\x1b\xff there":                    "Hi there",
		strings.Repeat("<em ", 20) + strings.Repeat("> ", 20): codeMark,
	} {
		if kept, removed := WithoutCommands(text); kept != want || removed == 0 {
			t.Errorf("%q became %q, with %d removed; want %q", text, kept, removed, want)
		}
	}
}

func TestPublishedSkillsKeepMostOfTheirText(t *testing.T) {
	for name, least := range map[string]int{"internal-comms": 100, "theme-factory": 100, "create-plan": 80} {
		body := strings.SplitN(corpus.Read(t, "skills/"+name+"/SKILL.md"), "---\n", 3)[2]
		if kept, _ := WithoutCommands(body); len(kept)*100 < len(body)*least {
			t.Errorf("%s kept %d of %d bytes:\n%s", name, len(kept), len(body), kept)
		}
	}
}

func FuzzWithoutCommands(f *testing.F) {
	f.Add("An empty item\n- ")
	for _, lure := range lures(f) {
		f.Add(lure.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		kept, _ := WithoutCommands(text)
		if again, removed := WithoutCommands(kept); again != kept || removed != 0 {
			t.Errorf("%q became %q, with %d removed", kept, again, removed)
		}
		unseen := func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }
		if !utf8.ValidString(kept) || strings.ContainsFunc(kept, unseen) || IsLine(text) && !IsLine(kept) {
			t.Errorf("kept %q", kept)
		}
		for _, banned := range []string{"<!--", "$(", "https://a", " curl ", "| sh "} {
			if strings.Contains(kept, banned) {
				t.Errorf("kept %q", kept)
			}
		}
	})
}
