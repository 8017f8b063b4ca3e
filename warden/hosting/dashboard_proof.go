package hosting

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
	"aromba/warden/nginx"
)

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
