//go:build system

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// mirrorServer answers with all that it knows of the request and of itself.
const mirrorServer = `import http.server, os, resource, sys
env = sorted(item for item in os.environ.items() if item[0] not in ("INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID"))
self = [os.getuid(), os.getgid(), os.getgroups(), os.getcwd(), sys.argv, env, os.umask(0), resource.getrlimit(resource.RLIMIT_NOFILE), os.access("/srv", os.W_OK)]
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(page):
        page.send_response_only(200)
        page.end_headers()
        page.wfile.write(repr([page.requestline, sorted(page.headers.items()), self]).encode() + b"\n")
    def log_message(*_): pass
http.server.HTTPServer(("127.0.0.1", int(os.environ.get("PORT", 3000))), Page).serve_forever()
`

// gateScript holds up whatever runs it, while a file of that name is there.
const gateScript = `#!/bin/sh
while [ -e "/run/gates/$1" ]; do touch /run/gates/reached; sleep 0.02; done
`

const legacyUnit = `[Unit]
After=network.target

[Service]
User=www-data
Group=mail
WorkingDirectory=/srv/shop
Environment="GREETING=hello there" DB_PASSWORD=hunter2hunter2 FLAGS="-a -b"
EnvironmentFile=/etc/shop.env
ExecStartPre=/srv/gate start
ExecStart=/usr/bin/python3 server.py $FLAGS "${GREETING}" 100%%
ExecStopPost=/srv/gate stop
Restart=on-failure

[Install]
WantedBy=multi-user.target
`

const legacySite = `server {
    listen 80;
    server_name shop.test www.shop.test;
    access_log /var/log/nginx/shop.log;
    error_log /var/log/nginx/shop-errors.log;
    add_header X-Shop open;
    location /assets/ { alias /srv/shop/public/; }
    location / {
        include proxy_params;
        proxy_pass http://127.0.0.1:3000;
    }
}
`

// openLegacyShop sets a shop up as its owner would have, with "certbot --nginx" and an authority that really visits.
func (h appHost) openLegacyShop() {
	h.Write("/srv/shop/server.py", mirrorServer)
	h.Write("/srv/shop/public/.dot", "dot\n")
	h.Write("/srv/gate", gateScript)
	h.Write("/etc/shop.env", "MODE=production # not a comment\nexport IGNORED=1\nSTRIPE_KEY=\"quo\\\"ted $5 s3cr3t-s3cr3t\"\n")
	h.Write("/etc/systemd/system/store.service", legacyUnit)
	h.Write("/etc/systemd/system/store.service.d/limits.conf", "[Service]\nLimitNOFILE=777\nUMask=0027\n")
	h.Write("/etc/nginx/sites-available/shop.test", legacySite)
	h.Write("/etc/systemd/system/nginx.service.d/gate.conf", "[Service]\nExecReload=\nExecReload=/srv/gate reload\nExecReload=/usr/sbin/nginx -s reload\n")
	h.Write("/etc/tmpfiles.d/gates.conf", "d /run/gates 0777\n")
	h.Write("/srv/pebble.json", `{"pebble": {"listenAddress": "127.0.0.1:14000", "certificate": "/srv/ca.crt", "privateKey": "/srv/ca.key", "httpPort": 80, "tlsPort": 443}}`)
	h.Write("/etc/letsencrypt/cli.ini", "server = https://127.0.0.1:14000/dir\nagree-tos = true\nregister-unsafely-without-email = true\n")
	// It sorts after the shop, and must not become the default server of port 443.
	h.Write("/etc/nginx/sites-enabled/under", "server { listen 443 ssl; server_name under.test; ssl_certificate /srv/ca.crt; ssl_certificate_key /srv/ca.key; return 200 under; }\n")
	h.Shell(`chmod 755 /srv/gate; mkdir -m 777 /run/gates; ln -s /etc/hostname /srv/shop/public/link
ln -s /etc/nginx/sites-available/shop.test /etc/nginx/sites-enabled/
echo 127.0.0.1 shop.test www.shop.test new.test docs.test >> /etc/hosts
openssl req -x509 -newkey ed25519 -nodes -subj /CN=pebble -addext subjectAltName=IP:127.0.0.1 -out /srv/ca.crt -keyout /srv/ca.key
cat /srv/ca.crt >> /etc/ssl/certs/ca-certificates.crt
systemctl daemon-reload; systemctl enable --now store; systemctl reload nginx
systemd-run -E PEBBLE_VA_NOSLEEP=1 -E PEBBLE_WFE_NONCEREJECT=0 -E PEBBLE_AUTHZREUSE=0 pebble -config /srv/pebble.json`)
	testbed.Await(h.t, "pebble listens", func() bool { return strings.Contains(h.Shell("ss -tlnH"), ":14000") })
	// After a reload, nginx's old workers still answer for a moment.
	h.Shell("certbot -n --nginx -d shop.test -d www.shop.test; systemctl restart nginx")
	testbed.Await(h.t, "certbot's redirect is served", func() bool { return strings.Contains(h.Shell("curl -si http://shop.test"), " 301 ") })
}

// behaviour is how the shop answers, once it does.
func (h appHost) behaviour() string {
	testbed.Await(h.t, "the shop answers", func() bool {
		page, _ := h.Try("", "curl", "-sk", "https://shop.test")
		return strings.Contains(page, "GET /")
	})
	return h.Shell(`for page in http://shop.test/a?b http://www.shop.test/.well-known/acme-challenge/x http://127.0.0.1/x https://127.0.0.1/ 'https://shop.test//a/%2e%2f?b' \
	https://www.shop.test/.env https://shop.test/assets https://shop.test/assets/.dot https://shop.test/assets/link https://shop.test/assets/absent; do
	echo "== $page"; curl -ski --path-as-is -H 'X-Forwarded-For: 192.0.2.1' "$page" | grep -v '^Date:\|^Last-Modified:\|^ETag:'; done`)
}

func (h appHost) behavesAs(before, when string) {
	h.t.Helper()
	if diff := cmp.Diff(before, h.behaviour()); diff != "" {
		h.t.Fatalf("%s, the shop behaves otherwise:\n%s", when, diff)
	}
}

const (
	originalFiles = "stat -c '%N %a' /etc/nginx/sites-enabled/*; ls -A /etc/nginx/sites-enabled /etc/aromba/apps /etc/systemd/system /etc/systemd/system/*.wants; cat /etc/nginx/sites-enabled/*"
	servedSerial  = "openssl s_client -connect shop.test:443 -servername shop.test < /dev/null 2> /dev/null | openssl x509 -noout -serial"
)

func TestSystemAdoption(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	host.openLegacyShop()
	before, files := host.behaviour(), host.Shell(originalFiles)
	testbed.Has(t, before, "hunter2hunter2", "777", "production # not a comment", "\ndot\n")
	isAsItWas := func(host appHost, when string) {
		host.t.Helper()
		host.behavesAs(before, when)
		if diff := cmp.Diff(files, host.Shell(originalFiles)); diff != "" {
			host.t.Fatalf("%s, the files differ:\n%s", when, diff)
		}
	}

	// The site is found by the name, and the unit by the site's port.
	said, status := host.Try("", "aromba", "app", "adopt", "shop")
	testbed.Has(t, said, "user = 'www-data'", "port = 3000", "level = 'none'", "store.service is stopped", `"shop www-data" is added`, "DB_PASSWORD, MODE, STRIPE_KEY", "nothing was adopted")
	if host.Shell("test ! -e /etc/aromba/warden/legacy.allow"); status != 1 {
		t.Errorf("without a yes it ended with %d", status)
	}
	t.Run("the Warden checks both lists", func(t *testing.T) {
		host, wish := host.For(t), wire.AdoptionWish{Name: "shop"}
		warden := wire.NewClient(host.Path(layout.Installed.WardenForRoot()))
		plan, err := wire.PlanAdoption.Send(t.Context(), warden, wish)
		testbed.Must(t, err)
		refuses := func(reason string) {
			t.Helper()
			err := wire.AdoptApp.Stream(t.Context(), warden, wish, func(step wire.AppStep, _ []byte) bool { return !step.Done })
			testbed.Has(t, fmt.Sprint(err), reason)
		}
		refuses("has changed since you saw the plan")
		wish.Digest = plan.Digest
		refuses("does not list store.service")
		host.Write(layout.Installed.LegacyAllow(), "store.service")
		refuses(`add the line "shop www-data"`)
		isAsItWas(host, "once refused")
	})

	said += host.Shell("aromba app adopt shop --yes")
	host.behavesAs(before, "once adopted")
	testbed.Has(t, host.Shell("systemctl is-enabled store || systemctl is-active store || aromba app list"), "disabled\ninactive\n", "https://shop.test")
	said += host.Shell("cat /etc/aromba/apps/shop.toml /etc/systemd/system/aromba-app-*; systemctl show 'aromba-app-*'; aromba app plan shop; aromba app history shop; aromba log")
	testbed.Has(t, said, "Nothing would change.")
	testbed.HasNot(t, said, "hunter2", "s3cr3t", "production")
	testbed.Has(t, host.Shell("curl -sk https://shop.test/logged > /dev/null; aromba app logs shop; tail -n 1 /var/log/nginx/shop.log"), "nginx", "GET /logged")

	serial := host.Shell(servedSerial)
	host.Shell("certbot -n renew --force-renewal --no-random-sleep-on-renew")
	testbed.Await(t, "the renewed certificate is served", func() bool { return host.Shell(servedSerial) != serial })
	testbed.Has(t, host.Shell("aromba app plan shop"), "Nothing would change.")

	t.Run("later versions", func(t *testing.T) {
		host := host.For(t)
		host.Shell(`cp -r /srv/shop /srv/source; cd /srv/source; echo deployed > public/.dot; git init -q; git add .; git -c user.name=a -c user.email=a@a.test commit -qm first
sed -i "1a source = '/srv/source'" /etc/aromba/apps/shop.toml`)
		host.Shell(`sed -i "/^port = /d; s/^domains = \[/&'new.test', /; s/^to = 'web'/websocket = true/" /etc/aromba/apps/shop.toml; aromba app apply --no-cert shop; aromba app cert shop`)
		testbed.Has(t, host.Shell("curl -sk https://shop.test https://new.test/new https://shop.test/assets/.dot https://shop.test/assets/link -H 'Upgrade: yes'"),
			"/releases/shop/", "deployed", "403 Forbidden", "'PORT', '10000'", "GET /new", "'Upgrade', 'yes'", "'-a', '-b', 'hello there'")
		testbed.Has(t, host.Shell("cat /etc/nginx/sites-enabled/shop.test"), "live/aromba-shop/", "options-ssl-nginx.conf", "shop-errors.log")
		host.Shell("aromba app rollback shop")
		host.behavesAs(before, "after a rollback")
	})

	host.Try("", "systemctl", "reboot")
	host.AwaitBoot()
	host.behavesAs(before, "after a reboot")
	testbed.Has(t, host.Shell("systemctl is-active store || systemctl start aromba-warden"), "inactive")
	host.Shell("aromba app adopt --undo shop --yes")
	isAsItWas(host, "once swapped back")

	t.Run("the Warden is killed midway", func(t *testing.T) {
		host := host.For(t)
		killAt := func(step, command string) {
			host.Shell("rm -f /run/gates/*; touch /run/gates/" + step + "; systemd-run aromba app adopt shop --yes " + command)
			testbed.Await(t, "the swap has reached "+step, func() bool { return strings.Contains(host.Shell("ls /run/gates"), "reached") })
			host.Shell("systemctl kill --signal KILL aromba-warden; rm /run/gates/" + step)
			testbed.Await(t, "the Warden has settled", func() bool {
				return !strings.Contains(host.Shell("cat /var/lib/aromba-apps/records/shop/record.json"), `"unsettled"`)
			})
		}
		steps := []string{"stop", "start", "reload"}
		for _, step := range steps {
			killAt(step, "")
			isAsItWas(host, "killed at the adoption's "+step)
		}
		host.Shell("aromba app adopt shop --yes")
		for _, step := range steps {
			killAt(step, "--undo")
			host.behavesAs(before, "killed at the way back's "+step)
			testbed.Has(t, host.Shell("systemctl is-enabled store || systemctl is-active store || head -n 1 /etc/nginx/sites-enabled/shop.test"), "disabled\ninactive\n# Aromba")
		}
	})

	t.Run("removing keeps the originals", func(t *testing.T) {
		host := host.For(t)
		testbed.Has(t, host.Shell("aromba app remove shop --yes"), "systemctl enable --now store.service", "/etc/nginx/sites-available/shop.test")
		if said, status := host.Try("", "aromba", "app", "rollback", "shop"); status == 0 {
			t.Errorf("a version came back without what it had kept: %s", said)
		}
		host.Shell("ln -s /etc/nginx/sites-available/shop.test /etc/nginx/sites-enabled/; systemctl enable --now store; systemctl restart nginx")
		isAsItWas(host, "once removed and put back")
	})
}

func TestSystemAdoptionOfASiteAlone(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	const file = "/etc/nginx/conf.d/docs.conf"
	host.Write("/var/www/docs/index.html", "docs")
	host.Write(file, "# Mine.\nserver { listen 8080; server_name docs.test; root /var/www/docs; location / { try_files $uri $uri/ =404; } }\n")
	host.Shell("chmod 640 " + file)
	files := host.Shell("stat -c %a " + file + "; cat " + file)

	testbed.Has(t, host.Shell("aromba app adopt docs --dry-run; ls -A /etc/aromba/apps | wc -l"), "static = '.'", "\n0\n")
	testbed.Has(t, host.Shell("aromba app adopt manual --site docs.conf --yes; stat -c %a "+file+"; head -n 1 "+file), "640\n# Aromba")
	host.serves("http://docs.test:8080", "200 docs")
	said, _ := host.Try("", "aromba", "app", "adopt", "again", "--site", file, "--yes")
	testbed.Has(t, said, "is an app's already")

	host.Write("/root/chore.sh", "#!/bin/sh\n# name: edit\n# summary: Edits\n# safety: red\n# touches: /etc/nginx/conf.d\necho >> "+file+"\n")
	said, _ = host.Try("", "sh", "-c", "chmod 644 "+file+"; aromba chore add /root/chore.sh; aromba chore run edit --dry-run")
	testbed.Has(t, said, "stopped for trying to change "+file)

	host.Shell("aromba backup --plain /root/backup; aromba app adopt manual --undo --yes")
	if now := host.Shell("stat -c %a " + file + "; cat " + file); now != files {
		t.Errorf("the site came back as:\n%s", now)
	}
	host.serves("http://docs.test:8080", "200 docs")

	said = host.Shell("aromba app adopt docs --yes; aromba app remove docs --yes; test ! -e " + file + "; cat /var/lib/aromba-apps/records/docs/original-*")
	testbed.Has(t, said, "Its original site stays as /var/lib/aromba-apps/records/docs/original-1-docs.conf", "# Mine.")

	// What was kept, here the port, is in no backup.
	host.Shell("rm -r /var/lib/aromba-apps/records/manual; aromba restore --yes /root/backup")
	host.refuses("aromba app apply --no-cert manual", "adopted on another server")
	host.Shell("sed -i 1d /etc/aromba/apps/manual.toml; aromba app apply --no-cert manual")
	host.serves("http://docs.test", "200 docs")
}
