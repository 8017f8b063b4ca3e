package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/policy"
)

func run(ctx context.Context, command policy.Command, filter wire.Filter) (wire.Exit, string, error) {
	sieve, _ := excerpt.NewSieve(filter, redact.New())
	exit, text, err := Run(ctx, command, sieve, redact.New())
	return exit, string(text), err
}

// script stands in for an allowed program that behaves in some way.
func script(text string, arguments ...string) policy.Command {
	return policy.Command{Name: "sample", Programs: []string{"/absent", "/bin/sh"}, Args: append([]string{"-c", text, "sh"}, arguments...)}
}

func TestACommandInheritsNothing(t *testing.T) {
	t.Setenv("WARDENS_OWN", "1")
	for program, want := range map[string]string{"/usr/bin/env": "", "/bin/pwd": "/\n", "/bin/cat": ""} {
		if exit, got, err := run(t.Context(), policy.Command{Programs: []string{program}}, wire.Filter{}); got != want || exit.Status != 0 || err != nil {
			t.Errorf("%s: got %q, %+v, %v", program, got, exit, err)
		}
	}
}

func TestFailures(t *testing.T) {
	_, _, err := run(t.Context(), policy.Command{Name: "docker ps", Programs: []string{"/absent"}}, wire.Filter{})
	if !errors.Is(err, wire.Missing) || !strings.HasPrefix(err.Error(), "docker is not installed") {
		t.Errorf("got %v", err)
	}
	_, _, err = run(t.Context(), policy.Command{Name: "df", Programs: []string{testbed.Write(t, t.TempDir(), "df", "")}}, wire.Filter{})
	testbed.Has(t, fmt.Sprint(err), "df did not start", "install it again")
}

func TestStandardError(t *testing.T) {
	command := script(`echo password=hunter2hunter2 >&2; yes "$1" | head -n 5000 >&2; echo out; exit 3`, strings.Repeat("é ", 200))
	exit, text, err := run(t.Context(), command, wire.Filter{})
	if err != nil || text != "out\n" || exit.Status != 3 || exit.Partial || len(exit.Stderr) > maxErrorText || !strings.HasPrefix(exit.Stderr, "password=[redacted]\né") {
		t.Errorf("got %q, %+v, %v", text, exit, err)
	}
	command.MergeErrors = true
	if exit, text, _ := run(t.Context(), command, wire.Filter{Head: 1}); text != "password=[redacted]\n" || exit.Stderr != "" {
		t.Errorf("merged: got %q, %+v", text, exit)
	}
}

func TestNoProcessOutlivesItsCommand(t *testing.T) {
	const halfAKey = "ghp_aB3aB3"
	for name, c := range map[string]struct {
		script   string
		filter   wire.Filter
		timeIsUp bool
		want     wire.Excerpt
	}{
		"it ends":          {"echo one; ready", wire.Filter{}, false, wire.Excerpt{Lines: 1}},
		"head is reached":  {"ready; yes", wire.Filter{Head: 2}, false, wire.Excerpt{Lines: 2, More: true}},
		"output is capped": {"ready; cat /dev/zero", wire.Filter{}, false, wire.Excerpt{Partial: true}},
		"time is up":       {"printf " + halfAKey + "; printf " + halfAKey + " >&2; ready; wait", wire.Filter{}, true, wire.Excerpt{Partial: true}},
		"it hangs, silent": {"exec >&- 2>&-; ready; wait", wire.Filter{}, true, wire.Excerpt{Partial: true}},
	} {
		t.Run(name, func(t *testing.T) {
			note := t.TempDir() + "/child"
			child := func() string {
				number, _ := os.ReadFile(note)
				return strings.TrimSpace(string(number))
			}
			ctx, timeUp := context.WithCancel(t.Context())
			defer timeUp()
			done := make(chan struct{})
			go func() {
				defer close(done)
				exit, text, err := run(ctx, script(`note=$1; ready() { echo $! >"$note"; }; sleep 600 >/dev/null 2>&1 & `+c.script, note), c.filter)
				if err != nil || exit != (wire.Exit{Excerpt: c.want}) || strings.Contains(text, halfAKey) {
					t.Errorf("got %q, %+v, %v", text, exit, err)
				}
			}()
			testbed.Await(t, "the child has started", func() bool { return child() != "" })
			if c.timeIsUp {
				timeUp()
			}
			<-done
			testbed.Await(t, "the child is gone", func() bool {
				commandLine, _ := os.ReadFile("/proc/" + child() + "/cmdline")
				return len(commandLine) == 0
			})
		})
	}
}
