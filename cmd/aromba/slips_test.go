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

	// Before a command the flag is ours, even as a phone writes it. After one, it is the command's.
	for _, start := range []string{"--dry-run touches=" + folder, "touches=" + folder + " —dry-run"} {
		testbed.Has(t, p.Chat("/run "+start+" rm "+file), "A dry run", "it removed 1 file")
	}
	testbed.Has(t, p.Chat("/run echo a b --dry-run"), "Run this command?", "> a b --dry-run")
	for _, message := range []string{"/run restart-unit nginx —dry-run", "/run --dry-run restart-unit nginx"} {
		testbed.Has(t, p.Chat(message), "restart-unit unit=nginx", "A dry run")
	}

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
