//go:build system

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/ladder"
)

// kernelTests has the packages that lean on the kernel, and flags that leave out what is too slow to emulate.
var kernelTests = []struct{ folder, flags string }{
	{"cage/seccomp", ""},
	{"warden/chore", "-test.run '^Test(SecretsUnderAnotherName|RefusedCalls|NothingStray|TheChangePast.*|LeftBehind|OrdinaryWork|ACleanupLeaves.*|WritingOutside|NoPower.*|LinkInATouch)$' -test.skip '/(git|signals|python)'"},
	{"warden/undo", "-test.skip 'Random|KilledAtEachStep'"},
	{"warden/trail", ""},
	{"warden/decoys", ""},
}

// A server is a throwaway Debian of either kind.
type server interface {
	Shell(script string) string
}

// A guest is a VM with Aromba installed.
type guest struct {
	*testbed.VM
	t *testing.T
}

// One story, since it is slow to boot and install. It begins on probation.
func TestSystemOnDebiansKernel(t *testing.T) {
	release := testbed.New(t).Release
	hasten(t, release, time.Second)
	build := exec.Command("go", "test", "-c", "-vet=off", "-ldflags=-s", "-o", string(release)+"/tests/")
	for _, tests := range kernelTests {
		build.Args = append(build.Args, "aromba/"+tests.folder)
	}
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	fetch := exec.Command("sh", "-ec", "apt-get download -qq apparmor; dpkg --extract ./*.deb .; cp $(find . -type f -name apparmor_parser) $0", string(release)+"/tests")
	fetch.Dir = t.TempDir()
	if output, err := fetch.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// Compiling their modules would take most of the time.
	testbed.Must(t, os.RemoveAll(release.Skills()), os.Mkdir(release.Skills(), 0o755))
	vm := testbed.BootVM(t, release, "attr", "python3")
	t.Log(vm.Shell("uname -rv; mv " + testbed.Unpacked + "/tests /opt"))
	if devices := vm.Shell("ls /sys/class/net"); devices != "lo\n" {
		t.Fatalf("it has a network: %s", devices)
	}

	for _, tests := range kernelTests {
		t.Run(tests.folder, func(t *testing.T) {
			said := vm.For(t).Shell(fmt.Sprintf("CI=yes AROMBA_BIN=%s /opt/tests/$(basename %s).test -test.v %s", testbed.Unpacked, tests.folder, tests.flags))
			t.Log(said)
			testbed.Has(t, said, "--- PASS")
			testbed.HasNot(t, said, "--- SKIP")
		})
	}
	vm.Install("1234\n", "--pin")
	for _, part := range []struct {
		name string
		test func(guest)
	}{
		{"the clock", guest.ignoresTheClock},
		{"a chore", guest.undoesAChoreBesideAMovedFence},
		{"limits", guest.stopsRunawayChores},
		{"AppArmor", guest.cagesUnderUbuntusProfile},
		{"decoys", guest.namesWhoOpensADecoy},
		{"power cuts", guest.livesThroughPowerCuts},
	} {
		if !t.Run(part.name, func(t *testing.T) { part.test(guest{vm.For(t), t}) }) {
			return
		}
	}
}

// journalSince returns the lines that came after one.
func journalSince(t *testing.T, root server, number int64) (lines []wire.JournalLine) {
	t.Helper()
	testbed.Must(t, json.Unmarshal([]byte(root.Shell("aromba log --json -n 10000")), &lines))
	for len(lines) > 0 && lines[0].Number <= number {
		lines = lines[1:]
	}
	return lines
}

func statusOf(t *testing.T, root server) (status wire.WardenStatus) {
	t.Helper()
	testbed.Must(t, json.Unmarshal([]byte(root.Shell("aromba status --json")), &status))
	return status
}

// await lets the guest do the waiting, which costs it less.
func (g guest) await(condition string) {
	g.t.Helper()
	g.Run("", "timeout", "5m", "sh", "-c", "until "+condition+"; do sleep 0.2; done")
}

func (g guest) ignoresTheClock() {
	const stop, start = "systemctl stop aromba-warden; ", "; systemctl start aromba-warden"
	today := time.Now().In(testbed.Noon)
	for step, messages := range [][]string{
		wire.Calm:   nil,
		wire.Slow:   {"/run mkfs /dev/null", "/run mkfs /dev/null", "/run mkfs /dev/null"},
		wire.Freeze: {"/resume", "freeze"},
		wire.Cut:    {"/panic"},
	} {
		said := g.Chat(messages...)
		g.await("aromba status") // Cut starts a new Worker
		before, lines := statusOf(g.t, g), journalSince(g.t, g, 0)
		if before.Ladder.Step != wire.Rung(step) {
			g.t.Fatalf("it is not at step %d:\n%s", step, said)
		}
		for _, move := range []struct {
			years  int
			script string
		}{{1, "%s"}, {-1, "%s"}, {1, stop + "%s" + start}, {-1, stop + "%s" + start}} {
			moved := today.AddDate(move.years, 0, 0)
			script := fmt.Sprintf(move.script, fmt.Sprint("date -s @", moved.Unix()))
			g.Shell(script)
			// The day of the receipt shows that the Warden has seen the date.
			g.await(fmt.Sprintf(`grep -q '"day": "%s"' %s`, moved.Format(time.DateOnly), layout.Installed.WardenState()))
			now := statusOf(g.t, g)
			if now.Ladder.Step != before.Ladder.Step || now.Ladder.Quiet < 0 || now.Ladder.Quiet > ladder.Rest/4 || !now.Probation.On || now.Probation.DaysLeft != 7 {
				g.t.Fatalf("at step %d, after %s: %+v, %+v", step, script, now.Ladder, now.Probation)
			}
			for _, line := range journalSince(g.t, g, lines[len(lines)-1].Number) {
				if line.Action == "ladder" || line.Action == string(wire.Resume) || line.Action == "probation.end" {
					g.t.Errorf("at step %d, after %s: %+v", step, script, line)
				}
			}
		}
	}
	g.Shell(fmt.Sprintf("date -s @%d; aromba integrity; aromba log verify; aromba resume", time.Now().Unix()))
}

// run has the owner's own chore run from its card, and returns all that was said.
func (g guest) run(name, touches, script string) string {
	g.t.Helper()
	g.Write("/root/chore.sh", fmt.Sprintf("#!/bin/sh\n# name: %s\n# summary: For tests\n# safety: red\n# touches: %s\n%s\n", name, touches, script))
	g.Shell("aromba probation end; aromba chore add /root/chore.sh")
	said, _ := g.Try("1234\n", "aromba", "chore", "run", name, "--yes")
	g.t.Log(said)
	return said
}

func (g guest) undoesAChoreBesideAMovedFence() {
	g.Shell(`mkdir -p /srv/orders /srv/shop/old; cd /srv; echo marmalade > orders/first; aromba fence /srv/orders; mv orders shop/moved
cd shop; echo rows > old/report; echo colour > settings; ln -s settings link
chown daemon:adm old/report; setfattr -n user.kind -v jam old/report; touch -d '40 days ago' old/report settings`)
	testbed.Has(g.t, g.Shell("aromba fence"), "/srv/shop/moved")
	const describe = "cd /srv/shop; stat -c '%N %U:%G %a %s %y' old/* settings moved/*; ls -A; readlink link; getfattr -d old/report; cat old/report settings moved/first"
	before := g.Shell(describe)
	said := g.run("tidy", "/srv/shop", "cd /srv/shop; cat moved/first; ls moved; rm -r old link; echo edited > settings; touch new")
	testbed.Has(g.t, said, "In a rehearsal", "is done")
	testbed.HasNot(g.t, said, "marmalade")
	g.Shell("cd /srv/shop; test ! -e old; test -e new; grep edited settings; aromba undo")
	if after := g.Shell(describe); after != before {
		g.t.Errorf("before:\n%safter Undo:\n%s", before, after)
	}
}

// Each of these would take the whole machine down.
func (g guest) stopsRunawayChores() {
	const warden = "systemctl show --value --property=InvocationID aromba-warden aromba-worker"
	before := g.Shell(warden)
	testbed.Has(g.t, g.run("bomb", "none", "bomb() { bomb | bomb & }; bomb; sleep 100"), "for starting over 256 processes")
	testbed.Has(g.t, g.run("hog", "none", "tail /dev/zero"), "for taking over 1.0 GiB of memory")
	if left, _ := g.Try("", "pgrep", "-a", "bwrap|tail"); left != "" || g.Shell(warden) != before {
		g.t.Errorf("Aromba was restarted, or these are left:\n%s", left)
	}
	testbed.HasNot(g.t, g.Shell("dmesg"), "Out of memory")
}

// The profile does what Ubuntu's does, in the words that Debian's parser knows.
func (g guest) cagesUnderUbuntusProfile() {
	const file, rest = "/etc/apparmor.d/bwrap-userns-restrict", "/{,**} rwlkm, network, unix, ptrace, signal, mount, umount, pivot_root,"
	g.Write(file, "profile bwrap /usr/bin/bwrap flags=(attach_disconnected) { "+rest+" capability, /** pix -> &bwrap//&unpriv_bwrap, }\n"+
		"profile unpriv_bwrap flags=(attach_disconnected) { "+rest+" deny capability, /** pix -> &unpriv_bwrap, }\n")
	g.Shell("/opt/tests/apparmor_parser --skip-cache " + file)
	if said, status := g.Try("", "bwrap", "--cap-add", "ALL", "--dev-bind", "/", "/", "mount", "-t", "tmpfs", "tmpfs", "/mnt"); status == 0 {
		g.t.Fatalf("the profile takes nothing away:\n%s", said)
	}
	testbed.Has(g.t, g.run("greet", "none", "echo hello"), "is done")
	g.Shell("/opt/tests/apparmor_parser --remove " + file + "; rm " + file)
}

func (g guest) namesWhoOpensADecoy() {
	g.Shell("tar -cf /tmp/backup.tar /root")
	g.await("aromba log | grep -q 'decoy.opened.*/usr/bin/tar'")
}

// Four writers queue up for a Warden whose disk is slowed, so that it is always in the middle of a write.
func (g guest) livesThroughPowerCuts() {
	for cut := 1; cut <= 3; cut++ {
		g.Shell(fmt.Sprintf(`systemctl set-property --runtime aromba-warden 'IOWriteIOPSMax=/dev/nvme0n1 10'; : > /run/fenced
for writer in a b c d; do
	for fence in $(seq -f /srv/cut%d$writer%%g 99); do aromba fence $fence && echo $fence >> /run/fenced; done > /dev/null 2>&1 &
done`, cut))
		g.await(fmt.Sprintf("[ $(wc -l < /run/fenced) -ge %d ]", 1+cut))
		promised := strings.Fields(g.Shell("cat /run/fenced"))
		g.CutPower()
		g.PowerOn()
		g.await("systemctl is-active --quiet aromba-warden")
		testbed.Has(g.t, g.Shell("dmesg"), "recovery complete")
		fences := g.Shell("aromba integrity; aromba log verify; aromba fence")
		testbed.Has(g.t, fences, promised...)
		if now := statusOf(g.t, g).Ladder; now.Step != wire.Calm {
			g.t.Fatalf("after cut %d: %+v", cut, now)
		}
		g.t.Log(fences, g.Shell("aromba log -n 8"))
	}
}
