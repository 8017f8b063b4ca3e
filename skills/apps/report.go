package main

import (
	"fmt"
	"slices"
	"strings"

	"aromba/sdk"
	"aromba/skills/internal/phrase"
)

const (
	failing = "failing"
	// mostListed keeps the list within one message. Those that fail come first.
	mostListed = 40
	logLines   = 15
)

func list(server *sdk.Server, _ struct{}) (string, error) {
	found, err := server.Apps(sdk.AppQuery{})
	if err != nil || len(found.Apps) == 0 {
		return `No app is hosted here. At the terminal, "aromba app init" in an app's folder begins one.`, err
	}
	slices.SortStableFunc(found.Apps, func(a, b sdk.App) int { return len(b.Faults) - len(a.Faults) })
	var lines []string
	for _, app := range found.Apps[:min(mostListed, len(found.Apps))] {
		lines = append(lines, summary(app))
	}
	if more := len(found.Apps) - mostListed; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n"), nil
}

func summary(app sdk.App) string {
	line := app.Name + " is " + app.State
	if len(app.Faults) > 0 {
		return line + ": " + strings.Join(app.Faults, "; ")
	} else if len(app.Addresses) > 0 && app.State == "running" {
		line += " at " + app.Addresses[0]
	}
	return line
}

type oneApp struct {
	App string `json:"app"`
}

func diagnose(server *sdk.Server, in oneApp) (string, error) {
	found, err := server.Apps(sdk.AppQuery{Name: in.App, Lines: logLines})
	if err != nil {
		return "", err
	}
	app := found.Apps[0]
	lines := []string{summary(app) + "."}
	add := func(when bool, format string, values ...any) {
		if when {
			lines = append(lines, fmt.Sprintf(format, values...))
		}
	}
	add(app.Version > 0, "Version %s came %s ago.", version(app), phrase.Span(server.Now().Sub(app.Applied)))
	add(app.Memory > 0, "It uses %s of memory.", phrase.Size(app.Memory))
	add(app.Restarts > 0, "It has crashed %s since it was started.", phrase.Count(app.Restarts, "time"))
	add(app.Edited, "Its manifest has been edited, and not applied since.")
	add(app.AtTerminal, "It is changed only at the terminal.")
	if fix := fixFor(server, app); fix != "" {
		add(true, "/apps %s %s may help.", app.Name, fix)
	}
	add(len(app.Changes) > 0, "\nLast changes:\n%s", strings.Join(app.Changes, "\n"))
	add(found.Text != "", "\nLast lines:")
	for line := range strings.Lines(found.Text) {
		add(true, "%s", phrase.Short(strings.TrimSpace(line), 200))
	}
	return strings.Join(lines, "\n"), nil
}

func version(app sdk.App) string {
	if app.Commit == "" {
		return fmt.Sprint(app.Version)
	}
	return fmt.Sprintf("%d (commit %.7s)", app.Version, app.Commit)
}
