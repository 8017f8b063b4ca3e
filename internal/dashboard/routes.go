// Package dashboard draws the pages that tell the owner how the server is, what Aromba did, and what it may do.
// It knows only what the Warden answers on the dashboard's socket, and writes nothing but app manifests.
//
// Start with routes.go. Each page has a file here and one in templates.
package dashboard

import (
	"net/http"

	"aromba/internal/dashboard/door"
	"aromba/internal/layout"
	"aromba/internal/wire"
)

// Routes lists every page and every change.
func Routes(home layout.Home, warden *wire.Client) []door.Route {
	return []door.Route{
		{Pattern: "GET /{$}", Handler: func(w http.ResponseWriter, r *http.Request) { Frame(w, r, http.StatusOK, "Overview", "") }},
	}
}
