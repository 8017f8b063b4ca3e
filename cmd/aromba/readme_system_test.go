//go:build system

package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/shown"
)

// In the README's conversation the owner types what follows "> ", and … stands for what is cut.
func TestSystemTheReadmesConversationIsReal(t *testing.T) {
	root := bootBare(t)
	root.MountDisk("/disk", 256)
	root.Shell(`mount --bind /disk /var/log; umount /disk; head -c 14M /dev/zero > /var/log/shop.log
for day in $(seq 40 59); do head -c 9M /dev/zero > /var/log/shop.log.$day.gz; touch -d "$day days ago" /var/log/shop.log.$day.gz; done`)
	// The memory and processors are those of the machine that runs the tests, and must raise no alert.
	root.Install("")
	root.Shell("aromba probation end; for name in memory memory_critical cpu cpu_critical steal; do aromba skill set system $name 100; done")
	testbed.Await(t, "the alert is open", func() bool { return strings.Contains(root.Chat("/check"), "Open alerts") })

	blocks := shown.Manual(t)
	at := slices.IndexFunc(blocks, func(block shown.Sample) bool { return block.Page() == "README.md" && block.Language == "text" })
	if at < 0 {
		t.Fatal("the README has no conversation")
	}
	var typed, printed []string
	for line := range strings.SplitSeq(blocks[at].Text, "\n") {
		if message, isTyped := strings.CutPrefix(line, "> "); isTyped {
			typed = append(typed, message)
		} else if line != "" {
			printed = append(printed, line)
		}
	}
	said := root.Chat(typed...)
	rest := said
	for _, line := range printed {
		found := regexp.MustCompile("(?m)^" + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + "$").FindStringIndex(rest)
		if found == nil {
			t.Fatalf("%q does not come in its turn:\n%s", line, said)
		}
		rest = rest[found[1]:]
	}
	root.Shell("test -s /var/log/shop.log.40.gz")
}
