package main

import (
	"testing"

	"aromba/internal/testbed/shown"
)

func TestEveryCommandHasAnExampleAndAllThatIsShownParses(t *testing.T) {
	t.Setenv("AROMBA_KEYS", "keys") // as its first example does
	shown.Tree(t, commands, prepare)
}
