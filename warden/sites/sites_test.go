package sites

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/warden/files"
	"aromba/warden/policy"
)

const enabled = "http { include enabled/*; }"

var unfenced = files.View{Policy: policy.New(nil), Grant: files.Anywhere}

func (s Served) String() string {
	var parts []string
	for _, origin := range s.Origins() {
		parts = append(parts, fmt.Sprint(origin, " ", s.Listeners[origin]))
	}
	if parts = append(parts, s.AccessLogs...); s.Partial {
		parts = append(parts, "partial")
	}
	return strings.Join(parts, ", ")
}

func servedBy(t testing.TB, site string) Served {
	folder := t.TempDir()
	testbed.Write(t, folder, "enabled/site", site)
	return new(Cache).Served(testbed.Write(t, folder, "nginx.conf", enabled), unfenced)
}

func same(t *testing.T, what string, got Served, want string) {
	t.Helper()
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestRealSites(t *testing.T) {
	for name, want := range map[string]string{
		"h5bp-example.com":       "https://example.com 127.0.0.1:443, https://www.example.com 127.0.0.1:443",
		"certbot-ipv6ssl.com":    "https://ipv6ssl.com 127.0.0.1:443, https://ipv6ssl.com:5001 127.0.0.1:5001",
		"certbot-example.com":    "http://example.com 127.0.0.1:80, http://example.com:9000 203.0.113.1:9000",
		"certbot-no-listens.com": "http://no-listens.com 127.0.0.1:80",
		"certbot-edge-cases":     "http://with.complicated.headers 127.0.0.1:80, http://with.if 127.0.0.1:80",
		"certbot-migration.com":  "http://migration.com 127.0.0.1:80, http://summer.com 127.0.0.1:80, https://geese.com 127.0.0.1:443, https://migration.com 127.0.0.1:443",
		"certbot-default":        "",
		"h5bp-default":           "",
		"ubuntu-default":         "",
		"certbot-broken":         "partial",
	} {
		text := corpus.Read(t, "nginx/"+name+".conf")
		same(t, name, servedBy(t, text), want)
		same(t, name+" from Windows", servedBy(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), want)
	}
	all, _ := filepath.Glob(corpus.Path(t, "nginx/*.conf"))
	for _, name := range all {
		if broken := strings.Contains(name, "broken"); servedBy(t, corpus.Read(t, "nginx/"+filepath.Base(name))).Partial != broken {
			t.Errorf("%s: partial is not %v", name, broken)
		}
	}
}

func TestWhatIsASite(t *testing.T) {
	for site, want := range map[string]string{
		`server { server_name *.a.test a.* ~^a\.test$ $host.test _ "" localhost a.test/b u@a.test a.test:81; }`: "",
		`server { server_name A.Test.; listen [::]:8080; }`:                                                     "http://a.test:8080 [::1]:8080",
		`server { server_name a.test; listen unix:/run/a; listen 443 quic; listen 81 proxy_protocol; }`:         "",
		`server { listen 443 ssl; } server { listen *:443; server_name a.test; }`:                               "https://a.test 127.0.0.1:443",
		`server { listen 127.0.0.1; } server { server_name a.test; }`:                                           "http://a.test 127.0.0.2:80",
		"# server { server_name a.test; }\nserver { return 200 '} server { server_name b.test;'; }":             "",
		`server { set $a ${b}c; content_by_lua_block { t = {1} } server_name a.test; }`:                         "http://a.test 127.0.0.1:80",
		`upstream a { server a.test:80; } map $a $b { server_name a.test; }`:                                    "",
		`access_log /var/log/a main; access_log off; access_log /dev/stdout; access_log /var/log/$host;`:        "/var/log/a",
		`} stream { server { server_name a.test; }`:                                                             "partial",
		`include enabled/*; include enabled/*;`:                                                                 "partial",
		strings.Repeat(" ", maxBytes) + `server { server_name a.test; }`:                                        "partial",
	} {
		same(t, site[:min(len(site), 100)], servedBy(t, site), want)
	}
	var many strings.Builder
	for i := range maxSites + 1 {
		fmt.Fprintf(&many, "server { server_name a%d.test; }", i)
	}
	if served := servedBy(t, many.String()); len(served.Listeners) != maxSites || !served.Partial {
		t.Errorf("%d sites, and partial is %v", len(served.Listeners), served.Partial)
	}
}

func TestChangesAreSeen(t *testing.T) {
	var cache Cache
	folder := t.TempDir()
	top, link := filepath.Join(folder, "nginx.conf"), filepath.Join(folder, "enabled/a")
	same(t, "no nginx", cache.Served(top, unfenced), "")

	testbed.Write(t, folder, "nginx.conf", enabled)
	testbed.Write(t, folder, "enabled/.swap", "server { server_name hidden.test; }")
	testbed.Write(t, folder, "port", "listen 81;")
	site := testbed.Write(t, folder, "available/a", "server { server_name a.test; include port; }")
	same(t, "nothing enabled", cache.Served(top, unfenced), "")
	testbed.Must(t, os.Symlink(site, link))
	same(t, "enabled", cache.Served(top, unfenced), "http://a.test:81 127.0.0.1:81")
	cache.served = Served{AccessLogs: []string{"as cached"}}
	same(t, "unchanged", cache.Served(top, unfenced), "as cached")
	testbed.Write(t, folder, "port", "listen 8080;")
	same(t, "edited", cache.Served(top, unfenced), "http://a.test:8080 127.0.0.1:8080")
	same(t, "fenced", cache.Served(top, files.View{Policy: policy.New([]string{filepath.Dir(site)}), Grant: files.Anywhere}), "partial")
	testbed.Must(t, os.Remove(link), unix.Mkfifo(link, 0o644))
	same(t, "a pipe", cache.Served(top, unfenced), "partial")
}

func TestAnAppMayBeNamedLikeASecret(t *testing.T) {
	folder := t.TempDir()
	testbed.Write(t, folder, "enabled/"+AppPrefix+"tokens.conf", "server { server_name a.test; }")
	same(t, "tokens", new(Cache).Served(testbed.Write(t, folder, "nginx.conf", enabled), unfenced), "http://a.test 127.0.0.1:80")
}

func FuzzConfiguration(f *testing.F) {
	f.Add(`server { listen [::]:443 ssl; server_name "a.test" .b.test; set $a ${b}\;; } # c`)
	f.Fuzz(func(t *testing.T, text string) {
		var r reading
		r.file(text, place{blocks: "/http", depth: maxNesting}) // too deep to include anything
		for origin, listener := range r.served().Listeners {
			if _, host, _ := strings.Cut(origin, "://"); host == "" || strings.ContainsAny(host, "/@*$ \n") || listener.Port() == 0 {
				t.Errorf("%q at %s", origin, listener)
			}
		}
	})
}
