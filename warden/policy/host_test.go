package policy

import (
	"slices"
	"testing"
)

func TestNeedsHost(t *testing.T) {
	for line, want := range map[string]string{
		"systemctl enable nginx":                       "systemctl",
		"sudo -u root /usr/bin/apt-get upgrade":        "apt-get",
		"sudo rm /srv/a":                               "sudo",
		"cd /srv && sh -c 'docker compose up; kill 1'": "docker",
		"tool=mount; $tool -a":                         "mount",
		"echo $(ps aux | wc -l)":                       "ps",
		"find /srv -name '*.pid' | xargs pkill -F":     "pkill",
		"journalctl -f":                                "journalctl",
		"journalctl --vacuum-size=1G --rotate":         "journalctl",
		"journalctl --vacuum-size=1G":                  "",
		"echo systemctl > /srv/docker":                 "",
		"command -v docker":                            "",
		"find /srv/reports -mtime +30 -delete":         "",
	} {
		if got, ok := NeedsHost(line); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %t", line, got, ok)
		}
	}
}

func TestWords(t *testing.T) {
	for line, want := range map[string][]string{
		" sudo systemctl  restart 'my app'\r\n": {"systemctl", "restart", "my app"},
		"sudo -u ann id":                        {"sudo", "-u", "ann", "id"},
		"sudo A=b id":                           {"sudo", "A=b", "id"},
		"":                                      nil,
		"docker stop a; id":                     nil,
		"docker stop $name":                     nil,
		"docker stop a*":                        nil,
		"docker stop {a,b}":                     nil,
		"docker stop a > /srv/out":              nil,
		"DOCKER_HOST=far docker stop a":         nil,
		"docker stop a\n'":                      nil,
	} {
		if got, ok := Words(line); !slices.Equal(got, want) || ok != (want != nil) {
			t.Errorf("%q: got %q, %t", line, got, ok)
		}
	}
}
