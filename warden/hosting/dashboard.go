package hosting

import (
	"fmt"
	"os"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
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
