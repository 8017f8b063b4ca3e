package warden

import (
	"context"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/actions"
	"aromba/warden/hosting"
	"aromba/warden/state"
)

// closeDashboard lets go of the port only once nginx no longer leads there.
func closeDashboard(ctx context.Context, home layout.Home, host *hosting.Host, by string) error {
	if home != layout.Installed {
		return nil
	} else if _, err := host.PublishDashboard(hosting.Job{Context: ctx, By: by, AtTerminal: true, Progress: func(string) {}}, ""); err != nil {
		return err
	}
	return actions.ReleaseDashboardPort()
}

func dashboardOff(s *state.State) { s.Dashboard.On, s.Dashboard.Domain = false, "" }

// CloseDashboard is "aromba dashboard off" for an uninstall. The home's Warden must not be running.
func CloseDashboard(home layout.Home) error {
	if !actions.HoldsDashboardPort() {
		return nil
	}
	host, err := hosting.Open(home)
	if err != nil {
		return err
	}
	// A state that cannot be read must not keep Aromba on the machine.
	whileStopped(home, func(saved *state.State) error {
		_, err := saved.Edit(home.WardenState(), dashboardOff)
		return err
	})
	return closeDashboard(context.Background(), home, host, root.String())
}

// describePublished adds what the dashboard knows nginx by.
func (c *call) describePublished(shown *wire.Dashboard) {
	if shown.Domain == "" {
		return
	} else if shown.Nginx = c.apps.DashboardProof(); shown.Nginx == "" && shown.Fault == "" {
		shown.Fault = "the dashboard's site is gone from nginx; turn it on again with its domain"
	}
}
