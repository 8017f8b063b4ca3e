//go:build system

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"aromba/internal/testbed"
)

// copyExample puts one of examples/ into a folder of the root.
func (h appHost) copyExample(name, folder string) {
	h.t.Helper()
	testbed.Must(h.t, os.CopyFS(h.Path(folder), os.DirFS(filepath.Join(testbed.Repository(), "examples", name))))
}

// refuses runs a script that must fail with some words.
func (h appHost) refuses(script string, words ...string) {
	h.t.Helper()
	said, status := h.Try("", "sh", "-euc", script)
	if testbed.Has(h.t, said, words...); status == 0 {
		h.t.Errorf("%s ended well", script)
	}
}

func (h appHost) writeTheAppsPagesFolders() {
	h.writeTelling("/srv/shop", "shop")
	h.writeTelling("/srv/git/blog", "one")
	h.Shell(`cd /srv/git/blog; commit() { git add .; git -c user.name=A -c user.email=a@a.test commit -qm "$1"; }
git init -qb main; commit one; git checkout -qb next; echo two > word; commit two; git tag v2; git checkout -q main`)
}

func TestSystemTheAppsPageIsTrue(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	host.openAuthority("shop.example.com", "www.example.com")
	host.writeTheAppsPagesFolders()
	const get = "curl -sSL --cacert /srv/authority.crt "
	// After each block of commands, a visit and what the two must have printed.
	outcomes := [][]string{
		{get + "http://shop.example.com/cart", `command = "python3 server.py"`, "served with HTTPS at https://shop.example.com", "shop /cart"},
		{get + "https://shop.example.com", "shop is good", "Nothing would change", "shop  running", "web is running", "web: starting shop", "\nDATABASE_URL\n", "set DATABASE_URL", "shop / "},
		{"aromba app logs blog", "running version 2", "starting two"},
		{get + "https://www.example.com/blog/post", "share one origin", "one /post /blog"},
		{"aromba app list", "blog is removed"},
	}
	page, err := os.ReadFile(filepath.Join(testbed.Repository(), "docs/apps.md"))
	testbed.Must(t, err)
	for _, block := range regexp.MustCompile("(?s)```(sh|toml)\n(?:# (/\\S+)\n)?(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if block[1] == "toml" {
			host.Write(block[2], block[3])
			continue
		}
		said := host.Shell("DATABASE_URL=quince-jelly-41; cd /srv/shop\n" + block[3] + outcomes[0][0])
		testbed.Has(t, said, outcomes[0][1:]...)
		testbed.HasNot(t, said, "quince-jelly")
		outcomes = outcomes[1:]
	}
	if len(outcomes) > 0 {
		t.Errorf("the page has no block for %q", outcomes)
	}
}

func TestSystemAnOwnersApps(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	// No name is looked up beyond this root.
	host.Shell("echo 'hosts: files' > /etc/nsswitch.conf")
	if got := host.Shell("stat -c '%U:%G %a' /etc/aromba/apps; id -Gn aromba-dashboard"); got != "root:aromba-apps 2770\naromba-dashboard aromba-apps\n" {
		t.Errorf("the shared folder and the dashboard's groups are %q", got)
	}
	for _, step := range []func(){host.servesTheExamples, host.runsAGuess, host.triesAnew, host.keepsSecretsWhole, host.isExamined, host.movesOn} {
		step()
	}
}

func (h appHost) servesTheExamples() {
	h.copyExample("homepage", "/root/my homepage")
	h.refuses("cd /root/my*; aromba app init", "mv -T '/root/my homepage' '/srv/my homepage' && cd '/srv/my homepage'")
	h.Shell("mv /root/my* /srv; cd /srv/my*; aromba app init --domain Home.test.")
	h.refuses("aromba app init /srv/my*", "has an app.toml already")
	h.Write("/srv/other/my-homepage/index.html", "")

	// The only package that this root can get is a certbot that stands for the real one.
	h.Shell(`mkdir -p /srv/packages/certbot/DEBIAN /srv/packages/certbot/usr/bin; cd /srv/packages; mv /usr/bin/certbot certbot/usr/bin
printf 'Package: certbot\nVersion: 99\nArchitecture: all\nMaintainer: Nobody\nDescription: None\n' > certbot/DEBIAN/control
dpkg-deb --build certbot
printf '%s\nFilename: ./certbot.deb\nSize: %s\nSHA256: %.64s\n' "$(cat certbot/DEBIAN/control)" "$(wc -c < certbot.deb)" "$(sha256sum certbot.deb)" > Packages
echo 'deb [trusted=yes] file:/srv/packages ./' > /etc/apt/sources.list`)
	testbed.Has(h.t, h.Shell("aromba app apply /srv/my*"), "my-homepage is running", "needs certbot", `"aromba app cert my-homepage"`)
	h.serves("http://home.test", "200 <!doctype html>")
	h.serves("http://home.test/app.toml", "404")
	h.refuses("aromba app init /srv/other/my-homepage", "another app named my-homepage")

	h.copyExample("guestbook", "/srv/guestbook")
	testbed.Has(h.t, h.Shell("cd /srv/guestbook; aromba app apply --yes"), "Adding the package certbot", "has no address in DNS")
	const site = "curl -sSL --resolve guestbook.example.com:80:127.0.0.1 http://guestbook.example.com"
	testbed.Has(h.t, h.Shell(site+" -d 'text=<hello>'; aromba app restart guestbook;"+site+"/assets/style.css"), "<li>&lt;hello&gt;</li>", "max-width")
	h.Write("/srv/guestbook/bad.toml", "name = 'guestbook'\nworkdir = '.'\n"+`command = 'printf "\033]0;title\007gone"; exit 3'`)
	said, _ := h.Try("", "aromba", "app", "apply", "/srv/guestbook/bad.toml")
	testbed.Has(h.t, said, "status 3", "gone", "still being served")
	testbed.HasNot(h.t, said+h.Shell("aromba app logs guestbook; cat /etc/aromba/apps/guestbook.toml"), "\x1b", "\a", "printf")
	h.refuses("cd /srv/guestbook; chown app-guestbook bad.toml; aromba app apply bad.toml", "the user app-guestbook")
}

// triesAnew changes only a health check, and then interrupts an apply that would never be healthy.
func (h appHost) triesAnew() {
	h.refuses("cd /home/ann/queue; echo ill > word; sed 's/^# health/health/' app.toml > ill.toml; aromba app apply ill.toml", "/healthz", "still being served")
	h.Write("/root/mute.toml", "name = 'mute'\ncommand = 'sleep 1d'\nhealth = '/'\n")
	applying := consoleOf(h.t.(*testing.T), h.Command("aromba", "app", "apply", "/root/mute.toml"))
	applying.shows("Starting mute")
	applying.keys.WriteString("\x03")
	applying.shows("interrupted")
	testbed.Has(h.t, h.Shell("echo queue > /home/ann/queue/word; aromba app history mute"), "it was interrupted")
	testbed.HasNot(h.t, h.Shell("ls /etc/aromba/apps /etc/systemd/system"), "mute")
}

// runsAGuess has a Python that lies where the sandbox would hide it.
func (h appHost) runsAGuess() {
	h.writeTelling("/home/ann/queue", "queue")
	h.Shell(`mkdir -p /opt/python/bin; cp /usr/bin/python3 /opt/python/bin; cd /home/ann/queue; /opt/python/bin/python3 -m venv --without-pip .venv; chmod 700 /home/ann
printf 'web: python server.py\r\nworker: sleep 1d\r\n' > Procfile; echo PASSPHRASE=from-the-file > .env
aromba app init --domain queue.test; aromba app apply --no-cert`)
	h.serves("http://queue.test", "200 queue / - from-the-file")
}

func (h appHost) keepsSecretsWhole() {
	const key = "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2Vw\"$a\\n\n-----END PRIVATE KEY-----"
	typed := consoleOf(h.t.(*testing.T), h.Command("aromba", "app", "secret", "queue", "PASSPHRASE"))
	typed.shows("not shown")
	typed.keys.WriteString(key + "\n")
	typed.shows("PASSPHRASE is saved")
	h.serves("http://queue.test", "200 queue / - "+key)
	h.Run(strings.ReplaceAll(key+"2\n", "\n", "\r\n"), "aromba", "app", "secret", "queue", "PASSPHRASE")
	h.serves("http://queue.test", "200 queue / - "+key+"2")

	following := consoleOf(h.t.(*testing.T), h.Command("aromba", "app", "logs", "-f", "queue"))
	following.shows("starting queue")
	h.page("http://queue.test/later")
	testbed.HasNot(h.t, following.shows("GET /later"), "MC4CAQAwBQYDK2Vw")
}

func (h appHost) isExamined() {
	h.Shell("echo crashes > /home/ann/queue/word; systemctl kill 'aromba-app-queue.web.*'")
	var report string
	testbed.Await(h.t, "the doctor finds the app failing", func() bool {
		report, _ = h.Try("", "aromba", "doctor")
		return strings.Contains(report, "The app queue is failing")
	})
	fix := regexp.MustCompile(`find '/home/ann/queue/.env'.*`).FindString(report)
	testbed.Has(h.t, report, "can read an env file of the app queue")
	testbed.Has(h.t, h.Shell(fix+"; echo queue > /home/ann/queue/word; aromba app restart queue; aromba doctor || true"), "No app is failing")

	h.Write("/root/chore.sh", "#!/bin/sh\n# name: pry\n# summary: Pries\n# safety: red\n# touches: /var/lib/aromba-apps\ncat /var/lib/aromba-apps/records/*/env.*; ls /var/lib/aromba-apps\n")
	said, _ := h.Try("", "sh", "-c", "aromba chore add /root/chore.sh; aromba chore run pry --dry-run")
	testbed.Has(h.t, said, "homes")
	testbed.HasNot(h.t, said, "PASSPHRASE")

	h.Shell("mkdir /srv/rooted; echo rooted root > /etc/aromba/warden/root.allow; aromba probation end --yes")
	h.mustApply("rooted", "workdir = '/srv/rooted'\nuser = 'root'\n[processes.worker]\ncommand = '/usr/bin/sleep 1d'")
	h.Write("/root/chore.sh", "#!/bin/sh\n# name: edit\n# summary: Edits\n# safety: red\n# touches: /srv/rooted\ntouch /srv/rooted/a\n")
	h.refuses("aromba chore add /root/chore.sh; aromba chore run edit", "the files of the app rooted")
	h.Shell("aromba app remove --yes rooted")
}

// movesOn leaves with a backup, and comes back with it to a server that has only the apps' own files.
func (h appHost) movesOn() {
	testbed.Has(h.t, h.Shell("aromba backup --plain /root/backup"), "apps (guestbook, my-homepage, queue)")
	testbed.Has(h.t, h.Shell("aromba uninstall --yes --purge"), "stay as they are", "guestbook, my-homepage, queue")
	h.refuses("getent group aromba-apps")
	h.refuses(testbed.Unpacked+"/aromba app plan /home/ann/queue", "sudo aromba install")
	h.Shell("systemctl restart 'aromba-app-*'")
	testbed.Await(h.t, "the app is back", func() bool { return strings.HasPrefix(h.page("http://queue.test"), "200 queue") })

	h.Shell("systemctl stop 'aromba-app-*'; rm -r /var/lib/aromba-apps /etc/systemd/system/aromba-app-* /etc/systemd/system/*/aromba-app-* /etc/nginx/sites-enabled/zz-*; systemctl daemon-reload; systemctl restart nginx")
	h.Install("", "--skip=scan")
	testbed.Has(h.t, h.Shell("aromba restore --yes /root/backup; aromba app list; aromba app apply --no-cert queue"), "not served yet", "guestbook    not applied", "queue is running")
	h.serves("http://queue.test", "200 queue / - -----BEGIN")

	// An update brings a Warden, and no install.
	h.Shell("systemctl stop aromba-warden; groupdel aromba-apps; chown 0:0 /etc/aromba/apps; systemctl start aromba-warden")
	testbed.Has(h.t, h.Shell("stat -c '%G %a' /etc/aromba/apps /etc/aromba/apps/queue.toml; id -Gn aromba-dashboard"), "aromba-apps 2770\naromba-apps 640\naromba-dashboard aromba-apps")
}
