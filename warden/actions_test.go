package warden

import (
	"fmt"
	"strings"
	"testing"

	"aromba/internal/testbed"
)

// No action here is one that the table lets through, so none reaches this machine. The tests in a
// booted root run those that it does.
func TestChoresAskOnlyWithinTheirBounds(t *testing.T) {
	bed := testbed.New(t)
	testbed.Must(t, testbed.AddSkill(bed.Release, "helper", fmt.Sprintf("[permissions]\ncommands = [\"nproc\"]\nroot_commands = [\"systemctl\", \"apt-get\"]\nwrites = [%q]", bed.Folder), ""))
	const unit = "systemctl restart aromba-test-nothing"
	tests := map[string]struct{ header, body, want string }{
		"answered":   {"# safety: red\n# asks: nproc", `echo "cores: $(wc -l < $AROMBA_ASKS/1) line"`, "> cores: 1 line"},
		"undeclared": {"# safety: red", "echo do=systemctl restart no-such-unit", `not in the chore's "does"`},
		"yellow":     {"# safety: yellow\n# does: systemctl restart no-such-unit", "echo do=systemctl restart no-such-unit", "a yellow chore may not ask"},
		"green":      {"# safety: green\n# does: systemctl restart no-such-unit", "echo do=systemctl restart no-such-unit", "a green chore may not ask"},
		"off-table":  {"# safety: red\n# does: " + unit, "echo do=" + unit, "which is refused"},
		"unclean":    {"# safety: red\n# does: " + unit, "echo do=" + unit + "; exit 3", "failed, with status 3"},
	}
	for name, test := range tests {
		testbed.Must(t, testbed.AddChore(bed.Release, "helper", name, fmt.Sprintf("# name: %s\n# summary: For tests\n# touches: none\n%s\n%s\n", name, test.header, test.body)))
	}
	testbed.Must(t, testbed.AddChore(bed.Release, "helper", "update", "# name: update\n# summary: For tests\n# touches: none\n# safety: red\n# does: apt-get install *\ntrue\n"))
	// A chore that goes beyond its manifest takes its whole skill out of use.
	for name, header := range map[string]string{"unlisted": "asks: df", "docker": "does: docker restart no-such-container", "wider": "reads: /srv/other"} {
		testbed.Must(t, testbed.AddSkill(bed.Release, name, "", ""),
			testbed.AddChore(bed.Release, name, name, fmt.Sprintf("# name: %s\n# summary: For tests\n# touches: none\n# safety: red\n# %s\n", name, header)))
		tests[name] = struct{ header, body, want string }{want: "there is no chore"}
	}
	bed.Start()
	testbed.Has(t, bed.Run("", "skill", "list"), `commands = ["df"]`, `root_commands = ["docker"]`, `reads = ["/srv/other"]`)
	bed.Run("1234\n", "pin")
	for name, test := range tests {
		output, status := bed.Try("1234\n", "chore", "run", name, "--yes")
		if testbed.Has(t, output, test.want); (status == 0) != (name == "answered") {
			t.Errorf("%s ended with %d", name, status)
		}
	}
	for _, line := range bed.Journal() {
		if line.Action == "action" && (line.Result != "refused" || line.Actor == "chore:unclean") {
			t.Errorf("an action was tried: %+v", line)
		}
	}

	card, _ := bed.Try("no\n", "chore", "run", "update")
	if testbed.Has(t, card, "  apt-get install *", "Undo cannot take all of it back"); !strings.Contains(card, "[1] Run (PIN)") {
		t.Errorf("installing needs the PIN:\n%s", card)
	}
	bed.Run("", "skill", "off", "helper")
	output, _ := bed.Try("", "chore", "run", "answered", "--yes")
	testbed.Has(t, output, "the helper skill is off")
}
