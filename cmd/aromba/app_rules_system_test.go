//go:build system

package main

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/testbed"
	"aromba/manifests"
	"aromba/warden/nginx"
)

// obedientServer stands for an app that was taken over. It runs /run?SCRIPT, has nginx serve
// /send?PATH, and tells its arguments. With $SOCKET it listens there.
const obedientServer = `import http.server, os, socketserver, subprocess, sys, urllib.parse
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        query, body = urllib.parse.unquote_plus(query), "|".join(["obedient"] + sys.argv[1:]).encode()
        if path == "/app/run": body = subprocess.run(query, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        self.send_response(200)
        if path == "/app/send": self.send_header("X-Accel-Redirect", query)
        self.end_headers()
        self.wfile.write(body)
    def log_message(*_): pass
if "SOCKET" in os.environ:
    os.umask(0)
    subprocess.run(["rm", "-f", os.environ["SOCKET"]])
    socketserver.UnixStreamServer(os.environ["SOCKET"], Page).serve_forever()
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Page).serve_forever()
`

const obey = "python3 /opt/obedient/server.py"

// applyObedient applies an app at NAME.test, whose folder is its own to write in.
func (h appHost) applyObedient(app manifests.App) {
	h.t.Helper()
	name := app.Name
	app.Domains, app.Sandbox.ROPaths = []string{name + ".test"}, []string{"/opt/obedient"}
	if app.Sandbox.Level == manifests.NoSandbox {
		app.Sandbox.ROPaths = nil
	}
	h.Write(app.Workdir+"/index.html", "front")
	h.Shell(fmt.Sprintf("chmod 777 '%s'", app.Workdir))
	text, _ := toml.Marshal(app)
	_, rest, _ := strings.Cut(string(text), "\n")
	h.mustApply(name, rest)
}

func (h appHost) inside(app, script string) string {
	return strings.TrimPrefix(h.page("http://"+app+".test/app/run?"+url.QueryEscape(script)), "200 ")
}

func TestSystemAppsAreHeldIn(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	host.Write("/opt/obedient/server.py", obedientServer)
	host.Write("/home/ada/letter", "quince")
	host.Run("quince-1234\n", "aromba", "app", "secret", "blog", "PASSPHRASE")
	host.applyObedient(manifests.App{Name: "blog", Workdir: "/srv/shop-blog", Command: obey})
	testbed.Has(t, host.inside("blog", `echo $PASSPHRASE | tee ~/kept post /tmp/blogs /dev/shm/blogs`), "quince-1234")

	for _, level := range []string{manifests.NoSandbox, manifests.Standard, manifests.Strict} {
		t.Run(level, func(t *testing.T) { host.For(t).holdsIn(level) })
	}
	t.Run("odd text", func(t *testing.T) { host.For(t).keepsOddText() })
	t.Run("links", func(t *testing.T) { host.For(t).followsNoLink() })
	t.Run("sockets", func(t *testing.T) { host.For(t).followsNoLinkToASocket() })
	t.Run("syntax", func(t *testing.T) { host.For(t).readsAsNginxDoes() })
}

func (h appHost) holdsIn(level string) {
	h.applyObedient(manifests.App{Name: level, Workdir: "/srv/" + level, Command: obey, Sandbox: manifests.Sandbox{Level: level}})
	const never, onlyOpen, notStrict, always = 0, 1, 2, 3
	const connect = `python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])' `
	tries := map[string]int{
		"touch here ~/there /tmp/mine /dev/shm/$USER":         always,
		"cat /var/lib/aromba-apps/homes/blog/kept":            never,
		"ls /var/lib/aromba-apps/records/blog":                never,
		"grep -qs quince[-] /proc/[0-9]*/environ":             never,
		"systemctl show 'aromba-app-blog.*' | grep -q quince": never,
		"ls /etc/aromba/apps":                                 never,
		"cat /etc/aromba/apps/blog.toml":                      never,
		"cat /dev/shm/blogs":                                  never,
		"cat /tmp/blogs":                                      never,
		"cat /srv/shop-blog/post":                             onlyOpen,
		"cat /home/ada/letter":                                onlyOpen,
		"touch /srv/shop-blog/mine":                           onlyOpen,
		"touch /run/lock/$USER":                               onlyOpen,
		"pgrep -u app-blog":                                   onlyOpen,
		"grep 'NoNewPrivs:.0' /proc/self/status":              onlyOpen,
		"unshare --user true":                                 notStrict,
		"grep 'CapBnd:.*[1-9a-f]$' /proc/self/status":         notStrict,
		// The filter answers before the kernel can find fault with the arguments.
		`python3 -c 'import ctypes; c = ctypes.CDLL(None, use_errno=True); c.ptrace(16, 999999, 0, 0); exit(ctypes.get_errno() == 1)'`: notStrict,
	}
	sockets := strings.Fields(h.Shell("find /run/aromba -type s"))
	if len(sockets) == 0 {
		h.t.Error("the Warden has no socket to try")
	}
	for _, socket := range sockets {
		tries[connect+socket] = never
	}
	rank := map[string]int{manifests.NoSandbox: onlyOpen, manifests.Standard: notStrict, manifests.Strict: always}[level]
	for script, works := range tries {
		if said := h.inside(level, "("+script+") && echo it-worked || echo it-failed"); !strings.HasSuffix(said, map[bool]string{true: "it-worked", false: "it-failed"}[works >= rank]) {
			h.t.Errorf("%s\n%s", script, said)
		}
	}
	if level == manifests.Strict {
		testbed.HasNot(h.t, h.Shell("systemctl show -p MemoryMax -p TasksMax 'aromba-app-strict.*'"), "infinity")
	}
}

func (h appHost) keepsOddText() {
	const odd = `a "b" 'c' \ \n \x41 $HOME ${PORT} $$ %h %% ; # é ` + "`d` \t\\"
	h.Run(odd+"\n"+odd+".\n", "aromba", "app", "secret", "odd", "HIDDEN")
	h.Write("/srv/odd (é) @1/.env", "FILED='"+strings.ReplaceAll(odd, "'", "")+"'\r\n")
	plain := strings.ReplaceAll(odd, "\t", "")
	h.applyObedient(manifests.App{
		Name: "odd", Workdir: "/srv/odd (é) @1", EnvFile: ".env", Env: map[string]string{"OPEN": odd},
		Command: obey + " '" + strings.ReplaceAll(plain, "'", `'\''`) + `' \; "$OPEN" .`,
		Routes:  []manifests.Route{{Path: "/files", Static: "."}},
	})
	h.serves("http://odd.test/", "200 obedient|"+plain+"|;|"+odd+"|.")
	h.serves("http://odd.test/files/", "200 front")
	want := strings.Join([]string{odd, odd + "\n" + odd + ".", strings.ReplaceAll(odd, "'", ""), "/srv/odd (é) @1"}, "|")
	if got := h.inside("odd", `printf '%s|%s|%s|%s' "$OPEN" "$HIDDEN" "$FILED" "$PWD"`); got != want {
		h.t.Errorf("it got\n%s\nnot\n%s", got, want)
	}
}

func (h appHost) followsNoLink() {
	h.Write("/srv/shop/public/post", "mine")
	h.Write("/srv/shop/data/post", "mine")
	h.applyObedient(manifests.App{
		Name: "shop", Workdir: "/srv/shop", Command: obey,
		Routes:  []manifests.Route{{Path: "/", Static: "."}, {Path: "/app"}, {Path: "/files", Static: "public"}},
		Sandbox: manifests.Sandbox{RWPaths: []string{"data"}},
		Proxy: manifests.Proxy{
			RawHTTP: `map $uri $shop_kind { default plain; ~\.(?<shop_end>css)$ $shop_end; } limit_req_zone $binary_remote_addr zone=shop_all:1m rate=999r/s;`,
			RawServer: `limit_req zone=shop_all burst=99 nodelay; add_header Kind $shop_kind; gzip_static on;
				error_page 400 404 = @again; location @again { root .; }
				if ($request_method = "TRACE") { return 405; }
				location /raw/ { alias public/; try_files $uri $uri.html =404; }
				location ~ post$ { root .; }
				location /old/ { rewrite ^/old/(.*)$ /$1 last; }
				location /named/ { proxy_pass http://web/; }`,
		},
	})
	h.serves("http://shop.test/named/", "200 obedient")
	swapped := []string{"/files/index.html", "/raw/index.html", "/public/post", "/old/public/index.html", "/app/send?/public/post", "/data/post"}
	h.Write("/srv/shop/public/index.html", "mine")
	for _, path := range swapped {
		h.serves("http://shop.test"+path, "200 mine")
	}
	h.Write("/srv/shop-blog/index.html", "quince")
	testbed.Has(h.t, h.inside("shop", "mv public public.old && mv data data.old && ln -s /srv/shop-blog public && ln -s ../shop-blog data && ln -s /srv/shop-blog/post link && echo done"), "done")
	escapes := append(swapped, "/link", "/files../../shop-blog/post", "/raw../../shop-blog/post", "/old/..%0a", "/old/%2e%2e/%2e%2e/shop-blog/post",
		"/app/send?/../shop-blog/post", "/app/send?-blog/post", "/app/send?-blog/index.html")
	for range 2 {
		for _, path := range escapes {
			if page := h.page("http://shop.test" + path); !strings.HasPrefix(page, "4") {
				h.t.Errorf("%s gives %.80q", path, page)
			}
		}
		// This is what a reboot does, with no check of ours before it.
		h.Shell("systemctl restart 'aromba-app-shop.*' nginx")
		testbed.Await(h.t, "it has started", func() bool { return h.inside("shop", "echo up") == "up" })
		testbed.Has(h.t, h.inside("shop", "cat data/post"), "No such file")
	}
}

func (h appHost) followsNoLinkToASocket() {
	h.applyObedient(manifests.App{Name: "other", Workdir: "/srv/other", Command: obey + " other", Env: map[string]string{"SOCKET": "s"},
		Proxy: manifests.Proxy{RawServer: "location / { proxy_pass http://unix:s; }"}})
	h.applyObedient(manifests.App{Name: "mine", Workdir: "/srv/my own", Command: obey + " mine", Env: map[string]string{"SOCKET": "s"},
		Proxy: manifests.Proxy{RawServer: `location / { proxy_pass "http://unix:/srv/my own/s"; } location /second { proxy_pass http://unix:second; }`}})
	h.serves("http://other.test/", "200 obedient|other")
	h.inside("mine", "ln -s /srv/other/s second")
	for range 2 {
		testbed.Await(h.t, "it answers on its socket", func() bool { return h.page("http://mine.test/") == "200 obedient|mine" })
		h.serves("http://mine.test/second", "502")
		h.Shell("systemctl restart 'aromba-app-mine.*'")
	}
	h.Shell("aromba app remove --yes mine; aromba app remove --yes other")
	testbed.HasNot(h.t, h.Shell("findmnt; ls /var/lib/aromba-apps/sockets"), "mine", "other")
	h.Shell("test -f '/srv/my own/index.html'")
}

// readsAsNginxDoes gives both parsers the same odd words. Each is served as written, and as written again by us.
func (h appHost) readsAsNginxDoes() {
	pieces, random := []string{`"`, `"`, `'`, `\`, `\`, " ", "\n", "\r", "\t", ";", "{", "}", "#", ")", "n", "t", "a", "é", "${https}"}, rand.New(rand.NewPCG(1, 1))
	var site strings.Builder
	var words, refused []string
	for len(words) < 200 {
		text := ""
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		text = "return 200 " + text + ";\n"
		if read, err := nginx.Parse(text); err != nil {
			refused = append(refused, text)
		} else if len(read) == 1 && len(read[0].Words) == 3 && !read[0].IsBlock {
			fmt.Fprintf(&site, "location = /written/%d { %s }\nlocation = /again/%[1]d { %[3]s }\n", len(words), text, nginx.Format(read))
			words = append(words, strings.ReplaceAll(read[0].Words[2], "${https}", ""))
		}
	}
	h.Write("/etc/nginx/sites-enabled/words", "server { listen 80; server_name each.test;\n"+site.String()+"}")
	h.Shell("nginx -t && systemctl restart nginx")
	for i, word := range words {
		for _, how := range []string{"written", "again"} {
			if got := h.page(fmt.Sprintf("http://each.test/%s/%d", how, i)); got != "200 "+strings.TrimSpace(word) {
				h.t.Errorf("%s, %q is %q to nginx", how, word, got)
			}
		}
	}
	for i, text := range refused[:60] {
		h.Write(fmt.Sprint("/root/refused/", i), text)
	}
	h.Shell(`for file in /root/refused/*; do echo "events {} http { server { include $file; } }" >/root/top
		if nginx -qt -c /root/top 2>/dev/null; then echo "nginx takes what we refuse:"; cat $file; exit 1; fi; done
		echo 'return 200 a;' >$file; nginx -qt -c /root/top`)
}
