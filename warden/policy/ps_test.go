package policy

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"aromba/internal/testbed/corpus"
)

// The real ps reads a line that it rejects a second time, as BSD flags. Nothing that is passed
// on may then turn into the flag that prints environments.
func TestRealPsPrintsNoEnvironment(t *testing.T) {
	if _, err := exec.LookPath("ps"); err != nil {
		corpus.Lacks(t, "ps is not installed")
	}
	const planted = "PLANTED=in-the-environment"
	printsEnvironment := func(args []string) bool {
		ps := exec.Command("ps", args...)
		ps.Env = []string{planted}
		output, _ := ps.Output() // most of these lines are errors
		return strings.Contains(string(output), planted)
	}
	if !printsEnvironment([]string{"-axeww"}) {
		t.Fatal("the planted value is not seen even when it is asked for")
	}
	for _, line := range rows(`
		ps -e -f -o args
		ps -C axe -f -o args
		ps -u axe
		ps ax -e`) {
		if command := expect(t, New(nil), Allow, fmt.Sprint(line, " -U ", os.Getuid())).Command; printsEnvironment(command.Args) {
			t.Errorf("%s, run with %q, prints environments", line, command.Args)
		}
	}
}
