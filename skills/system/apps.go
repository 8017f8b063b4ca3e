package main

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"aromba/sdk"
)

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

// knownFaults has the hosted apps whose trouble is no news: the apps skill alerts of it, or the owner has
// stopped them. Their units, sites and logs would each tell it again. It asks at most once, when needed.
type knownFaults struct {
	server *sdk.Server
	asked  bool
	apps   []sdk.App
}

func (k *knownFaults) have(fits func(sdk.App) bool) bool {
	if !k.asked {
		found, _ := k.server.Apps(sdk.AppQuery{}) // without an answer, all is news
		k.asked, k.apps = true, found.Apps
	}
	return slices.ContainsFunc(k.apps, func(app sdk.App) bool {
		return (app.State == "stopped" || app.Watched && (app.State == "failing" || app.Busy)) && fits(app)
	})
}

func (k *knownFaults) haveUnit(unit string) bool {
	found := appUnit.FindStringSubmatch(unit)
	return found != nil && k.have(func(app sdk.App) bool { return app.Name == found[1] })
}

func (k *knownFaults) haveSite(address string) bool {
	return k.have(func(app sdk.App) bool {
		return slices.ContainsFunc(app.Addresses, func(own string) bool { return isSameSite(own, address) })
	})
}

func (k *knownFaults) haveLog(log string) bool {
	name, isApps := strings.CutPrefix(strings.TrimSuffix(path.Base(log), ".access.log"), "aromba-")
	return isApps && k.have(func(app sdk.App) bool { return app.Name == name })
}
