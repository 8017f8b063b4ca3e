package hosting

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
	"aromba/warden/nginx"
)

// PublishDashboard serves the dashboard's port on a domain, with HTTPS or not at all. With no domain it ends that.
func (h *Host) PublishDashboard(job Job, domain string) (wire.AppStep, error) {
	return h.do(job, manifests.Dashboard, "publish "+domain, func(w *work) (string, error) {
		if domain == "" {
			w.what = "unpublish"
			err := w.withdraw()
			if err == nil {
				os.Remove(apps.ProofFile())
			}
			return "The dashboard is no longer published.", err
		}
		domain, err := manifests.CleanDomain(domain)
		if err != nil {
			return "", wire.Errorf(wire.Invalid, "%v", err)
		} else if err := w.keepProof(); err != nil {
			return "", err
		}
		before, next := w.Current, w.Current
		next.App = manifests.App{Name: manifests.Dashboard, User: layout.DashboardUser, Workdir: w.home.DashboardData(), Domains: []string{domain},
			Routes: []manifests.Route{{Path: "/", To: manifests.Web}}}
		next.Number, next.AtTerminal, next.Ports = w.Versions+1, true, map[string]int{manifests.Web: layout.DashboardPort}
		if err := w.change(next, false); err != nil {
			return "", err
		}
		said, err := w.certify(w.Current)
		if err != nil {
			if unchanged := w.change(before, false); unchanged != nil {
				err = fmt.Errorf("%w\n%w", err, unchanged)
			}
		}
		return said, err
	})
}

// Any app can connect to the dashboard's port, and claim an address for its browser. So nginx sends
// a proof that only root can read, and the dashboard is told its digest.

// keepProof makes one if there is none.
func (h *Host) keepProof() error {
	if h.proof() != "" {
		return nil
	}
	line := nginx.Format([]nginx.Statement{nginx.Say("proxy_set_header", wire.ProxyHeader, rand.Text())})
	return errors.Join(makeFolder(h.home.Apps(), 0o755), layout.Save(apps.ProofFile(), []byte(line), 0o600))
}

func (h *Host) proof() string {
	_, proof, _ := strings.Cut(contentOf(apps.ProofFile()), wire.ProxyHeader)
	return strings.Trim(proof, " ;\n")
}

// DashboardProof returns the digest, or nothing if the dashboard has no site that sends it.
func (h *Host) DashboardProof() string {
	if _, absent := os.Stat(apps.SiteFile(manifests.Dashboard)); absent != nil || h.proof() == "" {
		return ""
	}
	return digestOf(h.proof())
}
