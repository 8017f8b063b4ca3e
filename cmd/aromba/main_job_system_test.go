//go:build system

package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

// tidyChore fails outside a cage, where it would see /var/lib.
const tidyChore = "#!/bin/sh\n# name: tidy\n# summary: Deletes reports\n# safety: red\n# touches: /srv/reports\nrm /srv/reports/*\n[ ! -e /var/lib ]\n"

// doesTheMainJob is what any way of installing must lead to. It ends probation, and reboots the root.
func doesTheMainJob(t *testing.T, root *testbed.Booted) {
	t.Helper()
	testbed.Has(t, root.Chat("/disk"), "% full")
	testbed.Has(t, root.Shell("aromba status"), "all hold")
	testbed.Has(t, root.Shell("ps -o user:20=,unit:40= -C aromba-worker"), layout.WorkerUser+" ", layout.WorkerUnit)

	root.Write("/root/tidy.sh", tidyChore)
	root.Unit("shop.service", idleService)
	root.Shell("mkdir /srv/reports; echo quince > /srv/reports/old; chown daemon /srv/reports/old; systemctl start shop")
	const describe = "stat -c '%U %a %y' /srv/reports/old; cat /srv/reports/old"
	before, shop := root.Shell(describe), invocation(root, "shop")
	root.Shell("aromba probation end; aromba chore add /root/tidy.sh --yes; aromba chore run tidy --yes; [ ! -e /srv/reports/old ]")
	root.Shell("aromba run 'systemctl restart shop' --yes")
	if now := invocation(root, "shop"); now == shop || now == "" {
		t.Errorf("the shop was not restarted: %q, then %q", shop, now)
	}

	root.Try("", "systemctl", "reboot")
	root.AwaitBoot()
	testbed.Has(t, root.Chat("/disk"), "% full")
	if root.Shell("aromba undo"); root.Shell(describe) != before {
		t.Errorf("before:\n%safter Undo:\n%s", before, root.Shell(describe))
	}
	if ports := root.Shell("ss -ltnH"); ports != "" {
		t.Errorf("a port listens:\n%s", ports)
	}
	root.Shell("aromba integrity; aromba log verify; rm -r /srv/reports /root/tidy.sh /etc/systemd/system/shop.service")
	testbed.HasNot(t, root.Shell("aromba status; systemctl --failed; journalctl -u 'aromba-*'"), "Step ", "aromba-worker.service loaded failed", "timed out")
}

// inventory lists a root's files with their owners and modes, its accounts, and what runs of Aromba.
// It leaves out what systemd and the tools for accounts keep for themselves.
func inventory(root *testbed.Booted) []string {
	return strings.Split(root.Shell(`find / -xdev \( -path /var/log -o -path /var/lib/systemd -o -path /var/tmp/'systemd-*' -o -path /tmp/'systemd-*' \
	-o -path '/etc/*-' -o -path /etc/.pwd.lock \) -prune -o -printf '%p %u:%g %M %l\n' | sort
cat /etc/passwd /etc/shadow /etc/group /etc/gshadow /etc/subuid /etc/subgid
find /run -name '*aromba*'; pgrep -l aromba || true
systemctl list-units --all --plain --no-legend 'aromba*'`), "\n")
}

// isAsBefore compares a root with its earlier inventory.
func isAsBefore(t *testing.T, root *testbed.Booted, before []string) {
	t.Helper()
	if diff := cmp.Diff(before, inventory(root)); diff != "" {
		t.Errorf("the root is not as it was (-before +after):\n%s", diff)
	}
}
