package policy

import (
	"fmt"
	"strings"
	"testing"
)

func TestPath(t *testing.T) {
	// A trailing slash marks a folder.
	for want, paths := range map[Standing]string{
		Secret: `/etc/aromba/ /var/lib/aromba/worker/state.db /run/aromba/root.sock /tmp/try/etc/aromba/worker/a
			/root/.ssh/ /var/lib/postgresql/.ssh/config /srv/x/.aws/config /home/a/.config/gcloud/a
			/root/.docker/config.json /root/.netrc /root/.gnupg/ /root/.kube/config /root/.pgpass /root/.npmrc
			/root/.bash_history /home/a/.mysql_history /root/.local/share/fish/fish_history
			/etc/shadow /etc/shadow- /etc/gshadow /var/backups/shadow.bak /mnt/old/etc/shadow
			/etc/ssh/ssh_host_rsa_key /etc/ssl/private/ /proc/1/environ /proc/self/mem /proc/1/task/2/environ
			/proc/1/root/etc/shadow /proc/kcore /usr/lib/node_modules/a/.npmrc /srv/data/.ssh/
			/var/lib/aromba-apps/records/shop/env.1 /var/lib/aromba-apps/dns/a.conf /etc/ddclient.conf /etc/ddclient/ddclient.conf`,
		SecretName: `/srv/app/.env /srv/app/.env.local /etc/nginx/a.pem /etc/nginx/A.KEY /tmp/id_rsa /tmp/My-Secrets.txt
			/tmp/token /tmp/credentials.json /usr/local/etc/a.key /usr/share/nginx/html/.env /usrs/a.key /srv/usr/a.key
			/srv/node_modules.key`,
		Fenced: "/srv/data/ /srv/data/a/b /srv/data/.env",
		Unreachable: `/dev/ /dev/sda /proc/ /proc/1/cmdline /proc/1/root/etc/hosts /proc/meminfo/a /sys/kernel/
			/swapfile /swap.img /var/crash/a /var/lib/systemd/coredump/a /srv/app/core /srv/app/core.123`,
		Open: `/ /etc/ /etc/passwd /etc/ssh/sshd_config /etc/ssh/ssh_host_rsa_key.pub /etc/aromba-notes /opt/aromba/
			/root/.docker/ /root/.config/ /root/.sshrc /srv/ /srv/database /srv/secrets/ /srv/secrets/readme /srv/.env/
			/srv/dev/a /srv/app/core/ /srv/app/core.js /srv/keyboard /usr/lib/python3.11/token.py /etc/ssl/certs/a.pem
			/srv/app/node_modules/a/token.js /usr/local/lib/python3/site-packages/secrets.py
			/proc/meminfo /proc/mounts /proc/42/mounts`,
	} {
		for _, path := range strings.Fields(paths) {
			clean, folder := strings.CutSuffix(path[1:], "/")
			if got := fenced.Path("/"+clean, folder); got != want {
				t.Errorf("%s: got %s, want %s", path, got, want)
			}
		}
	}
}

func TestFence(t *testing.T) {
	p := New([]string{"/srv/a/", "/srv/a/b", "/var//c"})
	for path, want := range map[string]string{"/srv/a": "/srv/a", "/srv/a/b/c": "/srv/a", "/var/c/d": "/var/c", "/srv/ab": "", "/srv": "", "/": ""} {
		if got, ok := p.Fence(path); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %t, want %q", path, got, ok, want)
		}
	}
	if got, _ := New([]string{"/"}).Fence("/etc/hosts"); got != "/" {
		t.Errorf("a fence on / gave %q", got)
	}
}

func manyFences() (fences []string) {
	for i := range 1000 {
		fences = append(fences, fmt.Sprintf("/srv/site%d/uploads", i))
	}
	return fences
}

const longPath = "/var/www/example/releases/20240101/public/assets/application.js"

func TestPathDoesNotAllocate(t *testing.T) {
	p := New(manyFences())
	for _, path := range []string{longPath, "/usr/lib/token.py", "/proc/1/mounts", "/srv/site9/uploads/a"} {
		if count := testing.AllocsPerRun(10, func() { p.Path(path, false) }); count > 0 {
			t.Errorf("%s: %v allocations", path, count)
		}
	}
}

func BenchmarkPath(b *testing.B) {
	p := New(manyFences())
	for b.Loop() {
		p.Path(longPath, false)
	}
}
