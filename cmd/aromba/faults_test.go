//go:build system

package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
)

// A webHost is a booted root with nginx, sshd, fail2ban and Docker's daemon. A fault that
// no chore mends returns the function that does.
type webHost struct {
	*testbed.Booted
	t testing.TB
}

const (
	shopDomain = "shop.example.com"
	shopSite   = `server {
	listen 443 ssl;
	server_name shop.example.com;
	ssl_certificate /etc/nginx/shop.crt;
	ssl_certificate_key /etc/nginx/shop.key;
	location = /broken { return 500; }
	location / { return 200 "open\n"; }
}`
	blogSite = `server {
	listen 80;
	server_name blog.example.com;
	location / { if (-f /run/blog-down) { return 502; } return 200 "news\n"; }
}`
)

// bootWebHost leaves Aromba to be started.
func bootWebHost(t testing.TB, bed *testbed.Bed, more ...string) webHost {
	t.Helper()
	host := webHost{testbed.Boot(t, bed.Release, append(testbed.WebPackages, more...)...), t}
	host.Write("/etc/nginx/sites-enabled/shop", shopSite)
	host.serveCertificate(shopDomain, 60)
	host.Write("/etc/fail2ban/jail.d/test.local", "[sshd]\nbanaction = dummy\nignoreself = false\n")
	// In an image that has just been made, its own packages would be among the latest changes.
	host.Shell(`: > /var/log/dpkg.log
touch /var/log/auth.log
systemctl restart fail2ban
ssh-keygen -q -N '' -t ed25519 -f /root/key
install -D /root/key.pub /root/.ssh/authorized_keys`)
	return host
}

func (h webHost) later(script string) func() { return func() { h.Shell(script) } }

// serveCertificate gives the shop a self-signed one that lasts 90 days.
func (h webHost) serveCertificate(name string, daysLeft int) (mend func()) {
	public, private, keyError := ed25519.GenerateKey(nil)
	expires := time.Now().AddDate(0, 0, daysLeft).Add(time.Hour)
	template := &x509.Certificate{DNSNames: []string{name}, NotBefore: expires.AddDate(0, 0, -90), NotAfter: expires}
	certificate, certificateError := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	testbed.Must(h.t, keyError, certificateError, err)
	h.Write("/etc/nginx/shop.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	h.Write("/etc/nginx/shop.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	h.Shell("systemctl reload nginx")
	return func() { h.serveCertificate(shopDomain, 60) }
}

// openBlog adds a second site, and returns the fault that breaks it.
func (h webHost) openBlog() (breakIt func() (mend func())) {
	h.Write("/etc/nginx/sites-enabled/blog", blogSite)
	h.Shell("systemctl reload nginx")
	return func() func() {
		h.Shell("touch /run/blog-down")
		return h.later("rm /run/blog-down")
	}
}

// visit asks the shop for a page, so many times. Like a browser, it asks again if a reload has closed its connection.
func (h webHost) visit(path string, times int) {
	h.Run(fmt.Sprintf(`import http.client, ssl
shop = http.client.HTTPSConnection("127.0.0.1", context=ssl._create_unverified_context())
for _ in range(%d):
    for tries in range(3, 0, -1):
        try:
            shop.request("GET", %q)
            shop.getresponse().read()
            break
        except OSError:
            shop.close()
            if tries == 1:
                raise`, times, path), "python3")
}

// failService leaves a service failed, but so that a restart would mend it.
func (h webHost) failService(name string) {
	h.Unit(name+".service", "[Service]\nExecStart=sh -c 'mkdir /run/%N-tried 2>/dev/null || exec sleep infinity; echo cannot reach the database; sleep 0.2; exit 3'\n")
	h.Shell("systemctl start " + name)
}

func (h webHost) loopService(name string) (mend func()) {
	h.Unit(name+".service", "[Unit]\nStartLimitIntervalSec=0\n[Service]\nRestart=always\nRestartSec=0.3\nExecStart=sh -c 'test -e /run/%N-mended && exec sleep infinity'\n")
	h.Shell("systemctl start " + name)
	return h.later("touch /run/" + name + "-mended")
}

// startTimer makes a job that runs every few seconds, and returns the fault that stops it.
func (h webHost) startTimer(name string) (stop func() (mend func())) {
	h.Unit(name+".service", "[Service]\nType=oneshot\nExecStart=true\n")
	h.Unit(name+".timer", "[Timer]\nOnCalendar=*:*:0/3\nAccuracySec=10ms\n[Install]\nWantedBy=timers.target\n")
	h.Shell("systemctl enable --now " + name + ".timer")
	return func() func() {
		h.Shell("systemctl stop " + name + ".timer")
		return h.later("systemctl start " + name + ".timer")
	}
}

func (h webHost) openPort(port int) {
	h.Shell(fmt.Sprintf("systemd-run --unit=port%d systemd-socket-activate --listen=0.0.0.0:%[1]d true", port))
	testbed.Await(h.t, "the port is open", func() bool { return strings.Contains(h.Shell("ss -tlnH"), fmt.Sprint(":", port, " ")) })
}

// logIn comes from an address in 127.0.0.0/8, and returns once the journal has it.
func (h webHost) logIn(from string) {
	h.Shell("ssh -n -i /root/key -o StrictHostKeyChecking=no -b " + from + " 127.0.0.1 true; journalctl --sync")
}

func (h webHost) ban(address string) {
	testbed.Await(h.t, "fail2ban has banned "+address, func() bool {
		_, status := h.Try("", "sh", "-c", "fail2ban-client set sshd banip "+address+" && grep -q 'Ban "+address+"$' /var/log/fail2ban.log")
		return status == 0
	})
}

func (h webHost) offerSecurityUpdate() {
	offerUpgrade(h.Booted)
	h.Shell(`cd /srv/packages
printf 'Suite: stable-security\nDate: %s\nSHA256:\n %.64s %s Packages\n' "$(date -Ru)" "$(sha256sum Packages)" "$(wc -c < Packages)" > Release
apt-get update`)
}

func (h webHost) needReboot() {
	h.Shell("touch /run/reboot-required; echo linux-base > /run/reboot-required.pkgs")
}

// leaveImage gives Docker an image of about a megabyte that nothing uses.
func (h webHost) leaveImage() {
	h.Shell("tar -C /usr/bin -c bash | docker import -")
}
