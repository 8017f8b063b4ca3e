package main

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"aromba/internal/testbed"
)

// Each file in testdata is a transcript. Beside the usual commands it has "up" and "down" for its
// own instance, "exits N ARGUMENTS" for an aromba command that must fail, and "say MESSAGE".
func TestTranscripts(t *testing.T) {
	bed := func(script *testscript.TestScript) *testbed.Bed { return script.Value("bed").(*testbed.Bed) }
	run := func(script *testscript.TestScript, want int, input string, arguments ...string) {
		output, status := bed(script).Try(input, arguments...)
		script.Stdout().Write([]byte(output))
		if status != want {
			script.Fatalf("it ended with %d, not %d", status, want)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			bed := testbed.New(t)
			env.Values["bed"] = bed
			env.Defer(func() { bed.Stop(syscall.SIGTERM) })
			env.Setenv("AROMBA_HOME", string(bed.Home))
			env.Setenv("PATH", string(bed.Release)+":"+os.Getenv("PATH"))
			return bed.Settle()
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"up": func(script *testscript.TestScript, _ bool, _ []string) { script.Check(bed(script).Up()) },
			"down": func(script *testscript.TestScript, _ bool, _ []string) {
				script.Check(bed(script).Stop(syscall.SIGTERM))
			},
			"say": func(script *testscript.TestScript, _ bool, words []string) {
				run(script, 0, strings.Join(words, " ")+"\n", "chat")
			},
			"exits": func(script *testscript.TestScript, _ bool, words []string) {
				status, err := strconv.Atoi(words[0])
				script.Check(err)
				run(script, status, "", words[1:]...)
			},
		},
	})
}
