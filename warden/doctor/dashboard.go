package doctor

import (
	"context"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

// dashboard says nothing of one that is off.
func (p *Patient) dashboard(ctx context.Context) findings {
	saved, err := p.state()
	if err != nil || !saved.Dashboard.On {
		return nil
	}
	again := "aromba dashboard on"
	if saved.Dashboard.Domain != "" {
		again += " --domain " + saved.Dashboard.Domain
	}
	switch shown, err := ask(ctx, p, p.Home.WardenForRoot(), wire.ShowDashboard, wire.None{}); {
	case err != nil:
		return skipped(noWarden)
	case shown.Fault != "":
		return wrong(wire.Sentence(shown.Fault), again)
	case shown.Domain != "" && p.property(layout.DashboardSocket, "ActiveState") != "active":
		return wrong("systemd does not hold the dashboard's port, so another program could take its place.", again)
	case len(saved.Dashboard.Users) == 0:
		return note("It is on, but nobody can log in.", "aromba user add NAME")
	}
	return sound("It is on.")
}
