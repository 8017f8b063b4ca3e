package main

import (
	"fmt"
	"testing"

	"aromba/internal/testbed/shown"
)

func TestEveryCommandHasAnExampleAndAllThatIsShownParses(t *testing.T) {
	// Flags are read in order, so a last --help ends the program once the others have parsed.
	help := func(arguments ...string) (string, error) {
		said, err := command(t, "", append(arguments, "--help")...).CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%w: %s", err, said)
		}
		return string(said), err
	}
	parse := func(arguments []string) error {
		_, err := help(arguments...)
		return err
	}
	shown.Example(t, "aromba-relay", usage, parse)
	for name := range commands {
		if said, _ := help(name); name != "local" { // which only the Warden runs
			shown.Example(t, "aromba-relay "+name, said, parse)
		}
	}
	shown.Commands(t, "aromba-relay", parse)
}
