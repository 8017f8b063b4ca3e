package apps

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/testbed"
	"aromba/manifests"
)

const writtenEnv = `# Settings
export A=one two # why

 B = "say \"hi\"\n$HOME \d" # why
C='a\n#b'
D=
E= # nothing
F=a#b=c"d
G="two
lines"
H=#fff
PORT=3000
A=one  two	`

func TestEnvFilesAsPeopleWriteThem(t *testing.T) {
	want := map[string]string{"A": "one  two", "B": "say \"hi\"\n$HOME \\d", "C": `a\n#b`, "D": "", "E": "", "F": `a#b=c"d`, "G": "two\nlines", "H": "#fff"}
	for _, text := range []string{writtenEnv, "\ufeff" + strings.ReplaceAll(writtenEnv, "\n", "\r\n") + "\r\n\r\n", strings.ReplaceAll(writtenEnv, "\n", "\r")} {
		got, err := parseEnv([]byte(text), false)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}

func TestFaultsInAnEnvFileAreNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"A='1\n2'\nquince":   "line 3",
		`A="quince`:          "close each quote",
		`A="a"quince`:        "close each quote",
		"A=“quince”":         "curly quotes",
		"quince:x:1=2":       "a variable's name",
		"LD_PRELOAD=quince":  "load other code",
		"export ENV =quince": "load other code",
		"PATH=quince":        "runs as root",
		"A=quince\x00":       "UTF-8",
		"A=" + strings.Repeat("quince", manifests.MaxValue/5): "KiB each",
	} {
		_, err := parseEnv([]byte(text), true)
		if expect(t, text[:min(40, len(text))], err, want); err != nil {
			testbed.HasNot(t, err.Error(), "quince")
		}
	}
}

func FuzzEnvFile(f *testing.F) {
	f.Add(writtenEnv)
	f.Fuzz(func(t *testing.T, text string) {
		variables, _ := parseEnv([]byte(text), false)
		for name := range variables {
			testbed.Must(t, manifests.CheckVariable(name, false))
		}
	})
}
