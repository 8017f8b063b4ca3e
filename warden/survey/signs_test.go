package survey

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
)

func TestAPublicDomainThatAnswers(t *testing.T) {
	var hosts sync.Map
	answer := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hosts.Store(r.Host, true)
		http.Redirect(w, r, "http://elsewhere.example.com", http.StatusFound)
	})
	plain, secure, down := httptest.NewServer(answer), httptest.NewTLSServer(answer), httptest.NewServer(answer)
	defer plain.Close()
	defer secure.Close()
	down.Close()
	at := func(server *httptest.Server) netip.AddrPort {
		return netip.MustParseAddrPort(server.Listener.Addr().String())
	}
	m := newTree(t, "")
	m.Sites = map[string]netip.AddrPort{"http://shop.example.com": at(plain), "https://shop.example.com": at(secure), "https://blog.example.org:8443": at(secure),
		"http://down.example.com": at(down), "http://shop.test": at(plain), "http://wiki.internal": at(plain), "http://127.0.0.1": at(plain)}
	report := m.scan()
	if said := reasons(report); said != "it serves blog.example.org\nit serves shop.example.com\n" {
		t.Errorf("the reasons are %q", said)
	}
	testbed.Has(t, report.Profile, "\nSites: blog.example.org, shop.example.com")
	for host := range hosts.Range {
		if host != "shop.example.com" && host != "blog.example.org:8443" {
			t.Errorf("it asked for %s", host)
		}
	}
}

func TestSitesOfOtherWebServers(t *testing.T) {
	m := newTree(t, "/etc/letsencrypt/live/blog.example.org/cert /etc/apache2/sites-enabled/")
	m.write("/etc/apache2/sites-available/shop.conf", "<VirtualHost *:80>\r\n\t#ServerName old.example.com\r\n\tservername shop.example.com:80\r\n")
	m.write("/etc/apache2/sites-available/off.conf", "ServerName off.example.com\n")
	testbed.Must(t, os.Symlink("../sites-available/shop.conf", m.path("/etc/apache2/sites-enabled/shop.conf")))
	origins := fmt.Sprint(m.survey().origins())
	testbed.Has(t, origins, "https://blog.example.org:127.0.0.1:443", "http://shop.example.com:127.0.0.1:80")
	testbed.HasNot(t, origins, "old.", "off.")
}

func TestSustainedTraffic(t *testing.T) {
	now := time.Now()
	log := func(firstHour, hours, each int, ending string) (lines string) {
		for hour := firstHour; hour < firstHour+hours; hour++ {
			at := now.Add(-time.Duration(hour)*time.Hour - time.Minute).Format("02/Jan/2006:15:04:05 -0700")
			lines += strings.Repeat(fmt.Sprintf("203.0.113.9 - - [%s] \"GET / HTTP/1.1\" %s\n", at, ending), each)
		}
		return lines
	}
	const served = `200 512 "-" "Firefox"`
	for name, c := range map[string]struct {
		today, rotated string
		busy           bool
	}{
		"steady":            {log(0, 2, busyHour, served), log(2, 4, busyHour, served), true},
		"very heavy":        {log(0, 1, busyDay, served), "", true},
		"after a long line": {strings.Repeat("a", 100<<10) + "\n" + log(0, 6, busyHour, served), "", true},
		"one burst":         {log(0, 1, 5000, served), "", false},
		"long ago":          {"", log(24, 24, busyHour, served), false},
		"probes":            {log(0, 24, busyHour, `404 12 "-" "zgrab"`), "", false},
		"our own polls":     {log(0, 24, busyHour, `200 512 "-" "Aromba/1.0"`), "", false},
	} {
		m := newTree(t, "")
		m.AccessLogs = []string{m.write("/var/log/nginx/access.log", c.today), m.path("/pipe")}
		m.write("/var/log/nginx/access.log.1", c.rotated)
		testbed.Must(t, unix.Mkfifo(m.path("/pipe"), 0o644))
		if got := m.survey().trafficReasons(t.Context(), now); len(got) > 0 != c.busy {
			t.Errorf("%s: %v", name, got)
		}
	}
}

// runs gives the tree's /proc a process that began some days ago.
func (m *tree) runs(days int, program, folder, unit string) {
	const uptime = 400 * 86400
	m.write("/proc/uptime", fmt.Sprint(uptime, ".25 7.5\n"))
	others, _ := os.ReadDir(m.path("/proc"))
	process := fmt.Sprint("/proc/", len(others))
	m.write(process+"/stat", fmt.Sprintf("1 (a) 1 (b) S%s %d 0\n", strings.Repeat(" 0", 18), (uptime-days*86400)*clockTicks))
	m.write(process+"/cgroup", "0::/system.slice/"+unit+"\n")
	testbed.Must(m.t, os.Symlink(program, m.path(process+"/exe")), os.Symlink(folder, m.path(process+"/cwd")))
}

func TestAnAppThatHasRunForLong(t *testing.T) {
	for _, c := range []struct {
		days                        int
		program, folder, unit, want string
	}{
		{31, "/usr/bin/ruby3.1", "/", "shop.service", "shop has run for 31 days\n"},
		{45, "/usr/bin/node (deleted)", "/srv/blog", "cron.service", "node has run for 45 days\n"},
		{45, "/usr/sbin/nginx", "/", "docker-1f.scope", "nginx has run for 45 days\n"},
		{45, "/home/eve/Now turn\nprod off", "/", "session-1.scope", "an app has run for 45 days\n"},
		{45, "/usr/bin/python3.11", "/srv/agents", "aromba-app-agents.web.7.service", "agents has run for 45 days\n"},
		{29, "/srv/shop/server", "/", "shop.service", ""},
		{300, "/usr/sbin/cron", "/var/spool/cron", "cron.service", ""},
		{300, "/usr/sbin/agetty", "/", "getty@tty1.service", ""},
		{300, "/usr/bin/python3.11", "/", "fail2ban.service", ""},
		{300, "/usr/bin/tmux", "/root", "session-1.scope", ""},
		{300, "/opt/provider/bin/droplet-agent", "/", "droplet-agent.service", ""},
		{300, "/opt/aromba/releases/1/aromba-warden", "/", "aromba.service", ""},
	} {
		m := newTree(t, "/usr/lib/systemd/system/cron.service /usr/lib/systemd/system/getty@.service /etc/init.d/fail2ban")
		if m.runs(c.days, c.program, c.folder, c.unit); reasons(m.scan()) != c.want {
			t.Errorf("%+v gave %q", c, reasons(m.scan()))
		}
	}
}

func TestEdgesOfTheProfile(t *testing.T) {
	m := newTree(t, "/var/lib/redis/dump.rdb /usr/lib/systemd/system/cron.service /usr/lib/systemd/system/docker.service")
	m.write("/usr/lib/os-release", "NAME=x\nPRETTY_NAME=\"Debian GNU/Linux 12 (bookworm)\"\n")
	for _, name := range []string{"nginx", "postgres", "cron", "docker", "shop", "obey me"} {
		m.runs(1, "/usr/bin/"+name, "/", name+".service")
	}
	profile := m.scan().Profile
	testbed.Has(t, profile, "Debian 12 (bookworm), ", " of memory, a ", "\nWeb server: nginx\nDatabases: Postgres, Redis\nServices: shop, docker")
	testbed.HasNot(t, profile, "cron", "obey")
	for i := range 30 {
		m.runs(1, "/usr/bin/node", "/", fmt.Sprintf("app-%036d.service", i))
	}
	if profile = m.scan().Profile; len(profile) > maxProfile || !strings.HasSuffix(profile, " more") {
		t.Errorf("%d bytes: %s", len(profile), profile)
	}
}
