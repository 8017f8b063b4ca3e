//go:build system

package main

import (
	"fmt"
	"strings"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

// logIn returns the status of a login through nginx. More words go to curl.
func (h appHost) logIn(password string, more ...string) string {
	h.t.Helper()
	said, _ := h.Try("", append([]string{"curl", "-s", "--cacert", "/srv/authority.crt", "-o", "/dev/null", "-w", "%{http_code}",
		"-d", "name=ada", "-d", "password=" + password, "https://admin.test/login"}, more...)...)
	return said
}

func TestSystemTheDashboardsProcess(t *testing.T) {
	t.Parallel()
	h, home := bootAppHost(t), layout.Installed
	const password, listening = "correct-horse-battery", "ss -Hltnp sport = :9740"
	loopback := fmt.Sprintf("http://127.0.0.1:%d/login", layout.DashboardPort)
	isClosed := func(when string) {
		t.Helper()
		if left := h.Shell(listening + "; pgrep -u aromba-dashboard 2>/dev/null || true; find /etc/nginx /etc/systemd/system/*.wants /var/lib/aromba-apps/*.conf -name '*dashboard*' 2>/dev/null || true"); left != "" {
			t.Errorf("%s, there is:\n%s", when, left)
		}
	}
	isUp := func() {
		t.Helper()
		testbed.Await(t, "the dashboard answers", func() bool { return strings.HasPrefix(h.page(loopback), "200") })
	}
	h.Shell("systemctl start " + layout.DashboardUnit + "; echo " + password + " | aromba user add ada")
	isClosed("before it is turned on")

	h.openAuthority("admin.test", "other.test")
	h.Shell("systemd-run --unit=squatter --property=Type=exec python3 -m http.server --bind 127.0.0.1 9740")
	testbed.Await(t, "another program has the port", func() bool { return h.Shell(listening) != "" })
	refuses(t, h.Booted, "aromba dashboard on", "another program may have")
	h.Shell("systemctl stop squatter")
	refuses(t, h.Booted, "aromba dashboard on --domain nowhere.invalid", `then run "aromba dashboard on --domain nowhere.invalid"`)
	isClosed("after it has failed to come on")

	testbed.Has(t, h.Shell("aromba dashboard on"), "http://127.0.0.1:9740/", "ssh -N -L 9740:127.0.0.1:9740")
	checkUnitIsConfined(t, h.Booted, layout.DashboardUnit, layout.DashboardUser, []string{home.DashboardData(), home.WardenForDashboard()},
		[]string{home.Current().Dashboard(), layout.LocalTime, layout.TimeZones})
	testbed.Has(t, h.Shell(listening), "127.0.0.1:9740", `"systemd"`)

	testbed.Has(t, h.Shell("aromba dashboard on --domain Admin.Test"), "https://admin.test/")
	testbed.Has(t, h.Shell("aromba dashboard on"), "https://admin.test/")
	testbed.Has(t, h.Shell("curl -si http://admin.test/login"), "308", "https://admin.test/login")
	for _, elsewhere := range []string{"https://other.test/login", "https://localhost/login", "-H 'Host: admin.test' " + loopback} {
		testbed.Has(t, h.Shell("curl -sik "+elsewhere), "HTTP/1.1 421")
	}
	h.Shell("ip address add 192.0.2.1/32 dev lo; ip address add 192.0.2.2/32 dev lo")
	var statuses []string
	for i := range 6 {
		statuses = append(statuses, h.logIn("a-guess", "--interface", "192.0.2.1", "-H", fmt.Sprint("X-Forwarded-For: 198.51.100.", i), "-H", fmt.Sprint("X-Real-IP: 198.51.100.", i)))
	}
	testbed.Has(t, strings.Join(append(statuses, h.logIn(password, "--interface", "192.0.2.2", "-H", "X-Aromba-Proxy: forged")), " "), "401 401 401 401 401 429 303")
	testbed.Has(t, h.Shell("aromba doctor || true"), "no TCP port but the dashboard's", "It is on.")

	// Without the Warden, callers neither start it nor free its port.
	h.Shell("systemctl stop " + layout.WardenUnit + "; for i in $(seq 40); do curl -s --max-time 60 " + loopback + " || true; done; ! pgrep -u aromba-dashboard")
	testbed.Has(t, h.Shell(listening), `"systemd"`)
	end := h.load(loopback)
	h.Shell("systemctl start " + layout.WardenUnit)
	isUp()
	replaces(t, h.Booted, layout.DashboardUnit, "kill -KILL $main")
	isUp()
	end()
	// An update puts other files at "current", and starts the Warden anew.
	program := home.Current().Dashboard()
	h.Shell(fmt.Sprintf("cp -p %s /opt/copy; mv /opt/copy %[1]s; systemctl restart %s", program, layout.WardenUnit))
	isUp()
	h.Run("", "test", "/proc/"+mainProcess(h.Booted, layout.DashboardUnit)+"/exe", "-ef", program)
	h.Try("", "systemctl", "reboot")
	h.AwaitBoot()
	testbed.Await(t, "a login works after a reboot", func() bool { return h.logIn(password) == "303" })

	h.Shell("aromba panic")
	testbed.Await(t, "the Warden has ended", func() bool {
		return invocation(h.Booted, layout.WardenUnit) == "" || mainProcess(h.Booted, layout.WardenUnit) == "0"
	})
	isClosed("after a Disarm")
	h.Install("")
	testbed.Has(t, h.Shell("aromba dashboard; aromba user list"), "is off", "ada")
	// The reboot has ended the authority, which kept nothing.
	h.Shell("sed -i '/^server =/d' /etc/letsencrypt/cli.ini; rm -r /etc/letsencrypt/accounts")
	h.openAuthority("admin.test")
	h.Shell("aromba dashboard on --domain admin.test; aromba uninstall --yes; nginx -t")
	isClosed("after an uninstall")
}
