// Package dashboard draws the pages that tell the owner how the server is, what Aromba did, and what it may do.
// It knows only what the Warden answers on the dashboard's socket, and writes nothing but app manifests.
//
// Start with routes.go. Each page has a file here and one in templates.
package dashboard

import (
	"net/http"
	"sync"

	"aromba/internal/dashboard/door"
	"aromba/internal/layout"
	"aromba/internal/wire"
)

// A site is what all requests share.
type site struct {
	home   layout.Home
	warden *wire.Client
	works  works
	// saving is held from a look at a manifest until it is replaced.
	saving sync.Mutex
}

// Routes lists every page and every change.
func Routes(home layout.Home, warden *wire.Client) []door.Route {
	s := &site{home: home, warden: warden}
	change := func(pattern string, handle func(*view), what string) door.Route {
		return door.Route{Pattern: pattern, What: what, Handler: func(w http.ResponseWriter, r *http.Request) {
			handle(&view{site: s, w: w, r: r})
		}}
	}
	page := func(pattern string, handle func(*view)) door.Route { return change(pattern, handle, "") }
	return []door.Route{
		page("GET /{$}", (*view).overview),

		page("GET /apps", (*view).apps),
		page("GET /apps/_new", (*view).newManifest), // no app's name has an underscore
		page("GET /apps/{name}", (*view).app),
		page("GET /apps/{name}/log", (*view).appLog),
		page("GET /apps/{name}/lines", (*view).appLines),
		page("GET /apps/{name}/manifest", (*view).manifest),
		page("GET /apps/{name}/plan", (*view).plan),
		page("GET /progress", (*view).progress),

		change("POST /apps", (*view).saveManifest, "add an app"),
		change("POST /apps/{name}/manifest", (*view).saveManifest, "save a manifest"),
		change("POST /apps/{name}/apply", bringIn(wire.ApplyApp), "apply"),
		change("POST /apps/{name}/deploy", bringIn(wire.DeployApp), "deploy"),
		change("POST /apps/{name}/rollback", command(wire.RollBackApp), "roll back"),
		change("POST /apps/{name}/start", command(wire.StartApp), "start"),
		change("POST /apps/{name}/stop", command(wire.StopApp), "stop"),
		change("POST /apps/{name}/restart", command(wire.RestartApp), "restart"),
		change("POST /apps/{name}/certificate", command(wire.CertifyApp), "get a certificate"),
		change("POST /apps/{name}/secret", (*view).setSecret, "set a secret"),
		change("POST /apps/{name}/secret/remove", (*view).removeSecret, "remove a secret"),
		change("POST /apps/{name}/remove", (*view).removeApp, "remove an app"),

		page("GET /activity", (*view).journal),
		page("GET /activity/runs/{run}", (*view).run),
		page("GET /activity/assistant", (*view).assistant),
		page("GET /activity/dashboard", (*view).changes),

		page("GET /skills", (*view).skills),
		page("GET /skills/{name}", (*view).skill),

		page("GET /trust", (*view).trust),
		page("GET /trust/policy", (*view).policy),
		change("POST /trust/fences", (*view).addFence, "add a fence"),
		change("POST /trust/code/off", (*view).turnCodeOff, "turn the approval code off"),
	}
}
