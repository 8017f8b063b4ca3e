package policy

import (
	"strings"
	"testing"
)

func TestProtected(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `/etc/sudoers /etc/sudoers.d/new /etc/ssh/sshd_config /etc/ssh/sshd_config.d/a.conf /srv/keys/authorized_keys
			/etc/aromba/warden /opt/aromba/current /etc/systemd/system/aromba.service.d/a.conf /home/a/.ssh/config
			/srv/.aromba-undo/1/a /srv/data/a /srv/data/.env /dev/sda /proc/meminfo /swapfile /srv/app/core /var/mail/root
			/var/spool/exim4/input/a /home/a/Maildir/new/a /etc/ssl/private/a.key /etc/sudoers.d/token
			/etc/aromba/apps/a.toml /var/lib/aromba-apps/records/a /var/lib/aromba-apps/releases/a/1/a /etc/nginx/sites-enabled/zz-aromba-a.conf`,
		false: "/ /var/lib/aromba-apps/homes/a/a /etc /etc/ssh /etc/ssh/ssh_config /srv/app/.env /tmp/token /srv/database /var/mailer /var/log/mail.log /opt/app",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := fenced.Protected(path, false); got != want {
				t.Errorf("%s: got %t", path, got)
			}
			if count := testing.AllocsPerRun(2, func() { fenced.Protected(path, false) }); count > 0 {
				t.Errorf("%s: %v allocations", path, count)
			}
		}
	}
	if fenced.Protected("/srv/app/core", true) {
		t.Error("a folder was taken for a core dump")
	}
}

func TestRootTrusts(t *testing.T) {
	for want, paths := range map[string]string{
		"start-up":     "/ /etc /home /home/ann /home/ann/.bashrc /home/ann/.local /root /root/.profile /etc/profile.d/a.sh",
		"schedule":     "/etc/crontab /etc/cron.d/a /var/spool /var/spool/cron/crontabs/root",
		"programs":     "/usr /usr/local/bin/a /lib/systemd/system",
		"services":     "/etc/systemd/system/a.service /etc/rc2.d",
		"starts from":  "/boot/grub",
		"logging in":   "/etc/pam.d/sshd",
		"libraries":    "/etc/ld.so.preload",
		"accounts":     "/etc/passwd",
		"packages":     "/etc/apt/apt.conf.d /var/lib/dpkg/info",
		"certificates": "/etc/letsencrypt /etc/letsencrypt/renewal-hooks/deploy",
		"rotated":      "/etc/logrotate.d/nginx",
		"":             "/tmp /var/tmp /var/log /var/cache/apt /srv/usr /srv/etc/cron.d /home/ann/.cache /root/reports /etc/nginx /usrs /et",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got, ok := RootTrusts(path); !strings.Contains(got, want) || ok != (want != "") {
				t.Errorf("%s: got %q, %t; want %q", path, got, ok, want)
			}
		}
	}
}

func TestWholeSystemFolder(t *testing.T) {
	for want, paths := range map[bool]string{true: "/ /etc /usr /var /var/lib /home /run", false: "/tmp /var/tmp /var/log /srv/a /etc/nginx /home/ann"} {
		for path := range strings.FieldsSeq(paths) {
			if WholeSystemFolder(path) != want {
				t.Errorf("%s: want %t", path, want)
			}
		}
	}
}
