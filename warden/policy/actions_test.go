package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// actionExamples give each action's one spelling, and then what marks it.
var actionExamples = map[string]string{
	"systemctl restart nginx":               "systemctl restart nginx.service",
	"systemctl reload php8.2-fpm":           "systemctl reload php8.2-fpm.service",
	"systemctl stop postgresql@15-main":     "systemctl stop postgresql@15-main.service",
	"systemctl restart ssh.service":         "systemctl restart ssh.service",
	`systemctl reset-failed fsck@a\x2db`:    `systemctl reset-failed fsck@a\x2db.service`,
	"systemctl restart chrony":              "systemctl restart chrony.service: time",
	"systemctl restart systemd-timesyncd":   "systemctl restart systemd-timesyncd.service: time",
	"systemctl stop chrony":                 "systemctl stop chrony.service",
	"timedatectl set-ntp on":                "timedatectl set-ntp true: time",
	"docker container stop shop_web.1":      "docker stop shop_web.1",
	"docker image prune":                    "docker image prune -f: lasting",
	"docker builder prune --force":          "docker builder prune -f: lasting",
	"apt -y update":                         "apt-get update: lasting",
	"apt install -y chrony g++ libc6:i386":  "apt-get install chrony g++ libc6:i386: lasting: g++: libc6:i386",
	"certbot renew --quiet":                 "certbot renew: lasting",
	"reboot":                                "systemctl reboot: lasting: reboot",
	"systemctl start dbus-org.example.a1":   "systemctl start dbus-org.example.a1.service",
	"systemctl start reboot-notifier-email": "systemctl start reboot-notifier-email.service",
}

func TestActions(t *testing.T) {
	for line, want := range actionExamples {
		action, err := JudgeAction(strings.Fields(line))
		got := []string{strings.Join(action.Words, " ")}
		for i, marked := range []bool{action.TimeSync, action.Lasting != "", action.Reboot} {
			if marked {
				got = append(got, []string{"time", "lasting", "reboot"}[i])
			}
		}
		if got := strings.Join(append(got, action.Packages...), ": "); got != want {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
}

func TestActionsAreWrittenAfresh(t *testing.T) {
	for line, want := range map[string]string{
		"systemctl restart nginx":    "restart --no-ask-password nginx.service",
		"docker image prune --force": "image prune -f",
	} {
		if action, _ := JudgeAction(strings.Fields(line)); strings.Join(action.Args, " ") != want || action.Env != nil {
			t.Errorf("%s: got %q in %q", line, action.Args, action.Env)
		}
	}
	upgrade, _ := JudgeAction(strings.Fields("apt-get install curl"))
	if !containsAll(upgrade.Args, []string{"--no-remove", "-y"}) || !slices.Contains(upgrade.Env, "DEBIAN_FRONTEND=noninteractive") {
		t.Errorf("apt could remove, add or prompt: %q in %q", upgrade.Args, upgrade.Env)
	}
}

func TestWhatIsNoAction(t *testing.T) {
	for reason, lines := range map[string]string{
		"is not an action": `; systemctl; systemctl enable nginx; systemctl isolate rescue; systemctl poweroff; systemctl -H far start a;
			docker rm a; docker volume prune -f; docker system prune -f; docker container prune -f; apt-get remove a; apt-get upgrade;
			apt-get -o a=b update; timedatectl set-ntp false; certbot delete; /tmp/systemctl start a`,
		"takes nothing more": `docker image prune -a; docker image prune -f --all; docker builder prune -af; reboot -f;
			systemctl reboot --force; certbot renew --pre-hook=id; apt-get update -oAPT::Update::Pre-Invoke::=id`,
		"and no flags": "systemctl restart; systemctl restart a b; systemctl start --force a; docker stop a b; apt-get install -y",
		"service's plain name": `systemctl stop *; systemctl stop ss?; systemctl stop s[s]h; systemctl start --all; systemctl start /dev/sda;
			systemctl stop \x73sh; systemctl start .service; systemctl start a@`,
		"container's name": "docker stop --help; docker stop a/b",
		"package's plain name": `apt-get install ssh-; apt-get install ssh:amd64-; apt-get install a1=1.0; apt-get install a1/sid; apt-get install ./a.deb;
			apt-get install a1.deb; apt-get install lib*; apt-get install ~i; apt-get install ?installed; apt-get install task^;
			apt-get install curl --allow-downgrades; apt-get install curl_`,
		"not a service": "systemctl start reboot.target; systemctl stop ssh.socket; systemctl stop home.mount",
		"a template":    "systemctl start getty@.service",
		"takes the server down": `systemctl start systemd-reboot; systemctl restart systemd-soft-reboot.service; systemctl start rescue;
			systemctl start systemd-poweroff; systemctl start debug-shell; systemctl start systemd-hibernate-resume@a; systemctl start reboot`,
		"the bus":       "systemctl restart dbus; systemctl reload dbus-broker.service",
		"a hosted app":  "systemctl restart aromba-app-shop.web.3; systemctl stop aromba-app-shop.web.3.service",
		"Aromba itself": "systemctl stop aromba; systemctl restart aromba-relay; systemctl start aromba@a",
		"by SSH":        "systemctl stop ssh; systemctl stop sshd.service; systemctl stop ssh@1-10.0.0.1:22",
		"the network":   "systemctl stop networking; systemctl stop NetworkManager; systemctl stop ifup@eth0; systemctl stop wg-quick@wg0",
		"the firewall":  "systemctl stop ufw; systemctl stop nftables",
	} {
		for line := range strings.SplitSeq(lines, ";") {
			if _, err := JudgeAction(strings.Fields(line)); !strings.Contains(fmt.Sprint(err), reason) {
				t.Errorf("%s: got %v; want %q", line, err, reason)
			}
		}
	}
	for _, unit := range []string{"", "nginx ssh", "nginx\n", "ssh\x00"} {
		if _, err := JudgeAction([]string{"systemctl", "stop", unit}); err == nil {
			t.Errorf("%q passed as a service", unit)
		}
	}
}

// What a card shows must be all that there is to know about what runs.
func FuzzJudgeAction(f *testing.F) {
	for line := range actionExamples {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		action, err := JudgeAction(strings.Split(line, " "))
		if err != nil {
			return
		}
		again, err := JudgeAction(strings.Fields(strings.Join(action.Words, " ")))
		if diff := cmp.Diff(action, again); diff != "" || action.Limit == 0 {
			t.Errorf("%q: %v\n%s", line, err, diff)
		}
	})
}
