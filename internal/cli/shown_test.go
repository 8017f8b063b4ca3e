package cli

import (
	"testing"

	"aromba/internal/testbed/shown"
)

func TestEveryCommandHasAnExampleAndAllThatIsShownParses(t *testing.T) {
	shown.Tree(t, commands, prepare)
}
