//go:build system

package main

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"aromba/internal/testbed"
)

// A provider tells an address, and answers three protocols of dynamic DNS.
type provider struct {
	sync.Mutex
	address, asked string
}

const oddPassword = `p'a"s#s,password=\$HOME%i\`

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.Lock()
	defer p.Unlock()
	body, _ := io.ReadAll(r.Body)
	p.asked += fmt.Sprintln(r.Method, r.URL, string(body))
	switch login, password, _ := r.BasicAuth(); {
	case r.URL.Path == "/ip":
		fmt.Fprint(w, p.address)
	case r.URL.Path == "/nic/update" && login == "ann" && password == oddPassword:
		fmt.Fprint(w, "good "+r.FormValue("myip"))
	case r.FormValue("token") == "duck-token":
		fmt.Fprint(w, "OK")
	case r.Header.Get("Authorization") != "Bearer cloud-token":
		// ddclient takes this for no failure.
		w.WriteHeader(http.StatusForbidden)
	default:
		fmt.Fprint(w, `{"result": [{"id": "z", "name": "example.test"}, {"id": "r", "name": "www.example.test"}]}`)
	}
}

// since moves the server to an address, and returns what was asked since the last time.
func (p *provider) since(address string) (asked string) {
	p.Lock()
	defer p.Unlock()
	asked, p.asked, p.address = p.asked, "", address
	return asked
}

func TestSystemDynamicDNS(t *testing.T) {
	t.Parallel()
	host, dns := bootAppHost(t), &provider{address: "192.0.2.1"}
	server := &httptest.Server{Listener: host.Listen("127.0.0.1:8443"), Config: &http.Server{Handler: dns, ErrorLog: log.New(io.Discard, "", 0)}, TLS: &tls.Config{}}
	server.StartTLS()
	defer server.Close()
	theirs := host.Shell("cat /etc/ddclient.conf")
	const set = "aromba app dns --server 127.0.0.1:8443 --ip-from https://127.0.0.1:8443/ip "
	const left = "ls /var/lib/aromba-apps/dns /etc/systemd/system /etc/systemd/system/timers.target.wants; systemctl --failed"

	host.refuses("echo duck-token |"+set+"home.duckdns.org", "nothing was changed", "certificate verify failed")
	testbed.HasNot(t, dns.since("192.0.2.1")+host.Shell(left), "duck", "aromba-dns")
	host.Write("/usr/local/share/ca-certificates/provider.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	host.Shell("update-ca-certificates")

	testbed.Has(t, host.Shell("echo duck-token |"+set+"home.duckdns.org; echo cloud-token |"+set+"www.example.test --provider cloudflare"),
		"home.duckdns.org points to 192.0.2.1", "www.example.test points to 192.0.2.1")
	host.Run(oddPassword+"\n", strings.Fields(set+"shop.test --provider dyndns2 --login ann")...)
	host.refuses("echo wrong-token |"+set+"shop.test --provider dyndns2 --login ann", "check the token")
	testbed.Has(t, dns.since("192.0.2.2"), "domains=home&", `/zones/z/dns_records/r {"content":"192.0.2.1"}`, "hostname=shop.test&myip=192.0.2.1")

	// The token from before the wrong one still holds.
	testbed.Has(t, host.Shell("systemctl start aromba-dns@shop.test; aromba app dns"), "shop.test points to 192.0.2.2")
	testbed.Has(t, host.Shell("systemctl list-timers; stat -c %a /var/lib/aromba-apps/dns /var/lib/aromba-apps/dns/shop*"), "aromba-dns@shop.test.timer", "700\n600")
	testbed.HasNot(t, host.Shell("journalctl; systemctl show 'aromba-dns@*'; cat /var/cache/aromba-dns/*/*"), "duck-token", "cloud-token", "wrong-token", oddPassword)

	host.Shell("aromba app dns --off shop.test; systemctl stop aromba-warden; aromba app dns --off home.duckdns.org; aromba app dns --off www.example.test")
	journal := host.Shell("cat /var/lib/aromba/journal/*")
	testbed.Has(t, journal, `"dns.on.begin","subject":"shop.test at 127.0.0.1:8443"`, `"dns.on","subject":"shop.test at 127.0.0.1:8443","result":"ok"`,
		`"failed","reason":"the provider did not set the address of shop.test`, `"dns.off","subject":"shop.test"`, `"dns.off","subject":"www.example.test"`)
	testbed.HasNot(t, journal, "-token")
	if testbed.HasNot(t, host.Shell(left), ".conf", "aromba-dns"); host.Shell("cat /etc/ddclient.conf") != theirs {
		t.Error("the machine's own ddclient.conf was changed")
	}
}
