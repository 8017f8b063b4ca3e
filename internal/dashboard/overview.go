package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aromba/internal/wire"
)

// A concern is something that the owner should look at.
type concern struct {
	Tone, Label, Text, Path string
}

// maxTroubled is how many apps the overview names.
const maxTroubled = 10

func (v *view) overview() {
	chosen := wire.RangeName{Range: cmp.Or(v.query("range"), "day")}
	health := ask(v, wire.ShowHealth, chosen)
	status := ask(v, wire.Status, wire.None{})
	apps := ask(v, wire.Apps, wire.None{})
	var ranges []link
	for _, one := range wire.Ranges {
		ranges = append(ranges, link{strings.ToUpper(one.Name[:1]) + one.Name[1:], "/?range=" + one.Name, one.Name == chosen.Range})
	}
	apps = slices.DeleteFunc(apps, func(app wire.App) bool { return app.State == wire.AppDraft })
	running := slices.DeleteFunc(slices.Clone(apps), func(app wire.App) bool { return app.State != wire.AppRunning })
	over, _ := chosen.Find()
	v.draw("overview", "Overview", facts{"Health": health, "Status": status, "Concerns": concernsOf(status, health.Alerts, apps),
		"Apps": len(apps), "Running": len(running), "Ranges": ranges, "Charts": chartsOf(health.Trends, over, v.zone())})
}

func concernsOf(status wire.WardenStatus, alerts wire.AlertDigest, apps []wire.App) (concerns []concern) {
	if step := status.Ladder.Step; step > wire.Calm {
		concerns = append(concerns, concern{tones[step.String()], step.String(), step.Holds() + ".", "/trust"})
	}
	if len(alerts.Stalled) > 0 {
		text := "These watchers have failed or are overdue: " + strings.Join(alerts.Stalled, ", ") + "."
		concerns = append(concerns, concern{"warn", "stalled", text, "/activity?show=all&by=skill"})
	}
	if status.HeartbeatFault != "" {
		concerns = append(concerns, concern{"warn", "heartbeat", wire.Sentence("the last one did not arrive: " + status.HeartbeatFault), ""})
	}
	var troubled []concern
	for _, app := range apps {
		if app.State == wire.AppFailing {
			text := fmt.Sprintf("The app %s is not running as it should.", app.Name)
			troubled = slices.Insert(troubled, 0, concern{"bad", app.State, text, "/apps/" + app.Name})
		} else if !app.Certified.IsZero() && isEnding(app.Certified) {
			text := fmt.Sprintf("That of %s is good only until %s.", app.Name, app.Certified.Format("2 Jan"))
			troubled = append(troubled, concern{"warn", "certificate", text, "/apps/" + app.Name})
		}
	}
	if more := len(troubled) - maxTroubled; more > 0 {
		troubled = append(troubled[:maxTroubled], concern{"warn", "apps", fmt.Sprintf("And %d more.", more), "/apps"})
	}
	return append(concerns, troubled...)
}
