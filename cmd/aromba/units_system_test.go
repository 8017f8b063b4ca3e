//go:build system

package main

import (
	"slices"
	"strings"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/manifests"
)

func mainProcess(root *testbed.Booted, unit string) string {
	return strings.TrimSpace(root.Run("", "systemctl", "show", "--value", "--property=MainPID", unit))
}

// replaces runs a script, and waits until a unit runs anew.
func replaces(t *testing.T, root *testbed.Booted, unit, script string) {
	t.Helper()
	before := invocation(root, unit)
	root.Shell("main=" + mainProcess(root, unit) + "; " + script)
	testbed.Await(t, unit+" runs anew", func() bool { return !slices.Contains([]string{"", before}, invocation(root, unit)) })
}

// checkUnitIsConfined asks, as the unit's own user, for all that can be read or written from its root.
func checkUnitIsConfined(t *testing.T, root *testbed.Booted, unit, user string, writable, readable []string) {
	t.Helper()
	t.Log(root.Shell("systemd-analyze security --threshold=20 " + unit + " | tail -1"))
	root.Shell("systemd-analyze security --threshold=20 " + unit)
	process := "/proc/" + mainProcess(root, unit)
	testbed.Has(t, root.Shell("cat "+process+"/status"), "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2")
	find := func(tests string) []string {
		found, _ := root.Try("", "sh", "-c", "cd "+process+"/root; setpriv --reuid="+user+" --regid="+user+" --clear-groups find . "+tests+" 2>/dev/null | cut -c2-")
		return strings.Fields(found)
	}
	writable = append(writable, "/run/systemd/notify")
	for tests, allowed := range map[string][]string{"-writable ! -type l": writable, "! -type d ! -type l": slices.Concat(writable, readable)} {
		found := find(tests)
		for _, path := range found {
			if !slices.ContainsFunc(allowed, func(place string) bool { return manifests.Within(path, place) }) {
				t.Errorf("%s has %s, by find %s", unit, path, tests)
			}
		}
		if len(found) < 2 {
			t.Errorf("find %s sees only %q in %s", tests, found, unit)
		}
	}
}

func TestSystemUnits(t *testing.T) {
	root, home := bootBare(t), layout.Installed
	root.Install("")
	if root.Shell("systemctl start " + layout.RelayUnit); invocation(root, layout.RelayUnit) != "" {
		t.Error("the relay runs, though nothing is paired")
	}
	phone := testbed.NewPhone(t, "").PairBooted(root)
	checkUnitIsConfined(t, root, layout.WorkerUnit, layout.WorkerUser, []string{home.WorkerConfig(), home.WorkerData(), home.WardenForWorker()},
		append([]string{home.Journal(), home.Current().Worker()}, layout.PublicData...))
	checkUnitIsConfined(t, root, layout.RelayUnit, layout.RelayUser, []string{home.RelayConfig(), home.RelayData()},
		append([]string{layout.Authorities, home.Current().Relay()}, layout.NameData...))
	root.Shell(`[ "$(readlink /proc/1/ns/net)" != "$(readlink /proc/` + mainProcess(root, layout.WorkerUnit) + `/ns/net)" ]
[ -z "$(find /run/aromba ! -user root)" ]`)

	// A Cut kills the Worker's unit, and removes the keys in it.
	const keepKey = `printf '[model]\nurl = "http://127.0.0.1:1/v1"\nkey = "sk-quince"\n' | install -o aromba -m 600 /dev/stdin /etc/aromba/worker/secrets.toml; `
	replaces(t, root, layout.WorkerUnit, keepKey+"echo /panic | aromba chat")
	phone.Ask("/status", wire.Sentence(wire.Cut.Holds()))
	root.Shell("if grep -r quince /etc/aromba; then exit 1; fi; aromba resume")

	// Only what is in one of Aromba's units counts as Aromba.
	const open = "exec cat /var/www/.deploy-*/*"
	root.Run("", "systemd-run", "--wait", "--slice=other.slice", "--unit=stranger", "sh", "-c", open)
	phone.After(phone.FromBot()[0], "That program is not Aromba's")
	root.Try("", "systemd-run", "--wait", "sh", "-c", "echo 0 > /sys/fs/cgroup/system.slice/"+layout.WorkerUnit+"/cgroup.procs; "+open)
	phone.After(phone.FromBot()[0], "/usr/bin/cat, which Aromba had started, opened the decoy")
	phone.Ask("/status", wire.Sentence(wire.Cut.Holds()))
	root.Shell("aromba resume")

	for _, unit := range []string{layout.WorkerUnit, layout.RelayUnit} {
		replaces(t, root, unit, "kill -KILL $main")
		replaces(t, root, unit, "systemctl stop "+unit)
	}
	replaces(t, root, layout.WorkerUnit, "kill -QUIT $main")
	testbed.Await(t, "the Worker's last words have passed through the Warden", func() bool {
		return strings.Contains(root.Shell("journalctl -u "+layout.WardenUnit), `the Worker says: "SIGQUIT`)
	})
	testbed.HasNot(t, root.Shell("journalctl -u "+layout.WorkerUnit), "goroutine")
	phone.Ask("/disk", "% full")

	// Even a Worker that cannot act ends with the Warden.
	worker := mainProcess(root, layout.WorkerUnit)
	replaces(t, root, layout.WardenUnit, "kill -STOP "+worker+"; kill -KILL $main")
	root.Shell("[ ! -e /proc/" + worker + " ]")

	for _, unit := range []string{layout.RelayUnit, layout.WorkerUnit, layout.WardenUnit} {
		dropIn := "/run/systemd/system/" + unit + ".d/quick.conf"
		root.Write(dropIn, "[Service]\nWatchdogSec=3\n")
		replaces(t, root, unit, "systemctl daemon-reload; kill -KILL $main")
		replaces(t, root, unit, "kill -STOP $main || true; rm "+dropIn+"; systemctl daemon-reload")
		testbed.Has(t, root.Shell("journalctl --sync; journalctl -u "+unit), "Watchdog timeout")
	}
	phone.Ask("/disk", "% full")
	testbed.HasNot(t, root.Shell("aromba status; aromba pair --off; systemctl --failed; ps -e"), "Step ", "aromba-relay")

	root.Write("/run/systemd/system/"+layout.WardenUnit+".d/broken.conf", "[Service]\nExecStart=\nExecStart=/bin/false\nRestartSec=0\n")
	root.Shell("systemctl daemon-reload; systemctl restart --no-block " + layout.WardenUnit)
	testbed.Await(t, "a Warden that always fails is given a pause", func() bool {
		return strings.Contains(root.Shell("systemctl status "+layout.WardenUnit+" || true"), "(sleep)")
	})
	refuses(t, root, "aromba doctor", "It fails as it starts")
}

func TestSystemAnUpgradeOutlivesTheWarden(t *testing.T) {
	root := bootBare(t)
	root.Install("1234\n", "--pin")
	root.Write("/srv/packages/jam/DEBIAN/postinst", `#!/bin/sh -e
[ -n "$2" ] || exit 0
touch /run/jam-begun
until rm /run/jam-go 2>/dev/null; do sleep 0.1; done
seq 20000
install -m 4755 /bin/true /usr/lib/jam
`)
	root.Shell("chmod 755 /srv/packages/jam/DEBIAN/postinst; aromba probation end")
	offerUpgrade(root)
	root.Run("1234\n", "aromba", "run", "apt-get update", "--yes")
	for _, ending := range []string{"systemctl stop --no-block", "systemctl kill --kill-who=main --signal=KILL"} {
		// Apt's cache would miss a change within the same second.
		root.Shell(`dpkg --purge jam; dpkg --install /srv/packages/jam1.deb; rm -f /usr/lib/jam /run/jam-begun /var/cache/apt/*.bin; systemctl start aromba-warden
echo 1234 | aromba run 'apt-get install jam' --yes >/dev/null 2>&1 &`)
		holds := func(what, script string) {
			testbed.Await(t, what, func() bool { _, status := root.Try("", "sh", "-c", script); return status == 0 })
		}
		holds("the upgrade is under way", "[ -e /run/jam-begun ]")
		worker := mainProcess(root, layout.WorkerUnit)
		root.Shell(ending + " " + layout.WardenUnit)
		holds("the Worker has ended", "[ ! -e /proc/"+worker+" ]")
		root.Shell("touch /run/jam-go")
		holds("apt-get has ended", "! pgrep apt-get")
		testbed.Has(t, root.Shell("dpkg-query --show -f '${Version} ${Status}' jam; test -u /usr/lib/jam"), "2 install ok installed")
	}
	root.Shell("systemctl start " + layout.WardenUnit)
	testbed.Has(t, strings.Join(actionsTried(t, root), "\n"), "apt-get install jam: ok")
}
