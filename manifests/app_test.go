package manifests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/pelletier/go-toml/v2"
)

const wholeApp = `# A shop
name = "shop"
workdir = "/srv/my shop/"
domains = ["Shop.Example.com.", "bücher.example"]
command = "node server.js"
health = "/healthz"
env_file = ".env"

[env]
PYTHON = 3.10
DEBUG = false
http_proxy = "a"
HTTP_PROXY = "b"

[[routes]]
path = "/assets/"
static = "/srv/my shop/public"

[[routes]]
path = "/upload"
max_body = "10MB"

[proxy]
raw_server = """
gzip on;
etag off;
"""

[sandbox]
level = "Strict"
rw_paths = ["uploads"]
memory = "512MiB"
cpu = 2
`

var ignoreText = cmpopts.IgnoreFields(App{}, "Text")

// shop takes the rest of a manifest, with " | " between its lines.
func shop(lines string) (App, error) {
	return ParseApp([]byte("name = 'shop'\n" + strings.ReplaceAll(lines, " | ", "\n")))
}

func TestAppInItsOneSpelling(t *testing.T) {
	want := App{
		Name: "shop", User: "app-shop", Workdir: "/srv/my shop", Domains: []string{"shop.example.com", "xn--bcher-kva.example"}, EnvFile: "/srv/my shop/.env",
		Env:       map[string]string{"PYTHON": "3.10", "DEBUG": "false", "http_proxy": "a", "HTTP_PROXY": "b"},
		Processes: map[string]Process{Web: {Command: "node server.js", Health: "/healthz"}},
		Routes:    []Route{{Path: "/assets", Static: "public"}, {Path: "/upload", To: Web, MaxBody: &Size{10e6}}, {Path: "/", To: Web}},
		Proxy:     Proxy{RawServer: "gzip on;\netag off;\n"},
		Sandbox:   Sandbox{Level: Strict, RWPaths: []string{"/srv/my shop/uploads"}, Memory: &Size{512 << 20}, CPU: 2},
	}
	written, _ := toml.Marshal(want)
	for _, text := range []string{
		wholeApp, string(written), "\ufeff" + strings.ReplaceAll(wholeApp, "\n", "\r\n"),
		strings.NewReplacer("name =", "Name =", "[env]", "[ENV]", "[[routes]]", "[[Routes]]").Replace(wholeApp),
	} {
		got, err := ParseApp([]byte(text))
		if diff := cmp.Diff(want, got, ignoreText); diff != "" || err != nil {
			t.Errorf("%s\n%v (-want +got):\n%s", text, err, diff)
		}
	}
}

func TestAppsDefaultRoutes(t *testing.T) {
	for lines, want := range map[string]string{
		"workdir = '/srv/a'":                                        "/ . ",
		"source = 'git@git.test:a/b.git'":                           "/ . ",
		"source = 'ssh://git@git.test:2222/~a/b' | command = 'x'":   "/ web ",
		"workdir = '/srv/a' | routes = [{path='/b', static='./c'}]": "/b c ",
		"processes.api.command = 'x' | domains = ['a.test']":        "/ api ",
		"processes.bot.command = 'x'":                               "",
		"processes.bot.command = 'x' | processes.web.command = 'x'": "/ web ",
		"command = 'x' | proxy.raw_server = 'location / { }'":       "",
		"command = 'x' | proxy.raw_server = '# location / { }'":     "/ web ",
		"domains = ['a.test'] | routes = [{path='/b', to='blog'}]":  "/b blog ",
	} {
		app, err := shop(lines)
		got := ""
		for _, route := range app.Routes {
			got += route.Path + " " + route.To + route.Static + " "
		}
		if got != want || err != nil {
			t.Errorf("%s\ngave %q and %v, not %q", lines, got, err, want)
		}
	}
}

func appRefused(t *testing.T, lines, want string) {
	t.Helper()
	if _, err := shop(lines); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.200s\ngave %v, not %q", lines, err, want)
	} else if !IsLine(err.Error()) || strings.Contains(err.Error(), "quince") {
		t.Errorf("%.200s\ngave %q", lines, err)
	}
}

func TestAppRefusals(t *testing.T) {
	const run = "command = 'x' | "
	for lines, want := range map[string]string{
		"":                      "nothing to run or serve",
		"comand = 'x'":          "line 2: comand:",
		"command = ' '":         "line 2: command: say what starts it",
		`command = "x\nUser=0"`: "one line",
		"port = 3000":           "belongs to a command",
		run + "port = 80":       "line 3: port: use a port from 1024",
		run + "port = 3000.5":   "line 3",
		run + "health = '//a'":  "not a plain path",
		run + "health = '/a b'": "not a plain path",
		run + "user = '0'":      "not a user's name",
		run + `user = "a\nb"`:   "not a user's name",
		run + "user = '%u'":     "not a user's name",
		run + "build = 'make'":  "add a source",
		run + "env_file = 'a'":  "add one",
		run + "env.A = ['b']":   "wrong kind",
		run + `env.A = "b\nc"`:  "aromba app secret shop A",
		run + "sandbox.cpu=nan": "number of cores",
		run + "sandbox.cpu=-1":  "number of cores",
		run + "sandbox.level=''  | sandbox.memory = '1KiB'":      `from "8MiB"`,
		run + "sandbox.level = 'off'":                            "not a level",
		run + "sandbox = {level='none', ro_paths=['/srv/a']}":    "nothing is made read-only",
		run + "sandbox = {rw_paths=['/a'], ro_paths=['/a/']}":    "named twice",
		run + `proxy.raw_server = "a\u202e;"`:                    "control character",
		run + "processes.a.command = 'x'":                        "[processes.web]",
		run + "[env] | A = 1 | [ENV] | A = 2":                    "keep one",
		run + "domains = ['a.test', | 'A.test.']":                "line 4: domains: a.test is named twice",
		run + "[[routes]] | path='/a' | [[routes]] | path='/a/'": "line 6: routes.path: /a has a route already",
		run + "routes = [{path='/a', to='b'}]":                   "name one of the processes: web",
		run + "routes = [{path='/a', to='web', static='b'}]":     "keep one",
		run + "routes = [{path='/a', spa_fallback=true}]":        "folder of files",
		run + "routes = [{path='/a', static='b'}]":               "add a workdir",
		run + "routes = [{path='/.well-known/acme-challenge'}]":  "certificates",

		"processes.build.command = 'x'":                                         "step of a deploy",
		"processes.'a.b'.command = 'x'":                                         "a process's name",
		"processes = {a={command='x', port=3000}, b={command='x', port=3000}}":  "the process a has this port",
		"domains = ['a.test'] | processes = {a.command='x', b.command='x'}":     "no process gets the requests",
		"workdir = '/srv/a' | env_file = '/srv/ab/.env'":                        "not in the workdir",
		"workdir = '/srv/a' | routes = [{path='/', static='/srv/ab'}]":          "not in the app's own folder",
		"workdir = '/srv/a' | routes = [{path='/', to='blog'}]":                 "leave out workdir",
		"routes = [{path='/', to='blog'}]":                                      "needs a domain",
		"domains = ['a.test'] | routes = [{path='/', to='dashboard'}]":          "shares its domain with nothing",
		"domains = ['a.test'] | routes = [{path='/', to='shop'}]":               "itself",
		"domains = ['a.test'] | routes = [{path='/', to='blog'}] | user='root'": "runs nothing",
		"source = 'https://a:quince@git.test/a'":                                "no password or token",
		"source = 'https://quince@git.test/a'":                                  "no password or token",
		"source = 'ssh://a:quince@git.test/a'":                                  "no password or token",
		"command = '" + strings.Repeat("x", maxCommand+1) + "'":                 "4 KiB",
		run + "domains = [" + strings.Repeat("'a.test',", maxDomains+1) + "]":   "more than 50",
		run + strings.Repeat("[[routes]] | ", maxRoutes+1):                      "more than 64",
		run + "proxy.raw_http = '" + strings.Repeat(" ", maxRaw+1) + "'":        "16 KiB",
	} {
		appRefused(t, lines, want)
	}
	for _, name := range []string{Dashboard, "", "Shop", "-a", "a.b", "../a", "a\n", strings.Repeat("a", 29)} {
		if _, err := ParseApp(fmt.Appendf(nil, "name = %q\ncommand = 'x'", name)); err == nil {
			t.Errorf("an app may be named %q", name)
		}
	}
}

func TestAppValuesInEverySpelling(t *testing.T) {
	oddPaths := []string{"/srv/$a", "/srv/${a}", "/srv/%h", "/srv/a:/etc", "/srv/a;b", `/srv/a"`, "/srv/a'", `/srv/a\`, "/srv/a\nb", "/srv/a\tb", "/srv/a ", "/srv/a /b", "/srv/{a}", "/srv/#a", "/srv/*", "/srv/../etc", "../a", "~/a", "/" + strings.Repeat("a", 600)}
	for form, values := range map[string][]string{
		"workdir = %q":                                        append([]string{"-/srv/a", "srv/a"}, oddPaths...),
		"workdir = '/srv' | env_file = %q":                    oddPaths,
		"workdir = '/srv' | sandbox.rw_paths = [%q]":          oddPaths,
		"sandbox.ro_paths = [%q]":                             append([]string{"+/srv/a", "-/srv/a"}, oddPaths...),
		"workdir = '/srv' | routes = [{path='/', static=%q}]": oddPaths,
		"source = %q": append([]string{
			"--upload-pack=a", "-oProxyCommand=a@b:c", "ext::sh -c a", "a::b", "file:///etc", "http://git.test/a", "git://git.test/a", "ssh://-oProxyCommand=a/b",
			"git@-oa:b", "git@git.test:-a", "https://git.test/a?token=quince", "https://git.test/a\nb", "shop",
		}, oddPaths...),
		"routes = [{path=%q}]": {"", "a", "/a b", "/a/../b", "/$a", "/a;", "/a{", "/%2e", "/a\n", "~ /a", "= /a", "/a?b", "/*"},
		"domains = [%q]": {
			"", "_", "*.a.test", "a.*", ".a.test", "＊.a.test", "~^a", "$hostname", "a.test b.test", "a.test;", "a.test\nb", "a.test:80", "https://a.test", "a.test/b", "a..test",
			"a.test..", "-a.test", "localhost", "127.0.0.1", "0x7f.1", "[::1]", "xn--a.test", strings.Repeat("a", 64) + ".test",
		},
		"env.%q = 'a'": {
			"LD_PRELOAD", "LD_LIBRARY_PATH", "LD_AUDIT", "NODE_OPTIONS", "PYTHONSTARTUP", "BASH_ENV", "ENV", "PROMPT_COMMAND", "PORT",
			"ld_preload", " LD_PRELOAD", "LD_PRELOAD\n", "A LD_PRELOAD", "LD_PRELOAD=a", `LD\x5fPRELOAD`, "%u", "1A", "",
		},
		"user = 'root' | env.%s = 'a'": {"PATH", "PYTHONPATH", "PYTHONHOME", "LD_DEBUG_OUTPUT", "GCONV_PATH", "PERL5OPT", `"\u0050ATH"`},
	} {
		for _, value := range values {
			appRefused(t, "command = 'x' | "+fmt.Sprintf(form, value), "line ")
		}
		plain := map[byte]string{'d': "a.test", 'e': "PATH", 'u': "A"}[form[0]]
		if plain == "" {
			plain = "/srv/a"
		}
		if _, err := shop("command = 'x' | " + fmt.Sprintf(form, plain)); err != nil {
			t.Errorf("%s takes not even %s: %v", form, plain, err)
		}
	}
}

func FuzzApp(f *testing.F) {
	f.Add(wholeApp)
	f.Fuzz(func(t *testing.T, text string) {
		app, err := ParseApp([]byte(text))
		if err != nil {
			return
		}
		written, _ := toml.Marshal(app)
		again, err := ParseApp(written)
		if diff := cmp.Diff(app, again, ignoreText, cmpopts.EquateEmpty()); diff != "" || err != nil {
			t.Errorf("written again it gives %v:\n%s", err, diff)
		}
	})
}
