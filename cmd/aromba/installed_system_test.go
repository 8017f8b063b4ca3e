//go:build system

package main

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

const installer = testbed.Unpacked + "/aromba"

func bootBare(t *testing.T) *testbed.Booted {
	t.Helper()
	t.Parallel()
	testbed.NeedRoot(t)
	release, err := testbed.Built()
	testbed.Must(t, err)
	return testbed.Boot(t, release).Bare()
}

// refuses runs a script that must fail, with some words.
func refuses(t *testing.T, root *testbed.Booted, script string, words ...string) {
	t.Helper()
	output, status := root.Try("", "sh", "-ec", script)
	if testbed.Has(t, output, words...); status == 0 {
		t.Errorf("%s succeeded", script)
	}
}

func TestSystemInstallAndUninstall(t *testing.T) {
	root := bootBare(t)
	root.Shell("mkdir -p /srv/shop/uploads; touch /srv/shop/uploads/photo")
	before := inventory(root)

	refuses(t, root, "setpriv --reuid=65534 "+installer+" install --yes", "try again with sudo")
	refuses(t, root, "unshare --mount sh -c 'mount -t tmpfs tmpfs /run/systemd; "+installer+" install --yes'", "not run by systemd")
	refuses(t, root, installer+" install --home /tmp/elsewhere", "no --home")
	refuses(t, root, installer+" install --skip scna", `no step "scna"`)
	refuses(t, root, "useradd aromba; trap 'userdel aromba' EXIT; "+installer+" install --yes", "a user aromba that Aromba did not make")
	refuses(t, root, "groupadd --users daemon aromba; trap 'groupdel aromba' EXIT; "+installer+" install --yes", "a group aromba that Aromba did not make")
	root.Write("/opt/aromba/Makefile", "")
	refuses(t, root, installer+" install --yes", "/opt/aromba holds files of your own")
	root.Shell(installer + " uninstall --purge --yes; rm /opt/aromba/Makefile; rmdir /opt/aromba")
	isAsBefore(t, root, before)

	testbed.Has(t, root.Install(""), "/srv/shop/uploads (a folder named uploads)", "Decoys are planted", `"aromba probation end"`,
		"There is no PIN, so", "No Telegram chat is paired, so", "No model is set, so", "ca-certificates is missing, so")
	doesTheMainJob(t, root)
	root.MountDisk("/mnt/disk", 32)
	root.Shell("mkdir /mnt/disk/old; touch /mnt/disk/old/file; aromba run --touches /mnt/disk/old 'rm /mnt/disk/old/file' --yes")
	vault := "/mnt/disk/" + layout.VaultName

	// The data is kept, and comes to a user with another number.
	first := root.Shell("id -u aromba")
	root.Run("1234\n", "aromba", "pin")
	refuses(t, root, "aromba uninstall", "add --yes")
	testbed.Has(t, root.Shell("aromba uninstall --yes; ls -d "+vault+"; cat "+layout.Installed.Journal()+"/*"), "is kept", `"action":"uninstall"`)
	if strays := root.Shell(`find /etc /var/lib /root /opt -nouser -o -nogroup -o -name '*production-*' -o -name 'credentials-*'`); strays != "" {
		t.Errorf("these are left:\n%s", strays)
	}
	refuses(t, root, installer+" doctor", "There is no user aromba.", "skipped files")
	root.Shell("useradd --system --uid " + strings.TrimSpace(first) + " newcomer")
	testbed.HasNot(t, root.Install(""), "There is no PIN", "probation")
	testbed.Has(t, root.Chat("/disk", "/fence"), "% full", "/srv/shop/uploads")
	if theirs := root.Shell("find /etc/aromba /var/lib/aromba -user newcomer -o -group newcomer; userdel newcomer"); theirs != "" {
		t.Errorf("another user has:\n%s", theirs)
	}

	root.Shell("aromba uninstall --purge --yes; [ ! -e " + vault + " ]; umount /mnt/disk; rmdir /mnt/disk")
	isAsBefore(t, root, before)
}

func TestSystemInstallRepairs(t *testing.T) {
	root := bootBare(t)
	phone := testbed.NewPhone(t, "")
	model := testbed.NewModel(func(testbed.ModelRequest) map[string]any { return testbed.Says("All is well.") })
	defer model.Close()
	both := http.NewServeMux()
	both.Handle("/v1/", model.Config.Handler)
	both.Handle("/", phone.Telegram)
	url := root.Serve(both)

	said := root.Install("1234\n"+phone.Telegram.Token+"\nsk-quince\n", "--pin", "--telegram-url", url, "--url", url, "--model", "small")
	testbed.Has(t, said, "The PIN is set", "It answered a test call")
	testbed.HasNot(t, said, "There is no PIN", "No Telegram", "No model")
	phone.Ask(regexp.MustCompile(`/start \S+`).FindString(said), "is paired")
	works := func() {
		t.Helper()
		phone.Ask("How are things?", "All is well.")
		if key := model.Requests()[len(model.Requests())-1].Authorization; key != "Bearer sk-quince" {
			t.Errorf("the model got %q", key)
		}
		testbed.Has(t, root.Shell("aromba status; aromba integrity; aromba log verify"), "all hold", "PIN     set")
	}
	works()

	const describe = `cd /; stat -c '%n %U:%G %a' etc/aromba etc/aromba/*/* var/lib/aromba var/lib/aromba/*/ var/lib/aromba/*/*.db var/lib/aromba/journal/*.jsonl \
	var/lib/aromba/warden/state.json opt/aromba/current/* etc/shadow; id -Gn aromba; systemctl is-enabled aromba-warden; cat etc/systemd/system/aromba-*`
	const decoy = "ls /var/www/.deploy-*/*"
	before, oldDecoy := root.Shell(describe), root.Shell(decoy)
	root.Shell(`systemctl disable --now aromba-warden
cd /
chmod -R 777 etc/aromba var/lib/aromba/worker var/lib/aromba/journal opt/aromba/current/aromba-cage
chown -R daemon var/lib/aromba/relay var/lib/aromba/warden/state.json
ln -s /etc/shadow var/lib/aromba/worker/planted
usermod --append --groups adm aromba
userdel aromba-relay
echo >> opt/aromba/current/skills/system/skill.toml
rm usr/local/bin/aromba etc/aromba/policy.toml etc/systemd/system/aromba-relay.service opt/aromba/current/aromba-worker
echo PrivateNetwork=no >> etc/systemd/system/aromba-worker.service`)
	root.Install("")
	if after := root.Shell(describe); after != before {
		t.Errorf("before:\n%s\nafter the repair:\n%s", before, after)
	}
	if now := root.Shell(decoy); now == oldDecoy || strings.Count(now, "\n") != 1 {
		t.Errorf("the decoy was %s, and now there are:\n%s", oldDecoy, now)
	}
	works()

	// Disarm lasts until the next install, and that leads on from Cut only if it is asked to.
	root.Shell("aromba panic")
	refuses(t, root, "systemctl is-enabled aromba-warden", "disabled")
	refuses(t, root, "systemctl start aromba-warden")
	refuses(t, root, "pgrep aromba || grep -r quince /etc/aromba")
	testbed.Has(t, root.Shell("aromba install --yes --skip packages"), "stands at Cut", `"aromba resume"`)
	testbed.Has(t, root.Install("sk-quince\n", "--resume"), "Resumed")
	works()

	// An installed release that repairs itself is not copied, and still ends up root's alone.
	testbed.Has(t, root.Shell(`shim=/opt/aromba/current/aromba-cage; chown daemon $shim; chmod 777 $shim
aromba install --yes --skip packages; stat -c 'it is %U:%G %a' $shim`), "it is root:root 755")

	// An installed release that is damaged does not pass itself as whole.
	refuses(t, root, "echo >> /opt/aromba/current/aromba-cage; aromba install --yes --skip packages", `"aromba-cage" was changed`, "fresh copy")
	root.Install("sk-quince\n", "--resume")
	works()

	root.Shell("cd /opt/aromba; cp -a current/ releases/999.0.0; ln -sfn releases/999.0.0 current")
	refuses(t, root, installer+" install --yes", "version 999.0.0 is installed")
}

func TestSystemInstallTakesOverFromTry(t *testing.T) {
	root := bootBare(t)
	const asAda, bySudo = "setpriv --reuid=1234 --regid=1234 --clear-groups env HOME=/home/ada " + installer, "SUDO_UID=1234 " + installer + " install --yes --skip packages"
	const tried = "/home/ada/.local/state/aromba"
	root.Shell(`useradd --create-home --uid 1234 --user-group ada
printf '/fence /srv/of-root\nyes\n' | ` + installer + ` try
printf '/fence /srv/of-ada\nyes\n' | ` + asAda + ` try
echo 1234 | ` + asAda + ` pin`)
	testbed.Has(t, root.Shell(bySudo), "stays in "+tried, "--from-try", "There is no PIN")

	// Her links are followed with her rights at most.
	const secrets = tried + "/etc/aromba/worker/secrets.toml"
	refuses(t, root, "ln -s /etc/shadow "+secrets+"; trap 'rm "+secrets+"' EXIT; "+bySudo+" --from-try", `nothing was taken from "aromba try"`)

	said := root.Shell(bySudo + " --from-try")
	testbed.Has(t, said, "the PIN", "Any program of ada's")
	testbed.HasNot(t, said, "There is no PIN")
	testbed.Has(t, root.Install("", "--from-try"), "in /var/lib/aromba-try")
	testbed.Has(t, root.Shell("aromba fence; aromba integrity; aromba status"), "/srv/of-ada", "/srv/of-root", "all hold")
}

func TestSystemInstallAtATerminal(t *testing.T) {
	root := bootBare(t)
	model := testbed.NewModel(nil)
	defer model.Close()
	url := root.Serve(model.Config.Handler)
	root.Shell(`mkdir -p /srv/packages/roots/DEBIAN /srv/packages/roots/etc/ssl/certs
cd /srv/packages
touch roots` + layout.Authorities + `
printf 'Package: ca-certificates\nVersion: 1\nArchitecture: all\nMaintainer: Nobody\nDescription: None\n' > roots/DEBIAN/control
dpkg-deb --build roots
printf '%s\nFilename: ./roots.deb\nSize: %s\nSHA256: %.64s\n' "$(cat roots/DEBIAN/control)" "$(wc -c < roots.deb)" "$(sha256sum roots.deb)" > Packages
echo 'deb [trusted=yes] file:/srv/packages ./' > /etc/apt/sources.list`)
	testbed.Has(t, root.Shell("DPKG_MAINTSCRIPT_PACKAGE=aromba "+installer+" install"), "ca-certificates is missing")

	console := consoleOf(t, root.Installer())
	testbed.HasNot(t, console.shows("Adding the package ca-certificates", "is installed and running"), "is missing")
	console.shows("Set one now?", "> ")
	console.keys.WriteString("\x03")
	testbed.HasNot(t, console.shows("There is no PIN", "Try /disk"), "now?")

	pin := root.Installer()
	pin.Args[len(pin.Args)-1] = "pin"
	console = consoleOf(t, pin)
	echoes := func() bool {
		modes, err := unix.IoctlGetTermios(int(console.keys.Fd()), unix.TCGETS)
		return err == nil && modes.Lflag&unix.ECHO != 0
	}
	testbed.Await(t, "the PIN is hidden", func() bool { return !echoes() })
	console.keys.WriteString("\x03")
	testbed.Await(t, "the echo is back", echoes)

	console = consoleOf(t, root.Installer())
	for _, turn := range [][2]string{{"Set one now?", ""}, {"New PIN", "12"}, {"Try again?", "y"}, {"New PIN", "1234"}, {"Again", "1234"},
		{"Pair with one now?", "No"}, {"Set one now?", "yes"}, {"Which provider", url}, {"Which model?", "small"}, {"Key (it is not shown", "sk-quince"}} {
		console.shows(turn[0])
		console.keys.WriteString(turn[1] + "\r")
	}
	testbed.HasNot(t, console.shows("It answered a test call", "No Telegram chat is paired", "Try /disk"), "There is no PIN", "No model")
}

// This kernel need not have AppArmor, so a script stands in for its parser.
func TestSystemInstallWhereUserNamespacesAreRestricted(t *testing.T) {
	root := bootBare(t)
	root.Write("/etc/apparmor.d/abi/4.0", "")
	root.Write("/usr/sbin/apparmor_parser", "#!/bin/sh\nfor file do :; done\necho $1 $(grep userns, $file) >> /run/parsed\n")
	root.Install("", "--skip=scan")
	testbed.Has(t, root.Shell(`[ ! -e /etc/apparmor.d/aromba ]; chmod +x /usr/sbin/apparmor_parser
unshare --mount sh -ec 'mount -t tmpfs tmpfs /proc/sys/kernel; touch /proc/sys/kernel/apparmor_restrict_unprivileged_userns; aromba install --skip=packages'
aromba uninstall --yes; [ ! -e /etc/apparmor.d/aromba ]; cat /run/parsed`), "--replace userns,\n--remove userns,\n")
}
