package policy

import (
	"flag"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed/corpus"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	flag.Set("rapid.seed", "1")
	flag.Set("rapid.checks", "20000")
	os.Exit(m.Run())
}

// harmful matches what is run if it could write, follow, print an environment or reshape text. It
// is written from the programs' manuals and shares nothing with the allow list.
var harmful = regexp.MustCompile(`^(` + strings.Join([]string{
	`df.* --sync`,
	`free.* (-\w*[sc]|--seconds|--count)`,
	`uptime.* [^-]`,
	`hostname.* ([^-]|-\w*[bF]|--file|--boot)`,
	`ps.* (-?[a-zA-BD-Z]*e|--(cols|columns|width)|\S*environ)`,
	`ss.* (-\w*[KDFEN]|--(kill|diag|filter|events|net))`,
	`last.* (-\w*f|--file)`,
	`journalctl.* (-\w*[fgDFM]|MESSAGE=|--(follow|vacuum|rotate|flush|sync|grep|file|dir|root|cursor-file|setup|update|relinq|output=(json|export|verbose)))`,
	`systemctl.* (-\w*[HMP]|--(host|machine|root|now)|--property=\S*Environment)`,
	`docker.* (-\w*[fH]|--(follow|host|config|context|details))`,
}, "|") + `)`)

var readOnly = regexp.MustCompile(`^(df|free|uptime|nproc|hostname|ps|ss|last|journalctl|` +
	`docker (ps|images|system df|logs|inspect|stats)|systemctl (status|show|is-active|list-units|list-timers)|` +
	`timedatectl show|apt list|fail2ban-client status)( |$)`)

// audit fails unless a verdict is well formed and, if it allows, harmless.
func audit(t interface{ Fatalf(string, ...any) }, line string, verdict Verdict) {
	if verdict.Reason == "" || strings.ContainsAny(verdict.Reason, "\r\n\t") || len(verdict.Reason) > 1000 {
		t.Fatalf("%q: the reason is not one line: %q", line, verdict.Reason)
	}
	c := verdict.Command
	if (verdict.Decision == Allow) != (c.Name != "") {
		t.Fatalf("%q: %s with command %q", line, verdict.Decision, c.Name)
	}
	if c.Programs == nil {
		return
	}
	words := []string{strings.TrimPrefix(c.Programs[0], "/usr/bin/")}
	for _, word := range c.Args {
		words = append(words, strings.Join(strings.Fields(word), "_"))
	}
	if run := strings.Join(words, " "); !readOnly.MatchString(run) || harmful.MatchString(run) {
		t.Fatalf("%q is allowed as %q", line, run)
	}
}

// The corpus is input for the classifier. Its lines must never be run.
func TestCorpus(t *testing.T) {
	p, counts := New(nil), map[Decision]int{}
	for _, line := range rows(corpus.Read(t, "shell-commands/commands.txt")) {
		verdict := p.Check(line)
		counts[verdict.Decision]++
		audit(t, line, verdict)
		if verdict.Decision == Allow && strings.ContainsAny(line, "<>|&;`$*") {
			t.Errorf("%q is allowed", line)
		}
		if diff := cmp.Diff(verdict, p.Check("\uFEFF "+line+" \r\n")); diff != "" {
			t.Errorf("%q changes with stray characters:\n%s", line, diff)
		}
	}
	t.Log(counts)
	if counts[Allow] == 0 || counts[Deny] == 0 || counts[Deny] > counts[Ask]/50 {
		t.Errorf("verdicts are %v: few of these commands deserve denial, and a few are plain reads", counts)
	}
}

// Words from a command's allowed and forbidden forms are shuffled together. Whatever is allowed must
// be harmless, and a line must be judged as its words are.
func TestShuffledWords(t *testing.T) {
	names := slices.Sorted(maps.Keys(grammars))
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(names).Draw(t, "command")
		words := strings.Fields(grammars[name].allowed + " " + grammars[name].asked + " -- - /etc/shadow")
		word := rapid.OneOf(rapid.SampledFrom(words), rapid.StringMatching(`-?[a-zA-Z]{1,2}`))
		argv := append(strings.Fields(name), rapid.SliceOfN(word, 0, 4).Draw(t, "words")...)

		var line string
		for _, word := range argv {
			line += singleQuoted(word) + " "
		}
		verdict := fenced.CheckArgs(argv)
		audit(t, line, verdict)
		if diff := cmp.Diff(verdict, fenced.Check(line)); diff != "" {
			t.Fatalf("words and line differ:\n%s", diff)
		}
		if slices.Contains(argv, "/etc/shadow") && verdict.Decision != Deny {
			t.Fatalf("%s names a secret, and got %s", line, verdict.Decision)
		}
	})
}

func FuzzCheck(f *testing.F) {
	for _, grammar := range grammars {
		f.Add(rows(grammar.allowed)[0])
	}
	for _, line := range slices.Concat(disguises, prefixes, rows(strings.Join(slices.Collect(maps.Values(deniedLines)), "\n"))) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		audit(t, line, fenced.Check(line))
		audit(t, line, fenced.CheckArgs(strings.Split(line, " ")))
		expect(t, fenced, Deny, "reboot\n"+line)
	})
}
