package manifests

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// ChallengePath is where each domain proves itself for its certificate. No app serves it.
const ChallengePath = "/.well-known/acme-challenge"

var (
	routePath = LazyPattern(`^/[\w.~@/-]{0,199}$`)
	// This only decides a default. Raw nginx is judged where it is parsed.
	rawTopLocation = LazyPattern(`(?m)^[^#\n]*\blocation\s+(\^~\s*)?["']?/["']?\s*\{`)
)

func (a *App) checkRoutes() error {
	if len(a.Routes) > maxRoutes {
		return a.FaultAt(overLimit(maxRoutes), "routes")
	}
	routed := map[string]bool{}
	for i := range a.Routes {
		route := &a.Routes[i]
		key, err := a.checkRoute(route)
		if err == nil && routed[route.Path] {
			key, err = "path", fmt.Errorf("%s has a route already; keep one", route.Path)
		}
		routed[route.Path] = true
		if err != nil {
			return a.FaultAt(err, "routes", strconv.Itoa(i), key)
		}
	}
	switch main := a.mainProcess(); {
	case routed["/"] || rawTopLocation().MatchString(a.Proxy.RawServer):
	// A sole process with another name, no domain and no route works in the background.
	case main == Web, main != "" && len(a.Domains)+len(a.Routes) > 0:
		a.Routes = append(a.Routes, Route{Path: "/", To: main})
	case len(a.Processes)+len(a.Routes) == 0 && !a.IsRouter():
		a.Routes = []Route{{Path: "/", Static: "."}}
	}
	return nil
}

// mainProcess is where a request goes unless a route says otherwise. There may be none.
func (a *App) mainProcess() string {
	for name := range a.Processes {
		if name == Web || len(a.Processes) == 1 {
			return name
		}
	}
	return ""
}

func (a *App) checkRoute(route *Route) (key string, err error) {
	if !routePath().MatchString(route.Path) || strings.Contains(route.Path, "..") {
		return "path", fmt.Errorf(`%.80q is not a plain path; write it like "/api", which serves all that is under it too`, route.Path)
	}
	switch route.Path = path.Clean(route.Path); {
	case Within(route.Path, ChallengePath):
		return "path", errors.New("this path is kept for getting certificates; remove the route")
	case route.MaxBody != nil && route.MaxBody.Bytes > maxAppSize:
		return "max_body", errors.New(`use a size of up to "1TiB"`)
	case route.Static != "" && route.To != "":
		return "static", errors.New(`a route has "to" or "static"; keep one`)
	case route.Static != "" && route.WebSocket:
		return "websocket", errors.New("files have no WebSocket; leave this out")
	case route.Static != "":
		route.Static, err = a.cleanStatic(route.Static)
		return "static", err
	case route.SPAFallback:
		return "spa_fallback", errors.New(`this is for a folder of files; add one, like static = "dist"`)
	}
	route.To = cmp.Or(route.To, a.mainProcess())
	return "to", a.checkTarget(route.To)
}

func (a *App) cleanStatic(folder string) (string, error) {
	folder, err := CleanAppPath(folder)
	switch {
	case err != nil:
		return "", err
	case a.Workdir == "" && a.Source == "":
		return "", errors.New("files are served from the app's own folder; add a workdir or a source")
	case !path.IsAbs(folder):
		return folder, nil
	case a.Source == "" && Within(folder, a.Workdir):
		return path.Clean("./" + strings.TrimPrefix(folder, a.Workdir)), nil
	}
	return "", fmt.Errorf(`%s is not in the app's own folder; name one that is, like "public"`, folder)
}

func (a *App) checkTarget(to string) error {
	switch _, isProcess := a.Processes[to]; {
	case isProcess:
		return nil
	case len(a.Processes) > 0:
		return fmt.Errorf("name one of the processes: %s", strings.Join(slices.Sorted(maps.Keys(a.Processes)), ", "))
	case !a.IsRouter():
		return errors.New(`the app has no process; add a command, serve files with "static", or, to lead to other apps, leave out workdir and source`)
	case to == Dashboard:
		return errors.New("the dashboard shares its domain with nothing; remove the route")
	case to == a.Name:
		return errors.New("a router cannot lead to itself; name another app")
	}
	return CheckAppName(to)
}
