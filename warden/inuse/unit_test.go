package inuse

import "testing"

func TestTheOutermostUnitCounts(t *testing.T) {
	for groups, want := range map[string]string{
		"0::/system.slice/nginx.service\n":                                        "nginx.service",
		"0::/system.slice/docker-4f1c.scope/system.slice/ssh.service\n":           "docker-4f1c.scope",
		"0::/user.slice/user-1000.slice/user@1000.service/app.slice/db.service\n": "user@1000.service",
		"4:memory:/other.service\n1:name=systemd:/system.slice/cron.service\n":    "cron.service",
		"0::/\n": "",
	} {
		if got := UnitIn(groups); got != want {
			t.Errorf("%q: got %q", groups, got)
		}
	}
}
