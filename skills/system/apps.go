package main

import "regexp"

// A hosted app's process has a new unit, and a new port, with each change of the app.
var appUnit = regexp.MustCompile(`^aromba-app-([a-z0-9-]+)\.([a-z0-9_-]+)\.\d+\.service$`)

const firstAppPort, lastAppPort = 10000, 10999

// appProcess names a unit as its description does, which lasts from run to run. It is empty for a unit that is no app's.
func appProcess(unit string) string {
	if found := appUnit.FindStringSubmatch(unit); found != nil {
		return "App " + found[1] + " (" + found[2] + ")"
	}
	return ""
}
