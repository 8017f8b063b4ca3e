//go:build system

package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"aromba/internal/testbed"
)

const echoServer = `import asyncio, os, websockets
async def echo(socket):
    async for message in socket: await socket.send("echo " + message)
async def main():
    async with websockets.serve(echo, "127.0.0.1", int(os.environ["PORT"])): await asyncio.Future()
asyncio.run(main())
`

func TestSystemEachKindOfAppIsServed(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	host.openOtherSite()
	for name, text := range map[string]string{"index.html": "home", "guide/index.html": "guide", ".git/config": "private", "app.toml": "private", "live.env": "private"} {
		host.Write("/srv/pages/"+name, text)
	}
	host.mustApply("pages", "workdir = '/srv/pages'\ndomains = ['pages.test']")
	host.Write("/srv/echo/server.py", echoServer)
	host.mustApply("echo", "workdir = '/srv/echo'\ndomains = ['echo.test']\ncommand = 'python3 server.py'\n[[routes]]\npath = '/'\nwebsocket = true\n[sandbox]\nlevel = 'strict'")
	host.writeTelling("/srv/shop", "shop")
	host.Write("/srv/shop/public/index.html", "front")
	host.mustApply("shop", `workdir = "/srv/shop"
domains = ["shop.test"]
[processes.api]
command = "python3 server.py"
health = "/healthz"
[processes.queue]
command = "echo working >> $HOME/queue; exec sleep infinity"
[[routes]]
path = "/api"
to = "api"
max_body = "2KiB"
[[routes]]
path = "/"
static = "public"
spa_fallback = true`)
	host.writeTelling("/srv/blog", "blog")
	const blog = "workdir = '/srv/blog'\ncommand = 'python3 server.py'\nhealth = '/healthz'"
	host.mustApply("blog", blog)
	testbed.Has(t, host.mustApply("all", `domains = ["all.test"]
routes = [{path = "/blog", to = "blog"}, {path = "/shop", to = "shop"}, {path = "/", to = "pages"}]`), "share one origin")

	servesAll := func() {
		t.Helper()
		for address, page := range map[string]string{
			"other.test": "200 other", "pages.test": "200 home", "pages.test/guide": "200 guide",
			"pages.test/.git/config": "404", "pages.test/app.toml": "404", "pages.test/live.env": "404",
			"shop.test/api": "200 shop /api -", "shop.test/api/cart?a=1": "200 shop /api/cart?a=1 -", "shop.test/apiary": "200 front",
			"all.test": "200 home", "all.test/blog": "200 blog / /blog", "all.test/blog/post?a=1": "200 blog /post?a=1 /blog",
			"all.test/shop/api/cart": "200 shop /api/cart /shop", "all.test/shop/deep/link": "200 front",
		} {
			host.serves("http://"+address, page)
		}
		socket, _, err := websocket.Dial(t.Context(), "ws://echo.test/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{DialContext: host.Dial}}})
		testbed.Must(t, err)
		defer socket.CloseNow()
		testbed.Must(t, socket.Write(t.Context(), websocket.MessageText, []byte("hello")))
		_, answer, err := socket.Read(t.Context())
		testbed.Must(t, err)
		testbed.Has(t, string(answer), "echo hello")
	}
	servesAll()
	testbed.Has(t, host.Shell("head -c 3000 /dev/zero | curl -s --data-binary @- -H 'Host: shop.test' 127.0.0.1/api"), "413")

	t.Run("the same manifest changes nothing", func(t *testing.T) {
		host := host.For(t)
		const processes = "pgrep -u app-blog; pgrep nginx"
		before := host.Shell(processes)
		testbed.Has(t, host.Shell("aromba app plan blog"), "Nothing would change")
		if host.mustApply("blog", blog); host.Shell(processes) != before {
			t.Error("something was restarted")
		}
	})
	t.Run("a router follows its apps", func(t *testing.T) {
		host := host.For(t)
		host.Shell("aromba app restart blog")
		host.serves("http://all.test/blog/", "200 blog")
		said, _ := host.Try("", "aromba", "app", "remove", "--yes", "blog")
		testbed.Has(t, said, "the router all leads to blog")
		host.Shell("aromba app stop blog")
		host.serves("http://all.test/blog/", "503")
		host.Shell("aromba app start blog")
	})
	t.Run("a secret reaches the app and nothing else", func(t *testing.T) {
		host := host.For(t)
		const secret = `plum "$HOME" \n 100% pear`
		said := host.Run(secret+"\n", "aromba", "app", "secret", "blog", "PASSPHRASE")
		host.serves("http://all.test/blog/", "200 blog / /blog "+secret)
		host.Write("/srv/blog/word", "crashes")
		failure, _ := host.Try("", "aromba", "app", "restart", "blog")
		testbed.Has(t, failure, "cannot find the database", "starting crashes with [redacted]", "still being served")
		host.Write("/srv/blog/word", "blog")
		host.Write("/root/blog.toml", "name = 'blog'\n"+blog+"\n[env]\nMOOD = 'calm'\n")
		said += failure + host.Shell(`aromba app plan /root/blog.toml; for command in logs history status secret; do aromba app $command blog; done
systemctl cat 'aromba-app-blog.*'; systemctl show 'aromba-app-blog.*'; cat /var/lib/aromba/journal/* /etc/aromba/apps/*`)
		said += host.Chat("/logs " + strings.TrimSpace(host.Shell("basename /etc/systemd/system/aromba-app-blog.*")))
		testbed.Has(t, said, `+Environment="MOOD=calm"`, "PASSPHRASE", "app.secret")
		testbed.HasNot(t, said, "plum", "pear")
		testbed.Has(t, host.Shell("stat -c '%U %a' /var/lib/aromba-apps/records/blog/* | sort -u | xargs echo only"), "only root 600\n")
	})
	t.Run("logs", func(t *testing.T) {
		testbed.Has(t, host.For(t).Shell("aromba app logs shop"), "starting shop", "GET /api/cart?a=1")
	})

	// Apps need nothing of ours to come back.
	host.Shell("systemctl disable aromba-warden")
	host.Try("", "systemctl", "reboot")
	host.AwaitBoot()
	testbed.Await(t, "every app is up", func() bool {
		return !strings.Contains(host.page("http://all.test/blog/")+host.page("http://shop.test/api")+host.page("http://echo.test"), "502") && host.page("http://other.test") == "200 other"
	})
	servesAll()
	testbed.Has(t, host.Shell("cat /var/lib/aromba-apps/homes/shop/queue; systemctl start aromba-warden"), "working\nworking\n")

	host.Shell("for app in all blog shop; do aromba app remove --yes $app; done; test -f /srv/shop/server.py -a -f /var/lib/aromba-apps/homes/shop/queue")
	testbed.HasNot(t, host.Shell("ls -A /etc/nginx/sites-enabled /etc/systemd/system /etc/systemd/system/*.wants /etc/aromba/apps; ps -eo user:20"), "shop", "blog", "aromba-all")
	host.serves("http://pages.test", "200 home")
}

func TestSystemCertificateIsIssuedRenewedAndServed(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	host.openAuthority("shop.test")
	host.Shell("echo 192.0.2.7 away.test >> /etc/hosts")
	host.writeTelling("/srv/shop", "shop")
	host.Write("/srv/shop/app.toml", "name = 'shop'\nworkdir = '/srv/shop'\ndomains = ['shop.test', 'nowhere.test']\ncommand = 'python3 server.py'\n")
	testbed.Has(t, host.Shell("aromba app apply /srv/shop"), "https://shop.test", "nowhere.test has no address in DNS")
	testbed.Has(t, host.Shell("curl -sSL --cacert /srv/authority.crt http://shop.test/cart -w ' %{url_effective}'"), "shop /cart - - https://shop.test/cart")
	host.serves("http://nowhere.test", "200 shop")

	serial := func() string {
		return host.Shell("openssl s_client -connect 127.0.0.1:443 -servername shop.test </dev/null 2>/dev/null | openssl x509 -noout -serial")
	}
	first := serial()
	host.Shell("aromba app restart shop; certbot renew --force-renewal --no-random-sleep-on-renew")
	testbed.Await(t, "the renewed certificate is served", func() bool {
		return serial() != first && serial() == host.Shell("openssl x509 -noout -serial -in /etc/letsencrypt/live/aromba-shop/cert.pem")
	})

	// With a public address of its own, this server is behind no router.
	host.Shell("ip address add 198.51.100.9/32 dev lo")
	host.Write("/srv/away/index.html", "away")
	host.mustApply("away", "workdir = '/srv/away'\ndomains = ['away.test']")
	said, _ := host.Try("", "aromba", "app", "cert", "away")
	testbed.Has(t, said, "away.test points to 192.0.2.7, which is not this server", "198.51.100.9")

	host.Shell("aromba app remove --yes shop; test ! -e /etc/letsencrypt/renewal/aromba-shop.conf; nginx -t")
}
