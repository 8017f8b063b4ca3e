package main

import (
	"strings"
	"testing"

	"aromba/internal/testbed"
)

func TestACardSaysHowToAskBetter(t *testing.T) {
	t.Parallel()
	p := testbed.New(t).Start()
	folder := testbed.Folder(t)
	file := testbed.Write(t, folder, "dump", "")
	testbed.Has(t, p.Chat("/run reads="+folder+" rm "+file), "ask again with touches="+folder+" before", "take a safety step")

	// A message as an argument waits for the answer to its card, and for nothing else.
	said := p.Run("yes\n/help\n", "chat", "/run", "touches="+folder, "rm", "-f", file)
	testbed.Has(t, said, "is done")
	testbed.HasNot(t, said, "This list")

	// At Slow, a command that asks for many things is refused once.
	p.Chat("/run mkfs /dev/null", "/run mkfs /dev/null", "/run mkfs /dev/null")
	testbed.Await(t, "a command comes too soon", func() bool {
		said = p.Chat("/changes")
		return strings.Contains(said, "one command a minute, until")
	})
	if strings.Count(said, "one command a minute, until") != 1 {
		t.Errorf("the refusal is repeated:\n%s", said)
	}
}
