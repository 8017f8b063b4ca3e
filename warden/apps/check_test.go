package apps

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/manifests"
)

const (
	blogUser, dashboardUser, nginxUser, ada, sharers = 901, 902, 33, 1000, 1500

	enabled = "/etc/nginx/sites-enabled"
)

// TestCheck has a machine of its own: empty folders in place of /etc and the allowed roots, which only it sees.
func TestCheck(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	unix.Umask(0)
	for _, folder := range []string{"/etc", "/srv", "/opt", "/home"} {
		testbed.Mount(t, "tmpfs", folder, "tmpfs", 0, "mode=755,size=16m")
	}
	testbed.Write(t, "/etc", "passwd", "root:x:0:0::/:\ntoor:x:0:0::/:\nwww-data:x:33:33::/:\napp-blog:x:901:901::/:\naromba-dashboard:x:902:902::/:\nada:x:1000:1000::/:\n")
	testbed.Write(t, "/etc", "group", "root:x:0:\napp-blog:x:901:\nada:x:1000:\nsharers:x:1500:ada,app-blog\n")
	testbed.Write(t, "/etc", "nginx/nginx.conf", "http { include sites-enabled/*; }")
	for _, name := range []string{enabled, "/srv/shop", "/srv/blog", "/srv/git/blog.git", "/opt/node", "/home/ada/shop"} {
		folder(t, name, 0o755, 0)
	}
	tests := map[string]func(*testing.T){
		"users": testUsers, "root": testRootApps, "names": testPathNames, "links": testLinks, "parents": testParents, "reach": testReach,
		"domains": testDomains, "real sites": testRealSites, "ports": testPorts, "routers": testRouters, "secrets": testSecrets, "env file": testEnvFile,
	}
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		t.Run(name, tests[name])
	}
}

// folder makes one with an owner, whose group has the same number.
func folder(t *testing.T, name string, mode uint32, owner int) {
	testbed.Must(t, os.MkdirAll(name, 0o755), os.Chown(name, owner, owner), unix.Chmod(name, mode))
}

// file makes one that lasts as long as the test.
func file(t *testing.T, name, content string, mode os.FileMode, owner int) {
	testbed.Must(t, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), mode), os.Chown(name, owner, owner), os.Chmod(name, mode))
	t.Cleanup(func() { os.Remove(name) })
}

// parsed takes a manifest with " | " between its lines.
func parsed(t testing.TB, name, lines string) manifests.App {
	t.Helper()
	app, err := manifests.ParseApp([]byte("name = '" + name + "'\n" + strings.ReplaceAll(lines, " | ", "\n")))
	if err != nil {
		t.Fatalf("%s: %v", lines, err)
	}
	return app
}

// beside returns surroundings with a blog and the dashboard, and more apps as names and manifests in turn.
func beside(t testing.TB, atTerminal bool, more ...string) Surroundings {
	blog := parsed(t, "blog", "workdir = '/srv/blog' | source = '/srv/git/blog.git' | command = 'x' | domains = ['blog.test'] | sandbox.ro_paths = ['/opt/node']")
	around := Surroundings{AtTerminal: atTerminal, Applied: map[string]Version{
		"blog":              {App: blog, Ports: map[string]int{"web": 10000}},
		manifests.Dashboard: {App: manifests.App{Name: manifests.Dashboard, Domains: []string{"admin.test"}}},
	}}
	for ; len(more) > 0; more = more[2:] {
		around.Applied[more[0]] = Version{App: parsed(t, more[0], more[1])}
	}
	return around
}

// judges checks a manifest of the shop. It must pass if nothing is wanted of the refusal.
func judges(t *testing.T, around Surroundings, lines, want string) {
	t.Helper()
	expect(t, lines, Check(parsed(t, "shop", lines), around), want)
}

func expect(t *testing.T, what string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s\ngave %v, not %q", what, err, want)
	}
}

func testUsers(t *testing.T) {
	const asAda = "command = 'x' | user = 'ada'"
	terminal := beside(t, true)
	const open = "command = 'x' | sandbox.level = 'NONE'"
	judges(t, terminal, open, "")
	judges(t, beside(t, false, "shop", "command = 'x'"), open, "at the terminal")
	judges(t, beside(t, false, "shop", open), open, "")
	judges(t, beside(t, false, "shop", asAda), "command = 'x'", "at the terminal")

	judges(t, terminal, asAda, `line 3: user: an app runs as a user of its own; leave this out, or if it must be ada, add the line "shop ada" to /etc/aromba/warden/root.allow`)
	file(t, home.RootAllow(), "\ufeffshop ada # why\r\n# shop root\nblog root\nshop root x\nshop toor\nshop app-blog\nshop aromba\nshop ghost\n", 0o600, 0)
	for user, want := range map[string]string{
		"ada": "", "app-shop": "", "root": "add the line", "Ada": "add the line", "toor": "root by another name",
		"app-blog": "another app", "aromba": "another app", "ghost": "no user ghost",
	} {
		judges(t, terminal, "command = 'x' | user = '"+user+"'", want)
	}
	judges(t, beside(t, false), asAda, "at the terminal")
	judges(t, beside(t, false), "command = 'x'", "is named in")
	testbed.As(t, ada, func() { judges(t, terminal, asAda, "only root can read") })
	for list, want := range map[string]string{"Shop ada": "is named in", "\xff\xfes\x00h\x00o\x00p\x00": "root.allow: it is not UTF-8"} {
		file(t, home.RootAllow(), list, 0o600, 0)
		judges(t, beside(t, false), "command = 'x'", want)
	}
	file(t, home.RootAllow(), "shop ada", 0o600, dashboardUser)
	judges(t, terminal, asAda, "others than root")
}

func testRootApps(t *testing.T) {
	file(t, home.RootAllow(), "shop root", 0o600, 0)
	file(t, "/opt/tool/run", "", 0o755, 0)
	file(t, "/opt/tool/adas", "", 0o755, ada)
	file(t, "/opt/tool/open", "", 0o775, 0)
	file(t, "/opt/lent/run", "", 0o755, 0)
	folder(t, "/opt/lent", 0o755, ada)
	testbed.Must(t, os.Symlink("run", "/opt/tool/link"), os.Symlink("../tool/run", "/opt/lent/back"), os.Symlink("/opt/lent/back", "/opt/tool/around"), os.Symlink("loop", "/opt/tool/loop"))
	for command, want := range map[string]string{
		"/opt/tool/run --port=$PORT ${PORT} 5%": "", "/opt/tool/link run": "",
		"run": "no shell", "+/opt/tool/run": "no shell", "!/opt/tool/run": "no shell", "/opt/tool/run; id": "no shell", "/opt/tool/run $PORTS": "no shell",
		"/opt/tool/run $(id)": "no shell", `/opt/tool/run "a"`: "no shell", "/opt/tool/$PORT": "no shell", "/opt/tool/%i": "no shell",
		"/opt/tool/adas": "others than root", "/opt/tool/open": "others than root", "/opt/lent/run": "change /opt/lent,", "/opt/tool/around": "change /opt/lent,",
		"/opt/lent/../tool/run": "change /opt/lent,", "/opt/tool/run -u adas": "others than root", "/opt/tool/absent": "there is no", "/opt/tool/loop": "there is no",
	} {
		judges(t, beside(t, true), "user = 'root' | workdir = '/opt/tool' | command = '"+command+"'", cmp.Or(want, "workdir: others than root can change /opt/tool/adas"))
		if want == "" {
			judges(t, beside(t, true), "user = 'root' | workdir = '/srv/shop' | command = '"+command+"'", "")
		}
	}
	// The program may load anything in its folder.
	const inAgent = "user = 'root' | workdir = '/opt/agent' | command = '/opt/tool/run'"
	file(t, "/opt/agent/lib/own.py", "", 0o644, 0)
	testbed.Must(t, os.Symlink("/opt/tool/run", "/opt/agent/python"), os.Symlink("gone", "/opt/agent/stale"), unix.Mknod("/opt/agent/socket", unix.S_IFSOCK|0o666, 0))
	testbed.Must(t, os.Symlink("/dev/null", "/opt/agent/log"), os.Symlink("..", "/opt/agent/lib/up"), os.Symlink("lib", "/opt/agent/a"), os.Symlink("/opt/node", "/opt/agent/node"))
	judges(t, beside(t, true), inAgent, "")
	const added = "/opt/agent/lib/added"
	for _, add := range []func(){
		func() { file(t, added, "", 0o644, ada) }, func() { file(t, added, "", 0o664, 0) }, func() { folder(t, added, 0o1777, 0) },
		func() { testbed.Must(t, os.Symlink("/opt/tool/adas", added)) }, func() { testbed.Must(t, os.Symlink("/opt/lent/later", added)) },
	} {
		add()
		judges(t, beside(t, true), inAgent, "workdir: others than root")
		testbed.Must(t, os.Remove(added))
	}
	file(t, added, "", 0o644, ada)
	judges(t, beside(t, true), inAgent, "chown root")
	testbed.Must(t, os.Remove(added), os.Symlink("/opt/tool", added))
	judges(t, beside(t, true), inAgent, "change /opt/tool/adas, which is reached by the link "+added+", and so could become root; remove the link")
	judges(t, beside(t, true), "user = 'root' | workdir = '/opt/lent' | command = '/opt/tool/run'", "workdir: others than root")
	judges(t, beside(t, true), "user = 'root' | source = 'https://git.test/a' | command = '/opt/tool/run'", "would be root")
}

// inEachPlace judges a path under each key that takes one.
func inEachPlace(t *testing.T, around Surroundings, name, want string) {
	t.Helper()
	for _, line := range []string{"workdir = '%s'", "source = '%s'", "sandbox.rw_paths = ['%s']", "sandbox.ro_paths = ['%s']"} {
		judges(t, around, "command = 'x' | "+fmt.Sprintf(line, name), want)
	}
}

func testPathNames(t *testing.T) {
	terminal := beside(t, true)
	for want, names := range map[string]string{
		"":                  "/srv/shop /srv//shop/./ /home/ada/shop",
		"outside":           "/ /etc /etc/aromba /root/a /var /var/lib/aromba-apps/homes/blog /run/aromba /proc/1/root/srv/shop /srvx /SRV/shop /tmp/a",
		"more than one app": "/srv /srv/ /opt /home /var/www /home/ada //home/ada/.",
		"Aromba's own":      "/opt/aromba /opt/aromba/current /home/ada/.ssh /home/ada/.aws/a /home/ada/.config /home/ada/.docker /srv/try/var/lib/aromba /home/ada/Maildir",
		"the app blog":      "/srv/blog /srv/blog/a /srv/git /srv/git/blog.git/objects",
		"there is no":       "/srv/absent",
	} {
		for name := range strings.FieldsSeq(names) {
			inEachPlace(t, terminal, name, want)
		}
	}
	judges(t, terminal, "workdir = '/home/ada/bin'", "start-up files")
	judges(t, terminal, "command = 'x' | sandbox.ro_paths = ['/opt/node']", "")
	judges(t, terminal, "command = 'x' | sandbox.rw_paths = ['/opt/node']", "the app blog")
	judges(t, terminal, "source = '/srv/git/blog.git'", "")
	judges(t, beside(t, false), "source = '/srv/git/blog.git'", "at the terminal")
	judges(t, terminal, "workdir = '/srv/shop' | routes = [{path = '/', static = '.ssh'}]", "place of secrets")
}

func testLinks(t *testing.T) {
	terminal := beside(t, true)
	testbed.Must(t, os.Symlink("/etc", "/srv/out"), os.Symlink("shop", "/srv/in"), os.Symlink("/srv/blog", "/srv/shop/link"), os.Symlink("/srv/later", "/srv/dangling"))
	inEachPlace(t, terminal, "/srv/out", "/etc is outside")
	inEachPlace(t, terminal, "/srv/out/nginx", "/etc/nginx is outside")
	inEachPlace(t, terminal, "/srv/in", "write /srv/shop")
	inEachPlace(t, terminal, "/srv/dangling", "not a folder")
	for _, line := range []string{
		"routes = [{path = '/a', static = 'link'}]", "sandbox.rw_paths = ['link']", "sandbox.ro_paths = ['link']", "proxy.raw_server = 'root link/a;'",
		"proxy.raw_server = 'location /a/ { alias link/; }'", "proxy.raw_http = 'upstream shop_a { server unix:link/a.sock; }'",
	} {
		judges(t, terminal, "workdir = '/srv/shop' | command = 'x' | "+line, "through a link")
	}
	// systemd would follow a link that came there later, as root.
	folder(t, "/srv/shop/settings", 0o755, 0)
	for _, places := range []string{"workdir = '/srv/shop'", "workdir = '/srv/shop/settings'", "sandbox.rw_paths = ['/srv/shop']"} {
		judges(t, terminal, places+" | command = 'x' | sandbox.ro_paths = ['/srv/shop/settings']", "a link in its place")
	}
	fetch, err := DeployUnit(Version{App: parsed(t, "shop", "workdir = '/srv/shop' | source = '/srv/shop/settings'"), Release: 1}, Fetch, "")
	testbed.Must(t, err)
	testbed.HasNot(t, fetch.Text, `Paths="/srv/shop/settings"`)
}

func testParents(t *testing.T) {
	folder(t, "/srv/over/deep/shop", 0o755, 0)
	for _, parent := range []struct {
		mode  uint32
		owner int
		want  string
	}{
		{0o775, ada, ""}, {0o755, sharers, ""}, {0o555, blogUser, "by app-blog"}, {0o755, dashboardUser, "by aromba-dashboard"},
		{0o775, sharers, "by app-blog"}, {0o1777, 0, "by anyone"},
	} {
		folder(t, "/srv/over", parent.mode, parent.owner)
		inEachPlace(t, beside(t, true), "/srv/over/deep/shop", parent.want)
	}
	folder(t, "/srv/over", 0o755, ada)
	inEachPlace(t, beside(t, true, "adas", "command = 'x' | user = 'ada' | sandbox.level = 'none'"), "/srv/over/deep/shop", "by ada")
	// What lies within the workdir is not bound.
	folder(t, "/srv/over", 0o755, blogUser)
	judges(t, beside(t, true), "workdir = '/srv/over' | sandbox.rw_paths = ['deep/shop']", "")
}

func testReach(t *testing.T) {
	folder(t, "/srv/closed/shop", 0o755, 0)
	folder(t, "/srv/closed", 0o750, ada)
	folder(t, "/srv/wiki/public/a", 0o755, 0)
	file(t, enabled+"/wiki", "server { location / { root /srv/wiki/public/$host; } }", 0o644, 0)
	file(t, "/srv/cloud/data/letter", "", 0o600, nginxUser)
	away := beside(t, false)
	inEachPlace(t, away, "/srv/shop", "")
	for name, want := range map[string]string{"/srv/closed/shop": "closed to the app's user", "/srv/wiki": "sites-enabled/wiki serves", "/srv/wiki/public/a": "serves"} {
		inEachPlace(t, away, name, want)
		inEachPlace(t, beside(t, true), name, "")
		inEachPlace(t, beside(t, false, "shop", "workdir = '"+name+"'"), name, "")
		judges(t, beside(t, false, "shop", "command = 'x' | sandbox.ro_paths = ['"+name+"']"), "workdir = '"+name+"'", want)
	}
	inEachPlace(t, away, "/srv/closed/absent", "closed to the app's user")
	judges(t, away, "workdir = '/srv/cloud'", "nginx may read")
	judges(t, beside(t, true), "workdir = '/srv/closed/shop' | command = 'x' | proxy.raw_http = 'upstream shop_a { server unix:a; }'", "closed to others")
}

func on(domain string) string { return "command = 'x' | domains = ['free.example', '" + domain + "']" }

func testDomains(t *testing.T) {
	terminal := beside(t, true)
	file(t, "/etc/nginx/sites-available/old", `server { server_name "Old.Test." xn--bcher-kva.test; content_by_lua_block { a = "}" } include more; }`, 0o644, 0)
	file(t, "/etc/nginx/more", "server_name included.test;", 0o600, 0)
	testbed.Must(t, os.Symlink("../sites-available/old", enabled+"/old"))
	defer os.Remove(enabled + "/old")
	file(t, enabled+"/secret-wide", `server { server_name _ "" ~^.*$ *.wide.test .dot.test mail.* ~^(?<who>\w+)\.PAT\.test$ ~^(?!www)\w+\.look\.test$; }`, 0o644, 0)
	file(t, SiteFile("shop"), "server { server_name mine.test; }", 0o644, 0)
	file(t, SiteFile("left"), "server { server_name left.test; }", 0o644, 0)
	for want, domains := range map[string]string{
		"":                  "mine.test wide.test a.old.test a.b.pat.test amail.test",
		"app blog":          "blog.test BLOG.test blog.test. ｂlog。test",
		"app dashboard":     "admin.test Admin.Test.",
		"sites-enabled/old": "old.test OLD.TEST. Bücher.test",
		"/etc/nginx/more":   "included.test",
		"zz-aromba-left":    "left.test",
		"secret-wide":       "a.wide.test a.b.wide.test dot.test a.dot.test mail.a.test a.pat.test a.look.test",
	} {
		for domain := range strings.FieldsSeq(domains) {
			judges(t, terminal, on(domain), want)
		}
	}
	judges(t, beside(t, false, "shop", on("a.wide.test")), on("a.wide.test"), "")
	judges(t, beside(t, false, "shop", on("old.test")), on("old.test"), "is taken")
	testbed.As(t, ada, func() { judges(t, terminal, on("a.test"), "run this with sudo") })
	terminal.Replaced = "/etc/nginx/sites-available/old"
	judges(t, terminal, on("old.test"), "")

	for _, broken := range []string{"server {", "} server { }", "include sites-enabled/*;", "include /*/*/*;"} {
		file(t, enabled+"/broken", broken, 0o644, 0)
		judges(t, terminal, on("a.test"), "cannot be read whole")
	}
}

func testRealSites(t *testing.T) {
	all, _ := filepath.Glob(corpus.Path(t, "nginx/*.conf"))
	found := 0
	for _, name := range all {
		text, site := corpus.Read(t, "nginx/"+filepath.Base(name)), enabled+"/real"
		// Two are whole configurations.
		if strings.HasSuffix(name, "certbot-nginx.conf") || strings.HasSuffix(name, "load-balancer.conf") {
			site = "/etc/nginx/nginx.conf"
		}
		before, _ := os.ReadFile(site)
		testbed.Must(t, os.WriteFile(site, []byte(text), 0o644))
		for line := range strings.Lines(text) {
			line, _, _ = strings.Cut(line, ";")
			names, isNaming := strings.CutPrefix(strings.TrimSpace(line), "server_name ")
			for name := range strings.FieldsSeq(strings.NewReplacer(`"`, "", "*", "any", " .", " ", `~^(www\.)?(example|bar)\.`, "www.bar.test").Replace(" " + names)) {
				if isNaming && strings.Contains(name, ".") {
					judges(t, beside(t, true), on(name), "is taken")
					found++
				}
			}
		}
		testbed.Must(t, os.WriteFile(site, before, 0o644))
	}
	if found < 25 {
		t.Errorf("only %d names were tried", found)
	}
}

func testPorts(t *testing.T) {
	file(t, enabled+"/side", "server { listen [::]:8443 ssl; }", 0o644, 0)
	for port, want := range map[int]string{3000: "", 9740: "dashboard's", 10000: "the app blog", 8443: "nginx itself"} {
		judges(t, beside(t, true), fmt.Sprint("command = 'x' | port = ", port), want)
		judges(t, beside(t, true), fmt.Sprintf("command = 'x' | proxy.raw_server = 'location /a { proxy_pass http://localhost:%d; }'", port), want)
	}
	const toChosen = "command = 'x' | proxy.raw_http = 'upstream shop_a { server 127.0.0.1:10005; }'"
	judges(t, beside(t, true), toChosen, "any app")
	judges(t, beside(t, true), toChosen+" | port = 10005", "")
}

func testRouters(t *testing.T) {
	to := func(app string) string {
		return "domains = ['all.test'] | [[routes]] | path = '/a' | to = '" + app + "'"
	}
	away := beside(t, false, "other", "domains = ['o.test'] | routes = [{path = '/', to = 'blog'}]", "bot", "processes.bot.command = 'x'", "adas", "command = 'x' | user = 'ada'")
	for app, want := range map[string]string{"blog": "", "absent": "line 5: routes.to: no app named", "other": "a router itself", "bot": "no routes", "adas": "at the terminal"} {
		judges(t, away, to(app), want)
	}
	router := parsed(t, "shop", to("blog"))
	router.Routes[0].To = manifests.Dashboard
	expect(t, "to the dashboard", Check(router, away), "shares its domain with nothing")
	judges(t, beside(t, true, "all", to("shop")), "command = 'x' | proxy.raw_server = 'location /admin { deny all; }'", "would not hold under the router")
}

func testSecrets(t *testing.T) {
	for _, pair := range []string{
		"DB_PASSWORD='hunter2'", "DB_PASSWORD=123456", "STRIPE_KEY='quince-pear-1'", "api_token='quince-pear-1'", "DATABASE_URL='postgres://a:quince@db/shop'",
		"ANY='ghp_" + strings.Repeat("a1B2", 9) + "'",
	} {
		name, _, _ := strings.Cut(pair, "=")
		judges(t, beside(t, true), "command = 'x' | env."+pair, `run "aromba app secret shop `+name+`"`)
		judges(t, beside(t, true), `command = "`+pair+` x"`, "line 2: command: a secret is written")
	}
	for _, pair := range []string{
		"TOKEN_TTL=3600", "MAX_TOKENS=100000", "USE_AUTH=true", "AUTH='disabled'", "PASSWORD_FILE='/run/a'", "GOOGLE_APPLICATION_CREDENTIALS='/srv/shop/a.json'",
		"SECRET=''", "DATABASE_URL='postgres://a@db/shop'", "NEXT_PUBLIC_MAP_KEY='quince-pear-1'", "NODE_ENV='production'", "TOKEN_URL='https://a.test/token'",
		"PASSWORD_MIN_LENGTH=12", "SESSION_COOKIE_NAME='shop_session'", "JWT_ALGORITHM='HS256'",
	} {
		judges(t, beside(t, true), `command = "`+pair+` x --token=$TOKEN" | env.`+pair, "")
	}
}

func testEnvFile(t *testing.T) {
	const shop = "workdir = '/srv/shop' | command = 'x' | env_file = "
	reads := func(around Surroundings, lines, want string) {
		t.Helper()
		variables, err := ReadEnvFile(parsed(t, "shop", lines), around)
		if !strings.Contains(lines, "root") {
			judges(t, around, lines, want)
		}
		if expect(t, lines, err, want); (variables["A"] == "quince") != (want == "") {
			t.Errorf("%s gave %v", lines, variables)
		}
	}
	for name, mode := range map[string]os.FileMode{"open": 0o644, "closed": 0o600, "twice": 0o644, "deep/open": 0o644, ".aws/config": 0o644} {
		file(t, "/srv/shop/"+name, "A=quince", mode, 0)
	}
	file(t, "/srv/shop/adas", "A=quince", 0o644, ada)
	folder(t, "/srv/shop/deep", 0o700, 0)
	testbed.Must(t, os.Symlink("open", "/srv/shop/linked"), os.Symlink(".", "/srv/shop/here"), os.Link("/srv/shop/twice", "/srv/shop/again"), unix.Mkfifo("/srv/shop/pipe", 0o644))
	for name, want := range map[string]string{
		"open": "", "closed": "", "deep/open": "", "linked": "through a link", "here/open": "through a link", "twice": "hard link", "pipe": "no plain file",
		"absent": "cannot be opened", ".aws/config": "place of secrets",
	} {
		reads(beside(t, true), shop+"'"+name+"'", want)
	}
	reads(beside(t, false), shop+"'open'", "")
	reads(beside(t, false, "shop", shop+"'open'"), shop+"'closed'", "may not read")
	reads(beside(t, false), shop+"'deep/open'", "may not read")
	reads(beside(t, false, "shop", shop+"'closed'"), shop+"'closed'", "")
	reads(beside(t, true), shop+"'adas' | user = 'root'", "others than root")
}

func BenchmarkCheckBesideAHundredApps(b *testing.B) {
	around := beside(b, true)
	for i := range 100 {
		name := fmt.Sprint("app", i)
		around.Applied[name] = Version{App: parsed(b, name, fmt.Sprintf("workdir = '/srv/%s' | command = 'x' | domains = ['%[1]s.test']", name))}
	}
	app := parsed(b, "shop", "workdir = '/srv/absent' | command = 'x' | domains = ['shop.test'] | proxy.raw_server = 'gzip on; add_header A $host;'")
	for b.Loop() {
		Check(app, around)
	}
}
