package apps

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"aromba/internal/testbed"
	"aromba/manifests"
	"aromba/warden/nginx"
)

// slots are all the places where a manifest has free text. Each is given the text after a harmless start.
var slots = []func(app *manifests.App, text string){
	func(app *manifests.App, text string) { app.Name += text },
	func(app *manifests.App, text string) { app.User = "ada" + text },
	func(app *manifests.App, text string) { app.User, app.Command = "root", app.Command+text },
	func(app *manifests.App, text string) { app.Workdir += text },
	func(app *manifests.App, text string) { app.Domains[0] += text },
	func(app *manifests.App, text string) { app.Source += text },
	func(app *manifests.App, text string) { app.Build += text },
	func(app *manifests.App, text string) { app.Command += text },
	func(app *manifests.App, text string) { app.Health = "/a" + text },
	func(app *manifests.App, text string) { app.EnvFile = "a" + text },
	func(app *manifests.App, text string) { app.Env = map[string]string{"A" + text: "a"} },
	func(app *manifests.App, text string) { app.Env = map[string]string{"A": text} },
	func(app *manifests.App, text string) {
		app.Command, app.Processes = "", map[string]manifests.Process{"a" + text: {Command: "a"}}
	},
	func(app *manifests.App, text string) { app.Routes[0].Path += text },
	func(app *manifests.App, text string) { app.Routes[0].Static += text },
	func(app *manifests.App, text string) { app.Sandbox.RWPaths = []string{"/opt/a" + text} },
	func(app *manifests.App, text string) { app.Sandbox.ROPaths = []string{"/opt/a" + text} },
	func(app *manifests.App, text string) {
		app.Proxy.RawServer = nginx.Format([]nginx.Statement{say("add_header", "A", "a"+text)})
	},
}

// shapeWith returns the name of each setting and directive that is rendered, or nothing if the manifest is refused.
func shapeWith(t *rapid.T, fill func(*manifests.App, string), text string) (shape []string) {
	app := manifests.App{
		Name: "shop", Workdir: "/srv/shop", Source: "/srv/git/shop", Build: "make", Command: "/bin/shop ", Domains: []string{"shop.test"},
		Routes: []manifests.Route{{Path: "/files", Static: "public", SPAFallback: true}},
	}
	fill(&app, text)
	written, _ := toml.Marshal(app)
	app, err := manifests.ParseApp(written)
	v := Version{App: app, Run: 1, Release: 1}
	site, siteFault := Site(v, nil)
	units, unitFault := Units(v)
	if err != nil || siteFault != nil || unitFault != nil {
		return nil
	}
	for _, step := range []string{Fetch, Build} {
		unit, err := DeployUnit(v, step, text)
		if units = append(units, unit); err != nil {
			return nil
		}
	}
	for _, unit := range units {
		// systemd ends a line at any of these, and joins the next to one that ends in a backslash.
		for _, line := range strings.FieldsFunc(unit.Text, func(r rune) bool { return strings.ContainsRune("\n\r\x00", r) }) {
			key, value, _ := strings.Cut(line, "=")
			if line[0] == '#' {
				continue
			} else if strings.HasSuffix(line, `\`) || strings.Contains(strings.ReplaceAll(value, "%%", ""), "%") {
				t.Fatalf("systemd would not take %q as written", line)
			} else if strings.HasPrefix(key, "Exec") && (!strings.HasPrefix(value, `"/`) || strings.Contains(strings.ReplaceAll(value, "$$", ""), "$")) && app.User != "root" {
				t.Fatalf("%q has a prefix or a variable", line)
			} else if (key == "Environment" || strings.HasPrefix(key, "Bind")) && !matches(`"([^"\\]|\\.)*"`, value) {
				t.Fatalf("%q is not one word", line)
			}
			shape = append(shape, key)
		}
	}
	statements, err := nginx.Parse(site)
	if err != nil {
		t.Fatal(err)
	}
	eachStatement(statements, func(statement nginx.Statement) {
		if name := statement.Name(); slices.Contains([]string{"root", "alias", "access_log", "server_name"}, name) && (len(statement.Words) != 2 || strings.Contains(statement.Words[1], "$")) {
			t.Fatalf("%q is not one plain word", statement.Words)
		}
		shape = append(shape, statement.Name())
	})
	return slices.Sorted(slices.Values(shape))
}

func TestNoTextBecomesADirective(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"\n", "\r", "\x00", "\t", " ", "\u2028", "\u0085", `\`, `\n`, `"`, `'`, ";", "{", "}", "#", "$", "${host}", "%", "%h", ":", "=", "+", "é", "a", "-b",
		"\nUser=root\n", "\n[Service]\nExecStartPre=+/bin/true\n", `" "LD_PRELOAD=a`, `"; include a; #`, "; } server { root /;",
	})
	flag.Set("rapid.seed", "1")
	flag.Set("rapid.checks", "30")
	plain := make([][]string, len(slots))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 3).Draw(t, "pieces"), "")
		for i, fill := range slots {
			if plain[i] == nil {
				plain[i] = shapeWith(t, fill, "a")
			}
			if got := shapeWith(t, fill, text); plain[i] == nil || got != nil && !slices.Equal(got, plain[i]) {
				t.Fatalf("in slot %d it gives %v, and a plain word %v", i, got, plain[i])
			}
		}
	})
}

// The system tests show what these lines do. This one notices at once when one is lost.
func TestWhatIsRenderedHasItsGuards(t *testing.T) {
	render := func(v Version) (text string) {
		site, siteFault := Site(v, nil)
		units, unitFault := Units(v)
		testbed.Must(t, siteFault, unitFault)
		for _, unit := range units {
			text += unit.Text
		}
		return text + strings.Join(strings.Fields(site), " ")
	}
	const shop = "workdir = '/srv/shop' | command = 'x' | domains = ['shop.test'] | sandbox.rw_paths = ['data']"
	usual := render(Version{App: parsed(t, "shop", shop+" | proxy.raw_server = 'location /a { proxy_pass http://unix:s; }'"), Run: 1})
	testbed.Has(t, usual, "\nUser=app-shop\n", "\nNoNewPrivileges=yes\n", "\nProtectSystem=strict\n", "\nProtectHome=tmpfs\n", "\nTemporaryFileSystem=/srv:ro ",
		"\nEnvironmentFile=/var/lib/aromba-apps/records/shop/env.1\n", "noexec,nosymfollow,", "disable_symlinks on;", "/.no-such-path last;")
	testbed.HasNot(t, usual, "/srv/shop/data", "SystemCallFilter")
	testbed.Has(t, render(Version{App: parsed(t, "shop", shop+" | sandbox.level = 'strict'")}), "\nCapabilityBoundingSet=\n", "\nSystemCallFilter=@system-service\n")

	dashboard := Version{App: manifests.App{Name: manifests.Dashboard, Workdir: home.DashboardData(), Domains: []string{"admin.test"}, Routes: []manifests.Route{{Path: "/", To: manifests.Web}}}}
	testbed.HasNot(t, render(dashboard), "proxy_pass")
	dashboard.Certificate.Domains = dashboard.App.Domains
	plain, secure, _ := strings.Cut(render(dashboard), "listen 443 ssl;")
	testbed.HasNot(t, plain, "proxy_pass")
	testbed.Has(t, secure, "proxy_pass", "return 421;")
}
