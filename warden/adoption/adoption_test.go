package adoption

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/manifests"
	"aromba/warden/apps"
	"aromba/warden/nginx"
)

const shopUnit = `[Unit]
Description=The shop
After=network.target postgresql.service

[Service]
User=www-data
Group=shop
WorkingDirectory=/srv/shop
Environment=PORT=3000 "GREETING=hello there" DB_PASSWORD=hunter2hunter2
EnvironmentFile=-/etc/shop.env
ExecStart=/usr/bin/node server.js --title "${GREETING}"
Restart=on-failure
LimitNOFILE=4096

[Install]
WantedBy=multi-user.target
`

const shopSite = `server {
    server_name shop.test;
    access_log /var/log/nginx/shop.log;
    gzip on;
    location /assets/ { alias /srv/shop/public/; expires 1d; }
    location / {
        include proxy_params;
        auth_basic_user_file /etc/nginx/users;
        client_max_body_size 20m;
        proxy_pass http://localhost:3000;
    }
    listen 443 ssl;
    ssl_certificate /etc/letsencrypt/live/shop.test/fullchain.pem;
    ssl_certificate_key /etc/letsencrypt/live/shop.test/privkey.pem;
    include /etc/letsencrypt/options-ssl-nginx.conf;
}
server {
    if ($host = shop.test) { return 301 https://$host$request_uri; }
    listen 80;
    server_name shop.test;
    return 404;
}
`

var machine = map[string]string{
	"/etc/nginx/proxy_params":                 "proxy_set_header Host $http_host;",
	"/etc/nginx/fastcgi_params":               "fastcgi_param QUERY_STRING $query_string;",
	"/etc/nginx/itself":                       "include itself;",
	"/etc/nginx/tls":                          "ssl_certificate /etc/ssl/a.crt; ssl_certificate_key /etc/ssl/a.key;",
	"/etc/letsencrypt/options-ssl-nginx.conf": "ssl_protocols TLSv1.2 TLSv1.3;",
	"/etc/shop.env":                           "MODE=production\nSTRIPE=opaque-value-1\n",
}

// convert adopts on a machine that has the files above, and h5bp's snippets.
func convert(unit, site string, dropIns ...string) (Adoption, error) {
	originals := Originals{Name: "shop", Ports: []int{3000}, IsFolder: func(string) bool { return true }, Read: func(pattern string) ([]File, error) {
		if text, has := machine[pattern]; has {
			return []File{{pattern, text}}, nil
		} else if strings.Contains(pattern, "/h5bp/") {
			return []File{{pattern, map[bool]string{true: "ssl_session_timeout 1d;", false: "charset utf-8;"}[strings.Contains(pattern, "/tls/")]}}, nil
		}
		return nil, nil
	}}
	if unit != "" {
		originals.Unit, originals.UnitFiles = "shop.service", []File{{"unit", unit}}
	}
	for _, dropIn := range dropIns {
		originals.UnitFiles = append(originals.UnitFiles, File{"drop-in", dropIn})
	}
	if site != "" {
		originals.Site = File{"site", site}
	}
	return Convert(originals)
}

// adopted returns the version as it comes back from the record.
func adopted(t *testing.T, unit, site string, dropIns ...string) (v apps.Version) {
	t.Helper()
	adoption, err := convert(unit, site, dropIns...)
	testbed.Must(t, err)
	stored, _ := json.Marshal(adoption.Version)
	testbed.Must(t, json.Unmarshal(stored, &v))
	v.App.Text, v.Ports = adoption.Version.App.Text, map[string]int{manifests.Web: 3000}
	return v
}

func edited(t *testing.T, v apps.Version, replacements ...string) apps.Version {
	t.Helper()
	text := strings.NewReplacer(replacements...).Replace(v.App.Text)
	if text == v.App.Text {
		t.Fatalf("%q is not in:\n%s", replacements, text)
	}
	var err error
	v.App, err = manifests.ParseApp([]byte(text))
	testbed.Must(t, err)
	return v
}

// rendered returns the units and the site, each run of spaces as one.
func rendered(t *testing.T, v apps.Version) string {
	t.Helper()
	text, err := apps.Site(v, nil)
	testbed.Must(t, err)
	units, err := apps.Units(v)
	testbed.Must(t, err)
	for _, unit := range units {
		text += unit.Text
	}
	return strings.Join(strings.Fields(text), " ")
}

// meaning lists a site's statements by their path, in any order, without the way to our challenges.
func meaning(t *testing.T, text string) (lines []string) {
	statements, err := nginx.Parse(text)
	testbed.Must(t, err)
	var add func(above string, statements []nginx.Statement)
	add = func(above string, statements []nginx.Statement) {
		for _, statement := range statements {
			if line := above + strings.Join(statement.Words, " "); !strings.Contains(line, "aromba") {
				lines = append(lines, line)
				add(line+" > ", statement.Block)
			}
		}
	}
	add("", statements)
	return slices.Sorted(slices.Values(lines))
}

func saysTheSame(t *testing.T, v apps.Version, original string) {
	t.Helper()
	site, err := apps.Site(v, nil)
	testbed.Must(t, err)
	if diff := cmp.Diff(meaning(t, original), meaning(t, site)); diff != "" {
		t.Error(diff)
	}
}

func TestAProxySiteAndItsUnitBecomeAManifest(t *testing.T) {
	adoption, err := convert(shopUnit, shopSite)
	testbed.Must(t, err)
	v := adopted(t, shopUnit, shopSite)
	v.App.Text = ""
	if diff := cmp.Diff(manifests.App{Name: "shop", Workdir: "/srv/shop", Domains: []string{"shop.test"}, User: "www-data", Env: map[string]string{"GREETING": "hello there"},
		Processes: map[string]manifests.Process{"web": {Command: `/usr/bin/node server.js --title "${GREETING}"`, Port: 3000}},
		Routes:    []manifests.Route{{Path: "/assets", Static: "public"}, {Path: "/", To: "web", MaxBody: &manifests.Size{Bytes: 20 << 20}}},
		Proxy:     manifests.Proxy{RawServer: "gzip on;\n"}, Sandbox: manifests.Sandbox{Level: "none"}}, v.App); diff != "" {
		t.Error(diff)
	}
	if want := map[string]string{"DB_PASSWORD": "hunter2hunter2", "MODE": "production", "STRIPE": "opaque-value-1"}; !maps.Equal(adoption.Secrets, want) {
		t.Errorf("the secrets are %v", adoption.Secrets)
	}
	saysTheSame(t, v, shopSite)
	text := rendered(t, v)
	testbed.Has(t, text, "After=network.target postgresql.service", "User=www-data Group=shop", `"PORT=3000"`, `ExecStart=/usr/bin/node server.js --title "${GREETING}" Restart=on-failure LimitNOFILE=4096`)
	stored, _ := json.Marshal(adoption.Version)
	testbed.HasNot(t, text+string(stored)+adoption.Version.App.Text+strings.Join(adoption.Notes, ""), "hunter2", "opaque", "HOME=", "HOST=", "Restart=always", "ProtectSystem")
	if requests, _ := v.Logs(); requests != "/var/log/nginx/shop.log" || !v.IsCertified("shop.test") {
		t.Errorf("its log is %s, and its certificate %v", requests, v.Certificate)
	}
}

func TestLaterVersionsHaveWhatWasKept(t *testing.T) {
	v := adopted(t, shopUnit, shopSite)
	const password = "auth_basic_user_file /etc/nginx/users;"
	for name, c := range map[string]struct {
		change     func(v apps.Version) apps.Version
		has, lacks []string
	}{
		"a port of ours": {func(v apps.Version) apps.Version {
			v.Ports = map[string]int{"web": 10001}
			return edited(t, v, "port = 3000", "")
		}, []string{"proxy_pass http://localhost:10001;", "PORT=10001"}, []string{"3000"}},
		"another command": {func(v apps.Version) apps.Version { return edited(t, v, "server.js", "main.js") },
			[]string{`ExecStart="/bin/sh"`, "main.js", "Restart=on-failure"}, []string{"server.js"}},
		"its own user": {func(v apps.Version) apps.Version { return edited(t, v, "user = 'www-data'", "") },
			[]string{"User=app-shop", "disable_symlinks on;"}, []string{"Group=", "www-data"}},
		"a sandbox": {func(v apps.Version) apps.Version { return edited(t, v, "'none'", "'standard'") },
			[]string{"ProtectSystem=strict", "LimitNOFILE=4096", "disable_symlinks on;"}, nil},
		"a release": {func(v apps.Version) apps.Version { v.Release = 7; return v },
			[]string{"alias /var/lib/aromba-apps/releases/shop/7/public/;", "disable_symlinks on;"}, []string{"/srv/shop"}},
		"an edited route": {func(v apps.Version) apps.Version { return edited(t, v, "to = 'web'", "websocket = true") },
			[]string{password, "Upgrade $http_upgrade", "Host $http_host"}, []string{"header Host $host", "proxy_params"}},
		"a route less": {func(v apps.Version) apps.Version { v.App.Routes = v.App.Routes[1:]; return v }, nil, []string{"/assets"}},
		"another domain": {func(v apps.Version) apps.Version { return edited(t, v, "'shop.test'", "'new.test'") },
			[]string{"server_name new.test;", password}, []string{"shop.test"}},
		"a certificate of ours": {func(v apps.Version) apps.Version { v.Certificate.Chain = "/new.pem"; return v },
			[]string{"ssl_certificate /new.pem;", "options-ssl-nginx.conf"}, []string{"fullchain"}},
		"a stop": {func(v apps.Version) apps.Version { v.Stopped = true; return v }, []string{"listen 443 ssl;", "return 503;"}, []string{"proxy_pass"}},
	} {
		t.Run(name, func(t *testing.T) {
			text := rendered(t, c.change(v))
			testbed.Has(t, text, c.has...)
			testbed.HasNot(t, text, c.lacks...)
		})
	}
	router := apps.Version{App: manifests.App{Name: "front", Domains: []string{"front.test"}, Routes: []manifests.Route{{Path: "/", To: "shop"}}}}
	if _, err := apps.Site(router, map[string]apps.Version{"shop": v}); err == nil {
		t.Error("a router leads around the password")
	}
}

func TestSitesAloneSayTheSameAfterwards(t *testing.T) {
	for site, inManifest := range map[string]string{
		"root /srv/a; location / { try_files $uri /index.html; }":                              "spa_fallback = true",
		"root /srv/a; index a.html; error_page 404 /404.html; location /x { deny all; }":       "index a.html;",
		"root /srv/a; location / { try_files $uri @else; } location @else { return 204; }":     "workdir = '/srv/a'",
		"location / { proxy_pass http://127.0.0.1:3000; proxy_set_header X-Real-IP $binary; }": "",
		"location / { proxy_pass http://127.0.0.1:3000/; proxy_read_timeout 5m; }":             "proxy_read_timeout 5m;",
	} {
		site = "server { listen 8080 default_server; server_name a.test _ localhost; " + site + " }"
		if inManifest == "" {
			_, err := convert("", site)
			testbed.Has(t, errorText(err), "nothing to run or serve")
			continue
		}
		v := adopted(t, "", site)
		testbed.Has(t, v.App.Text, inManifest)
		saysTheSame(t, v, site)
	}
}

func TestOrderAndSecretsKeepAStatementOutOfTheManifest(t *testing.T) {
	v := adopted(t, "", `server { server_name a.test; root /srv/a; include tls;
		location ~ \.txt$ { return 403; } location ~ \.t { root /srv/other; } location ~ \.md$ { return 404; }
		add_header X-Api-Key k3y-0f-th3-h0use; }`)
	testbed.Has(t, v.App.Text, ".md$")
	testbed.HasNot(t, v.App.Text, ".txt", "h0use")
	testbed.Has(t, rendered(t, v), `txt$" { return 403; } location ~ "\\.t" {`, "ssl_certificate /etc/ssl/a.crt;")
}

func TestAPlainSiteGetsHTTPSLater(t *testing.T) {
	v := adopted(t, "", "server { server_name a.test; root /srv/a; } server { server_name www.a.test; return 301 $scheme://a.test; }")
	v.Certificate = apps.Certificate{Chain: "/c", Key: "/k", Domains: v.App.Domains}
	text := rendered(t, v)
	if testbed.Has(t, text, "return 308 https://"); strings.Count(text, "listen 443 ssl;") != 2 || strings.Count(text, "return 301") != 2 {
		t.Errorf("each domain does not keep its answer under HTTPS:\n%s", text)
	}
}

func TestAnAdoptedSiteGetsNoProcessWithoutASandboxButAtTheTerminal(t *testing.T) {
	v := adopted(t, "", "server { server_name a.test; root /srv/a; }")
	running := edited(t, v, "name = 'shop'", "name = 'shop'\ncommand = 'true'")
	testbed.Has(t, errorText(apps.Check(running.App, apps.Surroundings{Applied: map[string]apps.Version{"shop": v}})), "with no sandbox")
	testbed.Has(t, rendered(t, running), "disable_symlinks on;")
}

func errorText(err error) string {
	if err == nil {
		return "adopted"
	}
	return err.Error()
}

func TestWhatCannotBeCarriedOverIsRefusedWithItsLine(t *testing.T) {
	for line, reason := range map[string]string{
		"Type=forking":                               "foreground",
		"PIDFile=/run/shop.pid":                      "cannot be carried over",
		"PermissionsStartOnly=yes":                   "cannot be carried over",
		"DynamicUser=yes":                            "cannot be carried over",
		"StandardOutput=append:/srv/shop/log":        "as root",
		"ExecStartPre=+/bin/true":                    "root's rights",
		"ExecStartPre=-!/bin/true":                   "root's rights",
		`ExecStop="+/bin/true"`:                      "root's rights",
		`ExecStop=\x2b/bin/true`:                     "backslash",
		"ExecStop=/bin/true ; +/bin/true":            "several commands",
		"ExecStop=/bin/db --password=hunter2hunter2": "secret",
		"SyslogIdentifier=%n":                        "specifier",
		"Environment=NODE_OPTIONS=hunter2":           "load other code",
		"Environment=PORT=4000":                      "PORT is not",
		"Environment=PASSWORD=hunter2 hunter2":       "quotes",
		`Environment="PASSWORD=hunter2`:              "never closed",
		"EnvironmentFile=/etc/absent":                "there is no",
		"WorkingDirectory=~":                         "workdir",
		"User=app-shop":                              "another name",
		"Restart=no\rUser=root":                      "control character",
	} {
		_, err := convert(shopUnit, shopSite, "[Service]\n"+line)
		testbed.Has(t, errorText(err), "drop-in, line 2: ", reason)
		testbed.HasNot(t, errorText(err), "hunter2")
	}
	for line, reason := range map[string]string{
		"location /a { proxy_pass http://127.0.0.1:9740; }": "dashboard",
		"location /a { proxy_pass https://localhost/; }":    "dashboard",
		"location /a { proxy_pass http://$arg_to; }":        "each request",
		"location /a { content_by_lua_block { } }":          "runs code",
		"server_name *.shop.test;":                          "wildcard",
		"include absent;":                                   "there is no",
		"ssl_certificate a.pem; ssl_certificate_key a.key;": "whole path",
	} {
		_, err := convert(shopUnit, strings.Replace(shopSite, "\n", "\n"+line+"\n", 1))
		testbed.Has(t, errorText(err), "site, line 2: ", reason)
	}
	for site, reason := range map[string]string{
		"server { include itself; }":                                       "8 deep",
		shopSite + shopSite:                                                "line 23: this server and that of line 1",
		strings.Replace(shopSite, "3000", "3001", 1):                       "line 10: shop.service does not listen on port 3001",
		strings.Replace(shopSite, "localhost:3000", "unix:/run/a.sock", 1): "line 6: this does not reach shop.service by a port",
	} {
		_, err := convert(strings.Replace(shopUnit, "PORT=3000", "", 1), site)
		testbed.Has(t, errorText(err), reason)
	}
	_, err := convert(shopUnit, shopSite, "[Service]\nUser=\nExecStop=/srv/shop/stop")
	testbed.Has(t, errorText(err), "drop-in, line 3: an app that runs as root has one program")
}

func TestAUnitIsReadAsSystemdReadsIt(t *testing.T) {
	v := adopted(t, "\ufeff"+strings.ReplaceAll(shopUnit, "\n", "\r\n"), shopSite,
		"[Service]\n# a comment \\\nEnvironment=\nExecStart=\nExecStart = /bin/app \\\r\n  # --debug \\\n  'a b' $FLAGS 100%% $$x --key ${API_KEY}\nEnvironment=MODE=test A=\"b c\"\nCPUQuota=50%")
	if command := v.App.Processes["web"].Command; command != `/bin/app "a b" $FLAGS 100% "\$x" --key "${API_KEY}"` || !maps.Equal(v.App.Env, map[string]string{"A": "b c"}) {
		t.Errorf("the command is %s, with %v", command, v.App.Env)
	}
	testbed.HasNot(t, rendered(t, v), "PORT")

	read := map[string]variable{}
	testbed.Must(t, readEnvFile(File{"env", "# note\n\nA=b # c \r\nexport B=1\n C = 'x\n$y'\nD=\"\\\"\\n\"\nE=\nword"}, read))
	for name, want := range map[string]string{"A": "b # c", "C": "x\n$y", "D": `"\n`, "E": ""} {
		if variable, has := read[name]; !has || variable.value != want || len(read) != 4 {
			t.Errorf("%s is not %q in %v", name, want, read)
		}
	}
	for _, text := range []string{`A=hunter2\`, `A="hunter2`, `A='hunter'2`, `# hunter2\`} {
		err := readEnvFile(File{"env", "B=1\n" + text}, read)
		testbed.Has(t, errorText(err), "env, line 2: ")
		testbed.HasNot(t, errorText(err), "hunter")
	}
}

func TestPublicSitesAreAdoptedOrRefusedWithTheReason(t *testing.T) {
	const nothing = "no server has a root or a proxy_pass"
	outcomes := map[string]string{
		"catch-all":                "line 1: http is for all of nginx",
		"certbot-broken":           `line 13 lacks a ";"`,
		"certbot-default":          `line 7: as a manifest's workdir: "html" is not a full path`,
		"certbot-edge-cases":       "line 3: " + nothing,
		"certbot-example.com":      `line 4: ".example.com" is a wildcard`,
		"certbot-ipv6ssl.com":      "line 1: " + nothing,
		"certbot-migration.com":    "line 11: a certificate is watched by its whole path",
		"certbot-multiline-quotes": "line 5: http is for all of nginx",
		"certbot-nginx":            "line 20: there is no /etc/nginx/foo.conf",
		"certbot-no-listens.com":   "line 1: " + nothing,
		"drupal":                   "line 77: fastcgi_pass leads to a program",
		"h5bp-default":             "line 12: " + nothing,
		"h5bp-example.com":         "adopted",
		"h5bp-no-ssl.example.com":  "adopted",
		"h5bp-server.localhost":    "adopted",
		"load-balancer":            "line 1: http is for all of nginx",
		"owncloud":                 "line 65: fastcgi_pass leads to a program",
		"redmine":                  "line 1: it shares the requests among 3 servers",
		"ubuntu-default":           "line 20: this server has no domain",
		"wildcard-subdomains":      "line 25: fastcgi_pass leads to a program",
	}
	files, _ := filepath.Glob(corpus.Path(t, "nginx/*.conf"))
	if len(files) != len(outcomes) {
		t.Fatalf("there are %d sites, and %d outcomes", len(files), len(outcomes))
	}
	for _, file := range files {
		t.Run(path.Base(file), func(t *testing.T) {
			site, err := os.ReadFile(file)
			testbed.Must(t, err)
			_, err = convert("", string(site))
			if testbed.Has(t, errorText(err), outcomes[strings.TrimSuffix(path.Base(file), ".conf")]); err == nil {
				saysTheSame(t, adopted(t, "", string(site)), string(site))
			}
		})
	}
}

func FuzzConvert(f *testing.F) {
	f.Add(shopUnit, shopSite)
	f.Add("", "server { server_name a.test; root /srv/a; location /b/ { try_files $uri =404; } }")
	f.Fuzz(func(t *testing.T, unit, site string) {
		adoption, err := convert(unit, site)
		if err != nil {
			return
		}
		units, _ := apps.Units(adoption.Version)
		for _, unit := range units {
			settings, err := settingsOf(File{"rendered", unit.Text})
			if err != nil || slices.ContainsFunc(settings, func(s setting) bool { return among("Exec*", s.Name) && strings.IndexAny(s.Value, "+!") == 0 }) {
				t.Errorf("%v in:\n%s", err, unit.Text)
			}
		}
		if text, err := apps.Site(adoption.Version, nil); err == nil {
			meaning(t, text)
		}
	})
}
