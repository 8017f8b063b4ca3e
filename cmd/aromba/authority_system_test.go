//go:build system

package main

import (
	"strings"

	"aromba/internal/testbed"
)

// openAuthority starts pebble for certbot, and points domains at this host. It really checks each
// challenge. Its root is left in /srv/authority.crt.
func (h appHost) openAuthority(domains ...string) {
	h.Write("/srv/pebble.json", `{"pebble": {"listenAddress": "127.0.0.1:14000", "managementListenAddress": "127.0.0.1:15000", "httpPort": 80,
		"certificate": "/srv/pebble.crt", "privateKey": "/srv/pebble.key"}}`)
	h.Shell(`echo 127.0.0.1 ` + strings.Join(domains, " ") + ` >> /etc/hosts
openssl req -x509 -newkey ed25519 -nodes -subj /CN=pebble -addext subjectAltName=IP:127.0.0.1 -out /srv/pebble.crt -keyout /srv/pebble.key
cat /srv/pebble.crt >> /etc/ssl/certs/ca-certificates.crt
echo 'server = https://127.0.0.1:14000/dir' >> /etc/letsencrypt/cli.ini
systemd-run -E PEBBLE_VA_NOSLEEP=1 -E PEBBLE_WFE_NONCEREJECT=0 -E PEBBLE_AUTHZREUSE=0 pebble -config /srv/pebble.json`)
	testbed.Await(h.t, "pebble listens", func() bool {
		_, status := h.Try("", "curl", "-sf", "-o", "/srv/authority.crt", "https://127.0.0.1:15000/roots/0")
		return status == 0
	})
}
