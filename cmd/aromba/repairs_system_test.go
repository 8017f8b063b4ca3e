//go:build system

package main

import (
	"strings"
	"testing"

	"aromba/internal/testbed"
)

// repair runs a bundled chore from its card, and returns the card and the result.
func repair(t *testing.T, root *testbed.Booted, pin string, chore ...string) string {
	t.Helper()
	said := root.Run(pin+"\n", append([]string{"aromba", "chore", "run", "--yes"}, chore...)...)
	t.Log(said)
	return said
}

func TestSystemRepairs(t *testing.T) {
	root := bootShop(t, testbed.New(t))
	root.Run("1234\n", "aromba", "pin")

	t.Run("with nothing to work on", func(t *testing.T) {
		for _, chore := range []string{"docker-leftovers", "restart-container container=shop", "renew-certificates"} {
			said := repair(t, root.For(t), "1234", strings.Fields(chore)...)
			testbed.Has(t, said, "It found nothing to do.")
			testbed.HasNot(t, said, "It printed")
		}
	})
	t.Run("restart-unit", func(t *testing.T) {
		root := root.For(t)
		root.Unit("till.service", "[Unit]\nStartLimitBurst=1\nStartLimitIntervalSec=1d\n[Service]\nType=exec\nExecStartPre=test -e /srv/mended\nExecStart=sleep infinity\n")
		root.Shell("! systemctl start till; touch /srv/mended; ! systemctl start till")
		testbed.Has(t, repair(t, root, "", "restart-unit", "unit=till.service"), "till.service beforehand: failed.", "Ran systemctl reset-failed till.service.")
		first := invocation(root, "shop")
		testbed.HasNot(t, repair(t, root, "", "restart-unit", "unit=shop"), "Ran systemctl reset-failed")
		if invocation(root, "till") == "" || invocation(root, "shop") == first {
			t.Error("they were not both started")
		}
		for unit, want := range map[string]string{"absent": "not found", "dbus": "it is the bus", "shop till": "refused", "--force": "refused"} {
			said, status := root.Try("", "aromba", "chore", "run", "restart-unit", "unit="+unit, "--yes")
			if testbed.Has(t, said, want); status != 1 {
				t.Errorf("%s ended with %d", unit, status)
			}
		}
	})
	t.Run("security-updates", func(t *testing.T) {
		root := root.For(t)
		root.Shell(`mkdir -p /srv/packages/tree/DEBIAN; cd /srv/packages; : > /etc/apt/sources.list
for offer in jam:stable-security held:stable-security honey:stable-updates; do
	name=${offer%:*} suite=${offer#*:}
	for version in 1 2; do
		printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: Nobody\nDescription: Food\n' $name $version > tree/DEBIAN/control
		dpkg-deb --build tree $name$version.deb
	done
	dpkg --install ${name}1.deb
	mkdir $name; mv ${name}2.deb $name
	{ cat tree/DEBIAN/control; printf 'Filename: ./%s2.deb\nSize: %s\nSHA256: %.64s\n' $name "$(wc -c < $name/${name}2.deb)" "$(sha256sum $name/${name}2.deb)"; } > $name/Packages
	printf 'Suite: %s\nDate: %s\nSHA256:\n %.64s %s Packages\n' $suite "$(date -Ru)" "$(sha256sum $name/Packages)" "$(wc -c < $name/Packages)" > $name/Release
	echo "deb [trusted=yes] file:/srv/packages/$name ./" >> /etc/apt/sources.list
done
apt-mark hold held; apt-mark auto jam; rm -r /var/lib/apt/lists`)
		testbed.Has(t, repair(t, root, "1234", "security-updates"), "apt knew of no security update")
		if said, status := root.Try("", "aromba", "chore", "run", "security-updates", "--yes"); status != 1 {
			t.Errorf("it ran without the PIN:\n%s", said)
		}
		testbed.Has(t, repair(t, root, "1234", "security-updates"), "Aromba would run: apt-get install jam\n")
		testbed.Has(t, root.Shell("dpkg-query --show held honey jam; apt-mark showauto jam"), "held\t1\nhoney\t1\njam\t2\njam\n")
	})
	// The clock is the machine's own, which may be in sync, so a stand-in says that it is not.
	t.Run("time-sync", func(t *testing.T) {
		root := root.For(t)
		root.Write("/usr/bin/standing-in", "#!/bin/sh\ntimedatectl.real \"$@\" | sed \"s/NTPSynchronized=.*/NTPSynchronized=$(cat /run/synced)/\"\n")
		root.Shell("cd /usr/bin; mv timedatectl timedatectl.real; install standing-in timedatectl; systemctl disable systemd-timesyncd; echo yes > /run/synced")
		testbed.Has(t, repair(t, root, "", "time-sync"), "It found nothing to do.")
		root.Shell("echo no > /run/synced; aromba chore run time-sync; systemctl is-enabled systemd-timesyncd")
		root.Unit("chrony.service", idleService)
		root.Shell("systemctl start chrony")
		testbed.Has(t, repair(t, root, "", "time-sync"), "Ran systemctl restart chrony.service.")
	})
}

func TestSystemReboot(t *testing.T) {
	root := bootShop(t, testbed.New(t))
	root.Run("1234\n", "aromba", "pin")
	root.Unit("till.service", "[Service]\nType=exec\nExecStart=systemd-socket-activate --listen=127.0.0.1:8080 true\n")
	root.Shell("systemctl start till; systemctl add-wants multi-user.target shop")
	testbed.Await(t, "the till listens", func() bool { return root.Shell("ss -tlnH") != "" })
	const watch = "aromba skill call system reboots"
	testbed.HasNot(t, root.Shell(watch), "rebooted")

	if said, status := root.Try("", "aromba", "chore", "run", "reboot", "--yes"); status != 1 {
		t.Fatalf("it ran without the PIN:\n%s", said)
	}
	testbed.Has(t, repair(t, root, "1234", "reboot"), "The server goes down in a few seconds.")
	root.AwaitBoot()
	root.Up()
	said := root.Shell("for run in 1 2 3 4 5; do " + watch + "; done")
	t.Log(said)
	testbed.Has(t, said, "Not back: 1 service (till), 1 port (8080). Back: ")
	testbed.Has(t, strings.Join(actionsTried(t, root), "\n"), "systemctl reboot: ok")
}

// runContainer starts one called web.
func runContainer(root *testbed.Booted) {
	root.StandInForRunc()
	root.Shell("docker run --detach --name=web --network=host shop /busybox")
}

// getCertificate has certbot get one from pebble, which is always due for renewal.
func getCertificate(t *testing.T, root *testbed.Booted) {
	root.Write("/srv/pebble.json", `{"pebble": {"listenAddress": "127.0.0.1:14000", "certificate": "/srv/ca.crt", "privateKey": "/srv/ca.key"}}`)
	root.Shell(`openssl req -x509 -newkey ed25519 -nodes -subj /CN=pebble -addext subjectAltName=IP:127.0.0.1 -out /srv/ca.crt -keyout /srv/ca.key
cat /srv/ca.crt >> /etc/ssl/certs/ca-certificates.crt
systemd-run -E PEBBLE_VA_ALWAYS_VALID=1 -E PEBBLE_VA_NOSLEEP=1 -E PEBBLE_WFE_NONCEREJECT=0 pebble -config /srv/pebble.json`)
	testbed.Await(t, "pebble listens", func() bool { return strings.Contains(root.Shell("ss -tlnH"), ":14000") })
	root.Shell(`certbot certonly -n --agree-tos --register-unsafely-without-email --server https://127.0.0.1:14000/dir --webroot -w /srv -d shop.test
sed -i '1i renew_before_expiry = 100 years' /etc/letsencrypt/renewal/shop.test.conf`)
}

func TestSystemDockerAndCertbot(t *testing.T) {
	// debootstrap does not find by itself what provides the last of these.
	root := testbed.Boot(t, testbed.New(t).Release, "busybox-static", "certbot", "docker.io", "pebble", "python3-cffi-backend").Up()
	root.Run("1234\n", "aromba", "pin")
	runContainer(root)

	t.Run("docker-leftovers", func(t *testing.T) {
		root := root.For(t)
		testbed.Has(t, repair(t, root, "1234", "docker-leftovers"), "It found nothing to do.")
		root.Shell("tar -C /etc -c hostname | docker import -; tar -C /etc -c passwd | docker import - spare; docker volume create data")
		testbed.Has(t, repair(t, root, "1234", "docker-leftovers"), "Unnamed images: 1.", "Total reclaimed space")
		testbed.Has(t, root.Shell("echo kept: $(docker images --format '{{.Repository}}' | sort) $(docker volume ls -q)"), "kept: shop spare data\n")
	})
	t.Run("container-logs", func(t *testing.T) {
		root := root.For(t)
		say := func(command, last string) {
			root.Shell(command + " >> /run/say")
			testbed.Await(t, "Docker has logged it", func() bool { return root.Shell("docker logs --tail 1 web") == last+"\n" })
		}
		log := strings.TrimSpace(root.Shell("docker inspect --format '{{.LogPath}}' web"))
		say("seq 50000", "50000")
		root.Shell("cp " + log + " " + log + ".1")
		testbed.Has(t, repair(t, root, "", "container-logs"), "It changed no file.")
		testbed.Has(t, repair(t, root, "", "container-logs", "megabytes=1"), "It removed 1 file, edited 1 file")
		say("echo afresh", "afresh")
		testbed.Has(t, root.Shell("aromba undo; wc -l "+log+".1"), "the original is", "50000 "+log)
		root.Shell("rm " + log + ".1")
		if root.Shell("docker logs web") != "afresh\n" {
			t.Error("Docker shows more than the new line")
		}
	})
	t.Run("restart-container", func(t *testing.T) {
		root := root.For(t)
		const started = "docker inspect --format '{{.State.Running}} {{.State.StartedAt}}' web"
		before := root.Shell(started)
		repair(t, root, "", "restart-container", "container=web")
		if after := root.Shell(started); after == before || !strings.HasPrefix(after, "true") {
			t.Errorf("before: %safter: %s", before, after)
		}
	})
	t.Run("a container that dies", func(t *testing.T) {
		root := root.For(t)
		ada := newOwner(t, root)
		ada.hearsNothing()
		root.Shell("kill -USR1 $(cat /run/loose.pid); docker wait web")
		alert := ada.isAlerted("🟠", "The container web")
		testbed.Has(t, ada.fix(alert, "Run", ""), "Ran docker restart web")
		ada.isRelieved(alert, "web is no longer in trouble")
		ada.hearsNothing()
	})
	t.Run("renew-certificates", func(t *testing.T) {
		root := root.For(t)
		root.Unit("nginx.service", shopUnit)
		root.Shell("systemctl start nginx")
		getCertificate(t, root)
		testbed.Has(t, repair(t, root, "1234", "renew-certificates"), "Ran certbot renew.", "Ran systemctl reload nginx.service.")
		root.Shell("test -e /etc/letsencrypt/archive/shop.test/cert2.pem; test -e /run/shop-reloaded")
	})
}
