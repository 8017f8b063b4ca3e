package main

import (
	"fmt"
	"time"

	"aromba/sdk"
	"aromba/sdk/abi"
)

var chores = map[string]string{"restart": abi.RestartApp, "apply": abi.ApplyApp, "rollback": abi.RollBackApp}

type wish struct {
	App    string `json:"app"`
	Action string `json:"action" enum:"restart,apply,rollback"`
}

func (w wish) proposal() sdk.Proposal {
	return sdk.Proposal{Chore: chores[w.Action], Values: map[string]string{"app": w.App}}
}

func propose(server *sdk.Server, in wish) (string, error) {
	if chores[in.Action] == "" {
		return "", sdk.Errorf(sdk.ErrInvalid, "%.40q is not restart, apply or rollback", in.Action)
	}
	server.Propose(in.proposal())
	return "", nil
}

// suspect is how long after a new version that is the likeliest cause of a fault.
const suspect = time.Hour

// fixFor returns the action that is likeliest to help, if a card can offer one.
func fixFor(server *sdk.Server, app sdk.App) string {
	switch {
	case app.State != failing || app.AtTerminal:
		return ""
	case app.Back != 0 && server.Now().Sub(app.Applied) < suspect:
		return "rollback"
	}
	return "restart"
}

// mostAlerts is what one call may raise.
const mostAlerts = 100

func watch(server *sdk.Server, _ struct{}) (struct{}, error) {
	found, err := server.Apps(sdk.AppQuery{})
	raised := 0
	for _, app := range found.Apps {
		// While it is being mended, nothing is known yet.
		if isIll := app.State == failing && !app.Busy || app.Busy && server.Alerting(app.Name); !isIll || raised == mostAlerts {
			continue
		}
		app.State = failing
		alert := sdk.Alert{Subject: app.Name, Critical: true, Text: fmt.Sprintf("The app %s.\n/apps %s shows its log.", summary(app), app.Name),
			Recovery: fmt.Sprintf("The app %s is no longer failing.", app.Name)}
		if fix := fixFor(server, app); fix != "" {
			alert.Fix = new(wish{app.Name, fix}.proposal())
		}
		server.Alert(alert)
		raised++
	}
	return struct{}{}, err
}
