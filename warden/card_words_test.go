package warden

import (
	"testing"

	"aromba/internal/testbed"
)

func TestACardSaysAllThatAYesMeans(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.add("told", "# param: word text plain\n# risk: A mark is added\n# takes: a moment\n# timeout: 2m\n# network: no", "echo $AROMBA_WORD >> "+d.data+"/marks")
	testbed.Has(t, d.propose("told").Text, "Run told?", "Its header says:\n> For tests\n> Risk: A mark is added\n> Takes: a moment", "The command:\n> told word=plain",
		"It can change only "+d.data, "It cannot read secrets or fences, or use the network", "stopped after 2 minutes", "Undo will put its files back")
}
