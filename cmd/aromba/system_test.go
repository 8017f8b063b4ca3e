//go:build system

package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// These tests meet the real systemd, journal and apt, each in a booted root of its own.

const (
	shopUnit = `[Unit]
Description=The shop
[Service]
Type=exec
Environment=PASSWORD=quince-jelly FLAVOUR=damson-cheese
ExecStart=sleep infinity
ExecReload=touch /run/shop-reloaded
`
	backupUnit = `[Unit]
Description=Nightly backup
[Service]
Type=oneshot
Environment=PASSWORD=quince-jelly FLAVOUR=damson-cheese
ExecStart=sh -c 'echo the tape is missing; exit 3'
`
	idleService = "[Service]\nType=exec\nExecStart=sleep infinity\n"
)

// bootShop starts Aromba beside a running shop and a failed backup.
func bootShop(t *testing.T, bed *testbed.Bed) *testbed.Booted {
	t.Helper()
	root := testbed.Boot(t, bed.Release)
	root.Unit("shop.service", shopUnit)
	root.Unit("backup.service", backupUnit)
	root.Shell("systemctl start shop; systemctl start backup || journalctl --sync")
	return root.Up()
}

// invocation differs after each start of a unit, and is empty while it is stopped.
func invocation(root *testbed.Booted, unit string) string {
	if _, status := root.Try("", "systemctl", "is-active", unit); status != 0 {
		return ""
	}
	return root.Run("", "systemctl", "show", "--value", "--property=InvocationID", unit)
}

// actionsTried returns each action in Aromba's journal, with its result.
func actionsTried(t *testing.T, root *testbed.Booted) (tried []string) {
	t.Helper()
	var lines []wire.JournalLine
	testbed.Must(t, json.Unmarshal([]byte(root.Shell("aromba log --json -n 1000")), &lines))
	for _, line := range lines {
		if line.Action == "action" {
			tried = append(tried, line.Subject+": "+line.Result)
		}
	}
	return tried
}

// offerUpgrade installs version 1 of a package, and gives apt one source: a folder with version 2.
func offerUpgrade(root *testbed.Booted) {
	root.Shell(`mkdir -p /srv/packages/jam/DEBIAN /srv/packages/jam/etc
cd /srv/packages
echo /etc/jam.conf > jam/DEBIAN/conffiles
for version in 1 2; do
	echo "default $version" > jam/etc/jam.conf
	printf 'Package: jam\nVersion: %s\nArchitecture: all\nMaintainer: Nobody\nDescription: Jam\n' $version > jam/DEBIAN/control
	dpkg-deb --build jam jam$version.deb
done
dpkg --install jam1.deb
{
	cat jam/DEBIAN/control
	printf 'Filename: ./jam2.deb\nSize: %s\nSHA256: %.64s\n' "$(wc -c < jam2.deb)" "$(sha256sum jam2.deb)"
} > Packages
echo 'deb [trusted=yes] file:/srv/packages ./' > /etc/apt/sources.list`)
}

func TestSystemServicesAndPorts(t *testing.T) {
	root := bootShop(t, testbed.New(t))
	status := root.Chat("/status")
	testbed.Has(t, status, "Debian", "Disk /", "Failed: backup\n")
	testbed.HasNot(t, status, "Could not")

	root.Unit("queue.service", "[Service]\nExecStart=false\nRestart=always\nRestartSec=1h\n")
	root.Shell("systemctl start queue")
	testbed.Await(t, "the queue has crashed", func() bool { return invocation(root, "queue") == "" })
	testbed.Has(t, root.Chat("/services"), "Failed\nbackup: Nightly backup\n", "Starting or restarting\nqueue", "dbus, shop, systemd-journald")

	pid := root.Shell("systemctl show --value --property=MainPID shop")
	shop, backup := root.Chat("/services shop"), root.Shell(`aromba skill call system units '{"name": "backup"}'`)
	testbed.Has(t, shop, "shop.service\nThe shop\n", "active (running)", "Main PID: "+strings.TrimSpace(pid)+" (sleep)", "Started shop.service")
	testbed.Has(t, backup, "failed (Result: exit-code)", "status=3", "Last log lines")
	testbed.HasNot(t, shop+backup, "quince", "damson")
	testbed.Has(t, root.Chat("/services absent"), "There is no service called absent")

	root.Shell(`systemd-run --property=Type=exec systemd-socket-activate --listen=127.0.0.1:8080 true
systemd-run --property=Type=exec systemd-socket-activate --datagram --listen=0.0.0.0:5353 true`)
	testbed.Await(t, "both are listening", func() bool { return strings.Count(root.Shell("ss -tulnH"), "\n") == 2 })
	testbed.Has(t, root.Chat("/ports"), "firewall blocks it\nsystemd-socket-: 5353/udp", "this machine only\nsystemd-socket-: 8080")
	testbed.Has(t, root.Chat("/ports 8080", "/ports 81"), "(pid ", "Nothing listens on port 81")
}

func TestSystemLogs(t *testing.T) {
	root := bootShop(t, testbed.New(t))
	key := "ghp_" + strings.Repeat("Zq7x", 9)
	// So long that its header is not among a unit's last lines.
	pem := append(slices.Repeat([]string{strings.Repeat("MIIEvQIBADANBgkq", 2) + strings.Repeat("hkiG9w0BAQEFAASC", 2)}, 12), "Vx3kTz9w==")
	root.Write("/srv/said", "order 1 is paid\norder 2 was refused\npushing with "+key+"\n-----BEGIN PRIVATE"+" KEY-----\n"+
		strings.Join(pem, "\n")+"\n-----END PRIVATE"+" KEY-----\norder 3 is paid\n")
	root.Unit("till.service", "[Service]\nExecStart=sh -c 'until test -e /srv/speak; do sleep 0.05; done; cat /srv/said; exec sleep infinity'\n")
	// "systemctl status" leaves out what a service prints before systemd has noted its start.
	root.Shell("systemctl start till; journalctl --sync; touch /srv/speak")
	testbed.Await(t, "the journal has every line", func() bool { return strings.Contains(root.Shell("journalctl -u till"), "order 3") })

	for message, test := range map[string]struct{ has, hasNot []string }{
		"/logs till":                   {has: []string{"the journal of till", "order 3"}},
		"/logs till 1h paid":           {[]string{"order 1", "order 3"}, []string{"order 2"}},
		"/logs till errors":            {[]string{"order 2"}, []string{"order 1"}},
		"/logs till until 1h":          {[]string{"No "}, []string{"order"}},
		"/logs till ghp_":              {has: []string{"No "}},
		"/logs till MIIE":              {has: []string{"No "}},
		"/logs backup":                 {[]string{"Failed with result 'exit-code'"}, []string{"order"}},
		"/logs errors":                 {[]string{"the system journal", "backup.service: Failed"}, []string{"order 1"}},
		"/logs 100 lines":              {has: []string{"the system journal", "order 1", "the tape is missing"}},
		"/services till":               {has: []string{"order 3"}},
		"/logs till 2 lines":           {has: []string{"order 3"}},
		"/logs till 3 lines":           {has: []string{"order 3"}},
		"/logs till.service 200 lines": {has: []string{"order 1", "pushing with [redacted]", "order 3"}},
	} {
		t.Run(message, func(t *testing.T) {
			answer := root.For(t).Chat(message)
			testbed.Has(t, answer, test.has...)
			testbed.HasNot(t, answer, slices.Concat(test.hasNot, pem[len(pem)-2:], []string{key})...)
		})
	}
	if answer := root.Chat("/logs till paid"); strings.Index(answer, "order 1") > strings.Index(answer, "order 3") {
		t.Errorf("the newest line is not last:\n%s", answer)
	}
}

func TestSystemAllowedCommands(t *testing.T) {
	bed := testbed.New(t)
	testbed.Must(t, testbed.AddSkill(bed.Release, "asker", `[permissions]
commands = ["systemctl status", "systemctl show", "systemctl is-active", "systemctl list-units", "systemctl list-timers",
  "journalctl", "timedatectl show", "apt list", "last"]`, "./internal/testbed/testdata/rogue"))
	root := bootShop(t, bed)
	offerUpgrade(root)
	root.Shell("apt-get update; rm -f /var/cache/apt/*.bin; systemd-run --unit=weekly --on-active=1week true")
	cursor := strings.TrimSpace(root.Shell("journalctl -u shop -n 1 --show-cursor | sed -n 's/^-- cursor: //p'"))

	for _, test := range []struct {
		command string
		status  int
		has     string
	}{
		{"systemctl status", 0, "State: degraded"},
		{"systemctl status shop", 0, "active (running)"},
		{"systemctl status -l --no-pager -n 5 -o short-iso backup", 3, "status=3"},
		{"systemctl status --all --type service sho*", 0, "The shop"},
		{"systemctl status absent", 4, "could not be found"},
		{"systemctl show shop", 0, "ActiveState=active"},
		{"systemctl show --all backup shop", 0, "ExecMainStatus=3"},
		{"systemctl show -p Result,NRestarts --value backup", 0, "exit-code"},
		{"systemctl is-active shop", 0, "active"},
		{"systemctl is-active backup", 3, "failed"},
		{"systemctl is-active -q backup", 3, ""},
		{"systemctl", 0, "shop.service"},
		{"systemctl --failed", 0, "backup.service"},
		{"systemctl list-units --system -a -t service,timer --state running --plain --no-legend", 0, "shop.service"},
		{"systemctl list-timers --all", 0, "weekly.timer"},
		{"journalctl", 0, "The shop"},
		{"journalctl -u shop -u backup --since -1h --until +1h", 0, "The shop"},
		{"journalctl -xeu backup", 0, "Subject:"},
		{"journalctl -t systemd -p err..alert --facility daemon -b", 0, "Failed to start"},
		{"journalctl -b 0 -u shop -n", 0, "The shop"},
		{"journalctl --boot=all -u shop -n all -o cat", 0, "The shop"},
		{"journalctl -r -q -l --system --utc --no-hostname --no-pager -n 500 -o with-unit", 0, "The shop"},
		{"journalctl UNIT=shop.service + _PID=1 --show-cursor", 0, "-- cursor: "},
		{"journalctl -c " + cursor, 0, "The shop"},
		{"journalctl --after-cursor " + cursor, 0, "Nightly backup"},
		{"journalctl -k", 0, "No entries"},
		{"journalctl --list-boots", 0, "BOOT ID"},
		{"journalctl --disk-usage", 0, "take up"},
		{"timedatectl show", 0, "NTPSynchronized="},
		{"timedatectl show -a -p Timezone --value", 0, "UTC"},
		{"apt list --upgradable", 0, "upgradable from: 1"},
		{"apt list -a -q --upgradeable", 0, "jam/now 1"},
		{"last -x -n 5 -F", 0, "reboot"},
	} {
		t.Run(test.command, func(t *testing.T) {
			arguments, _ := json.Marshal(map[string]any{"command": strings.Fields(test.command)})
			input, _ := json.Marshal(map[string]string{"name": "run", "arguments": string(arguments)})
			reply := root.For(t).Run("", "aromba", "skill", "call", "asker", "ask", string(input))
			testbed.Has(t, reply, fmt.Sprintf(`"status":%d`, test.status), test.has)
			testbed.HasNot(t, reply, "Environment", "quince", "damson")
		})
	}
	testbed.HasNot(t, root.Shell("ls /var/cache/apt"), ".bin")
}

func TestSystemServiceActions(t *testing.T) {
	root := bootShop(t, testbed.New(t))
	root.Run("1234\n", "aromba", "pin") // none of these may ask for it
	first := invocation(root, "shop")
	card, _ := root.Try("no\n", "aromba", "run", "systemctl restart shop")
	if testbed.Has(t, card, "systemctl restart shop.service", "[1] Run   [2] Cancel"); invocation(root, "shop") != first {
		t.Error("it was restarted after a no")
	}
	root.Shell("aromba run 'systemctl restart shop' --yes")
	if second := invocation(root, "shop"); second == first || second == "" {
		t.Errorf("it was not restarted: %q, then %q", first, second)
	}
	root.Chat("/run systemctl reload shop", "yes")
	root.Shell(`test -e /run/shop-reloaded
aromba run 'systemctl stop shop' --yes; test "$(systemctl is-active shop)" = inactive
aromba run 'sudo systemctl start shop.service' --yes; systemctl is-active shop
aromba run 'systemctl reset-failed backup' --yes; test "$(systemctl is-active backup)" = inactive`)
	for unit, want := range map[string]string{"backup": "control process exited", "absent": "not found"} {
		output, status := root.Try("", "aromba", "run", "systemctl start "+unit, "--yes")
		if testbed.Has(t, output, want); status != 1 {
			t.Errorf("starting %s ended with %d", unit, status)
		}
	}
	testbed.Has(t, strings.Join(actionsTried(t, root), "\n"), "systemctl restart shop.service: ok", "systemctl reload shop.service: ok",
		"systemctl stop shop.service: ok", "systemctl start backup.service: failed")
}

func TestSystemKeptServices(t *testing.T) {
	root := testbed.Boot(t, testbed.New(t).Release).Up()
	root.Unit("keys.service", idleService)
	root.Unit("deep.service", idleService)
	root.Unit("middle.service", "[Unit]\nRequires=deep.service\n"+idleService)
	root.Unit("ssh.service", "[Unit]\nRequires=keys.service middle.service\n"+idleService+"[Install]\nAlias=remote.service\n")
	root.Unit("rival.service", "[Unit]\nConflicts=ssh.service\n"+idleService)
	root.Unit("fragile.service", "[Unit]\nOnFailure=reboot.target\n"+idleService)
	root.Unit("finale.service", "[Unit]\nSuccessAction=reboot\n[Service]\nType=oneshot\nExecStart=true\n")
	root.Shell("systemctl enable --now ssh; ln -s /lib/systemd/system/dbus.service /etc/systemd/system/bus.service; systemctl daemon-reload")
	ssh := invocation(root, "ssh")

	for command, want := range map[string]string{
		"systemctl stop ssh":       "Nor will Aromba run it",
		"systemctl start rival":    "would also stop ssh.service",
		"systemctl start fragile":  "would also start reboot.target",
		"systemctl stop remote":    "also called ssh.service",
		"systemctl stop keys":      "would also stop ssh.service",
		"systemctl stop deep":      "would also stop ssh.service",
		"systemctl restart bus":    "also called dbus.service",
		"systemctl restart aromba": "Nor will Aromba run it",
		"systemctl start finale":   "take the server down (reboot)",
	} {
		output, status := root.Try("", "aromba", "run", command, "--yes")
		testbed.HasNot(t, output, "[1] Run")
		if testbed.Has(t, output, want); status != 1 {
			t.Errorf("%s ended with %d", command, status)
		}
	}
	if tried := actionsTried(t, root); len(tried) > 0 || invocation(root, "ssh") != ssh {
		t.Errorf("ssh was disturbed, or an action was tried: %q", tried)
	}
	if root.Shell("aromba run 'systemctl restart remote' --yes"); invocation(root, "ssh") == ssh {
		t.Error("ssh may be restarted, and was not")
	}
	// What everyday services pull in, such as sysinit.target, must not count against them.
	for _, unit := range []string{"systemd-journald", "systemd-logind", "systemd-networkd", "apt-daily", "keys"} {
		root.Run("", "aromba", "run", "systemctl restart "+unit, "--dry-run")
	}
}

func TestSystemPackagesAndTime(t *testing.T) {
	root := testbed.Boot(t, testbed.New(t).Release).Up()
	offerUpgrade(root)
	root.Write("/etc/jam.conf", "edited\n")
	root.Run("1234\n", "aromba", "pin")
	if output, status := root.Try("", "aromba", "run", "apt-get update", "--yes"); status != 1 {
		t.Errorf("it ran without the PIN:\n%s", output)
	}
	root.Run("1234\n", "aromba", "run", "apt-get update", "--yes")
	root.Run("1234\n", "aromba", "run", "apt install -y jam", "--yes")
	testbed.Has(t, root.Shell("dpkg-query --show jam; cat /etc/jam.conf"), "jam\t2\nedited\n")
	output, _ := root.Try("1234\n", "aromba", "run", "apt-get install marmalade", "--yes")
	testbed.Has(t, output, "marmalade is not installed")

	// In a container this only enables the service, which then leaves the clock alone.
	root.Shell(`systemctl disable systemd-timesyncd
aromba run 'timedatectl set-ntp true' --yes
systemctl is-enabled systemd-timesyncd`)
}

func TestSystemChoreActions(t *testing.T) {
	bed := testbed.New(t)
	const header = "# summary: For tests\n# safety: red\n# touches: none\n# asks: systemctl is-active shop\n# does: systemctl restart shop\n"
	testbed.Must(t, testbed.AddSkill(bed.Release, "keeper", "[permissions]\ncommands = [\"systemctl is-active\"]\nroot_commands = [\"systemctl\"]", ""))
	for name, body := range map[string]string{
		"refresh": `[ "$(cat "$AROMBA_ASKS/1")" != active ] || echo do=systemctl restart shop`,
		"unclean": "echo do=systemctl restart shop; exit 3",
		"direct":  "systemctl restart shop; busctl status; ls /run/systemd/private /run/dbus; echo the end",
	} {
		testbed.Must(t, testbed.AddChore(bed.Release, "keeper", name, fmt.Sprintf("# name: %s\n%s%s\n", name, header, body)))
	}
	root := bootShop(t, bed)
	first := invocation(root, "shop")

	testbed.Has(t, root.Shell("aromba chore run refresh --dry-run"), "systemctl restart shop")
	unclean, _ := root.Try("", "aromba", "chore", "run", "unclean", "--yes")
	testbed.Has(t, unclean, "failed, with status 3")
	direct := root.Shell("aromba chore run direct --yes")
	testbed.Has(t, direct, "Failed to connect to bus", "'/run/systemd/private': No such file", "the end")
	if tried := actionsTried(t, root); len(tried) > 0 || invocation(root, "shop") != first {
		t.Fatalf("the shop was restarted, or an action was tried: %q", tried)
	}

	root.Shell("aromba chore run refresh --yes")
	if second := invocation(root, "shop"); second == first || second == "" {
		t.Errorf("it was not restarted: %q, then %q", first, second)
	}
	testbed.Has(t, strings.Join(actionsTried(t, root), "\n"), "systemctl restart shop.service: ok")

	// The answer is fresh each time, so now the chore asks for nothing.
	if root.Shell("systemctl stop shop; aromba chore run refresh --yes"); invocation(root, "shop") != "" {
		t.Error("a stopped shop was started")
	}
}

func TestSystemCleanupsAndUndo(t *testing.T) {
	root := testbed.Boot(t, testbed.New(t).Release).Up()
	root.Unit("private.service", idleService+"PrivateTmp=yes\n")
	root.Shell("systemctl start private")
	private := strings.TrimSpace(root.Shell("echo /tmp/systemd-private-*-private.service-*/tmp"))

	for chore, files := range map[string]struct{ gone, kept string }{
		"old-temp-files": {"/tmp/upload /var/tmp/export", "/tmp/shop.pid " + private + "/session"},
		"rotated-logs":   {"/var/log/shop.log.1 /var/log/apt/history.log.2.gz", "/var/log/shop.log /var/log/journal/old.1.gz"},
	} {
		t.Run(chore, func(t *testing.T) {
			root, all := root.For(t), files.gone+" "+files.kept
			root.Shell(`for file in ` + all + `; do echo "$file" > "$file"; chown daemon:adm "$file"; touch -d '40 days ago' "$file"; done`)
			describe := "stat -c '%n %U:%G %a %s %y' " + all
			before := root.Shell(describe)
			root.Shell("aromba chore run " + chore + " --yes")
			if left, _ := root.Try("", "sh", "-c", "ls -U "+all+" 2>/dev/null"); !slices.Equal(strings.Fields(left), strings.Fields(files.kept)) {
				t.Errorf("these are left:\n%s", left)
			}
			root.Shell("aromba undo")
			if after := root.Shell(describe); after != before {
				t.Errorf("before:\n%safter Undo:\n%s", before, after)
			}
			testbed.Has(t, root.Shell("cat "+files.gone), strings.Fields(files.gone)...)
		})
	}
}
