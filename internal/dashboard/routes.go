// Package dashboard draws the pages that tell the owner how the server is, what Aromba did, and what it may do.
// It knows only what the Warden answers on the dashboard's socket, and writes nothing but app manifests.
//
// Start with routes.go. Each page has a file here and one in templates.
package dashboard

import (
	"net/http"
	"strings"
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
	route := func(pattern string, handle func(*view), what ...string) door.Route {
		return door.Route{Pattern: pattern, What: strings.Join(what, ""), Handler: func(w http.ResponseWriter, r *http.Request) {
			handle(&view{site: s, w: w, r: r})
		}}
	}
	return []door.Route{
		route("GET /{$}", (*view).overview),

		route("GET /apps", (*view).apps),
		route("GET /apps/_new", (*view).newManifest), // no app's name has an underscore
		route("GET /apps/{name}", (*view).app),
		route("GET /apps/{name}/log", (*view).appLog),
		route("GET /apps/{name}/lines", (*view).appLines),
		route("GET /apps/{name}/manifest", (*view).manifest),
		route("GET /apps/{name}/plan", (*view).plan),
		route("GET /progress", (*view).progress),

		route("POST /apps", (*view).saveManifest, "add an app"),
		route("POST /apps/{name}/manifest", (*view).saveManifest, "save a manifest"),
		route("POST /apps/{name}/apply", bringIn(wire.ApplyApp), "apply"),
		route("POST /apps/{name}/deploy", bringIn(wire.DeployApp), "deploy"),
		route("POST /apps/{name}/rollback", command(wire.RollBackApp), "roll back"),
		route("POST /apps/{name}/start", command(wire.StartApp), "start"),
		route("POST /apps/{name}/stop", command(wire.StopApp), "stop"),
		route("POST /apps/{name}/restart", command(wire.RestartApp), "restart"),
		route("POST /apps/{name}/certificate", command(wire.CertifyApp), "get a certificate"),
		route("POST /apps/{name}/secret", (*view).setSecret, "set a secret"),
		route("POST /apps/{name}/secret/remove", (*view).removeSecret, "remove a secret"),
		route("POST /apps/{name}/remove", (*view).removeApp, "remove an app"),

		route("GET /activity", (*view).journal),
		route("GET /activity/runs/{run}", (*view).run),
		route("GET /activity/assistant", (*view).assistant),
		route("GET /activity/dashboard", (*view).changes),

		route("GET /skills", (*view).skills),
		route("GET /skills/{name}", (*view).skill),

		route("GET /trust", (*view).trust),
		route("GET /trust/policy", (*view).policy),
		route("POST /trust/fences", (*view).addFence, "add a fence"),
		route("POST /trust/code/off", (*view).turnCodeOff, "turn the approval code off"),
	}
}
