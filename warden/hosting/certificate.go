package hosting

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/actions"
	"aromba/warden/apps"
	"aromba/warden/gate"
)

const certifying = "cert"

// Certify gets a certificate for those of an app's domains that lead here, and serves it.
func (h *Host) Certify(job Job, name string) (wire.AppStep, error) {
	return h.alter(job, name, certifying, func(w *work, next apps.Version) (string, error) { return w.certify(next) })
}

// certificateOf names the files that certbot keeps for an app, and renews by its own timer.
func certificateOf(app string) (name string, files apps.Certificate) {
	name = "aromba-" + app
	return name, apps.Certificate{Chain: "/etc/letsencrypt/live/" + name + "/fullchain.pem", Key: "/etc/letsencrypt/live/" + name + "/privkey.pem"}
}

func (w *work) certify(next apps.Version) (string, error) {
	if len(next.App.Domains) == 0 {
		return "", wire.Errorf(wire.Invalid, "%s has no domain of its own to get a certificate for; add one to its manifest", w.name)
	}
	name, certificate := certificateOf(w.name)
	words := []string{"certonly", "--cert-name", name, "--webroot", "--webroot-path", w.home.Challenges(), "--agree-tos", "--register-unsafely-without-email",
		"--keep-until-expiring", "--renew-with-new-domains", "--deploy-hook", "systemctl try-reload-or-restart nginx"}
	var faults []error
	for _, domain := range next.App.Domains {
		w.step("Checking where %s points", domain)
		if err := checkDomain(w, domain, w.certifyingCommand(domain)); err != nil {
			faults = append(faults, err)
		} else {
			certificate.Domains, words = append(certificate.Domains, domain), append(words, "--domain", domain)
		}
	}
	// A moment's trouble with DNS must not take HTTPS away from a domain that has it.
	losing := func(domain string) bool {
		return next.IsCertified(domain) && !slices.Contains(certificate.Domains, domain)
	}
	if certificate.Domains == nil || slices.ContainsFunc(next.App.Domains, losing) {
		return "", errors.Join(faults...)
	}
	w.step("Asking for a certificate, under the terms of Let's Encrypt or the authority that certbot is set to")
	if said, err := w.certbot(words...); errors.Is(err, wire.Missing) {
		return "", wire.Errorf(wire.Missing, `certbot is not installed; install it with "apt install certbot"`)
	} else if err != nil {
		return "", fmt.Errorf("no certificate was given for %s; check that port 80 of this server can be reached from the internet\ncertbot said:\n%s", strings.Join(certificate.Domains, " and "), said)
	}
	for _, fault := range faults {
		w.note("%s", wire.Sentence(fault.Error()))
	}
	// Where certbot has renewed the same files, nothing of ours differs, and its hook's reload may not have ended.
	w.Unsettled = w.Unsettled || next.Certificate.Chain == certificate.Chain
	next.Certificate = certificate
	if err := w.change(next, false); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s is served with HTTPS at https://%s. certbot renews the certificate, which lasts until %s.",
		w.name, strings.Join(certificate.Domains, " and https://"), readCertificate(certificate.Chain).NotAfter.Format("2 January 2006")), nil
}

func (w *work) certbot(words ...string) (string, error) {
	certbot := command("certbot", append(words, "--non-interactive", "--quiet")...)
	// It looks for its hook's program.
	certbot.Env = []string{"PATH=" + strings.Join(systemFolders, ":")}
	return actions.Own(w, certbot, 5*time.Minute, 12, w.redactor())
}

// forgetCertificate keeps certbot from trying for ever to renew what is no longer served.
func (w *work) forgetCertificate(left apps.Certificate) {
	if name, ours := certificateOf(w.name); left.Chain == ours.Chain {
		if _, err := w.certbot("delete", "--cert-name", name); err != nil {
			w.note(`Its certificate is still there; delete it with "certbot delete --cert-name %s".`, name)
		}
	}
}

func (w *work) certifyingCommand(domain string) string {
	if w.name == manifests.Dashboard {
		return "aromba dashboard on --domain " + domain
	}
	return "aromba app cert " + w.name
}

// checkDomain refuses a domain that plainly does not lead here, before an authority counts a failure against it.
func checkDomain(ctx context.Context, domain, again string) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	own, public := ownAddresses()
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", domain)
	if err != nil {
		return fmt.Errorf("%s has no address in DNS yet, so it has no certificate; give it an A record with %s, then run %q", domain, thisServer(public), again)
	}
	for _, address := range addresses {
		if address = address.Unmap(); slices.Contains(own, address) || address.IsLoopback() {
			continue
		}
		// A router or a proxy may pass it on to here. Many a router does not for a visit from inside.
		response, err := visit(ctx, netip.AddrPortFrom(address, 80).String(), "http://"+domain+beacon)
		isBehindRouter := address.Is4() && !slices.ContainsFunc(public, netip.Addr.Is4)
		if err == nil && !isBeacon(response) && response.StatusCode/100 != 3 || err != nil && !isBehindRouter {
			return fmt.Errorf("%s points to %s, which is not this server, so it has no certificate; change its record to %s, then run %q", domain, address, thisServer(public), again)
		}
	}
	return nil
}

func ownAddresses() (all, public []netip.Addr) {
	networks, _ := net.InterfaceAddrs()
	for _, network := range networks {
		prefix, _ := netip.ParsePrefix(network.String())
		all = append(all, prefix.Addr())
		if gate.IsPublic(prefix.Addr()) {
			public = append(public, prefix.Addr())
		}
	}
	return all, public
}

func thisServer(public []netip.Addr) string {
	if first := slices.IndexFunc(public, netip.Addr.Is4); first >= 0 {
		return public[first].String()
	}
	return "this server's public address"
}

// readCertificate returns the first of a file, or an empty one.
func readCertificate(path string) *x509.Certificate {
	if block, _ := pem.Decode([]byte(contentOf(path))); block != nil {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			return certificate
		}
	}
	return &x509.Certificate{}
}

type expiry struct{ written, ends time.Time }

// certifiedUntil is zero unless the certificate is for just the app's domains: one that it has lost would fail the renewal.
func (h *Host) certifiedUntil(v apps.Version) time.Time {
	file, err := os.Stat(v.Certificate.Chain)
	if err != nil || !slices.Equal(slices.Sorted(slices.Values(v.Certificate.Domains)), slices.Sorted(slices.Values(v.App.Domains))) {
		return time.Time{}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !h.expiries[v.Certificate.Chain].written.Equal(file.ModTime()) {
		h.expiries[v.Certificate.Chain] = expiry{file.ModTime(), readCertificate(v.Certificate.Chain).NotAfter}
	}
	return h.expiries[v.Certificate.Chain].ends
}
