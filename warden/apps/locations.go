package apps

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"aromba/manifests"
	"aromba/warden/nginx"
)

// A Mount is a route of an app, at the path where a site serves it.
type Mount struct {
	manifests.Route
	Of Version
	// Under is the router's path for the app, and empty on the app's own domains.
	Under string
}

// At is the path on the site, with no slash at its end.
func (m Mount) At() string { return strings.TrimSuffix(m.Under+m.Path, "/") }

// Mounts returns all that a version's site serves, in the order of their paths.
func Mounts(v Version, applied map[string]Version) (mounts []Mount, err error) {
	byPath := map[string]Mount{}
	// Where two meet, the router's longer path wins.
	for _, route := range slices.SortedFunc(slices.Values(v.App.Routes), func(a, b manifests.Route) int { return len(a.Path) - len(b.Path) }) {
		outer := Mount{Route: route, Of: v}
		if !v.App.IsRouter() {
			byPath[outer.At()] = outer
			continue
		}
		app, isApplied := applied[route.To]
		if !isApplied || app.App.IsRouter() || route.To == manifests.Dashboard {
			return nil, fmt.Errorf("the router %s leads to %s, which would be no app that it can serve; take that route out first", v.App.Name, route.To)
		}
		app.Stopped = app.Stopped || v.Stopped
		for _, inner := range app.App.Routes {
			inner.WebSocket = inner.WebSocket || route.WebSocket
			if route.MaxBody != nil {
				inner.MaxBody = route.MaxBody
			}
			mount := Mount{inner, app, outer.At()}
			byPath[mount.At()] = mount
		}
	}
	for _, at := range slices.Sorted(maps.Keys(byPath)) {
		mounts = append(mounts, byPath[at])
	}
	return mounts, nil
}

// serve returns the body of a server, with its raw statements.
func (v Version) serve(own []nginx.Statement, applied map[string]Version) ([]nginx.Statement, error) {
	mounts, err := Mounts(v, applied)
	if err != nil || v.Stopped {
		return []nginx.Statement{say("location", "/").With(away...)}, err
	}
	// A raw location takes the server's root, which must never be that of another site.
	root := path.Join(home.Challenges(), "nothing")
	var locations []nginx.Statement
	for _, mount := range mounts {
		if mount.At() == "" && mount.Static != "" {
			root = mount.Folder()
		}
		carried, err := mount.carried(v)
		if err != nil {
			return nil, err
		}
		locations = append(locations, mount.locations(own, carried)...)
	}
	// Ours give way to a raw statement of the same name.
	usual := []nginx.Statement{say("root", root), say("proxy_http_version", "1.1")}
	usual = slices.DeleteFunc(usual, func(ours nginx.Statement) bool {
		return slices.ContainsFunc(own, func(theirs nginx.Statement) bool { return theirs.Name() == ours.Name() })
	})
	return slices.Concat(usual, headers(own), slices.DeleteFunc(slices.Clone(own), isHeader), locations), nil
}

var away = []nginx.Statement{say("add_header", "Retry-After", "5", "always"), say("return", "503")}

func isHeader(statement nginx.Statement) bool { return statement.Name() == "proxy_set_header" }

// headers returns the usual headers of a request to an app, each replaced by a later one of the
// same name. A location that sets any inherits none, so it needs them all.
func headers(more ...[]nginx.Statement) (all []nginx.Statement) {
	usual := []nginx.Statement{header("Host", "$host"), header("X-Real-IP", "$remote_addr"), header("X-Forwarded-For", "$remote_addr"),
		header("X-Forwarded-Proto", "$scheme"), header("X-Forwarded-Host", "$host"), header("X-Forwarded-Prefix", "")}
	for _, next := range append(usual, slices.Concat(more...)...) {
		if isHeader(next) && len(next.Words) > 1 {
			all = append(slices.DeleteFunc(all, func(earlier nginx.Statement) bool { return strings.EqualFold(earlier.Words[1], next.Words[1]) }), next)
		}
	}
	return all
}

func header(name, value string) nginx.Statement { return say("proxy_set_header", name, value) }

// carried returns an app's raw statements for its locations under a router, which must not be a way around its deny.
func (m Mount) carried(site Version) ([]nginx.Statement, error) {
	if !site.App.IsRouter() {
		return nil, nil
	} else if m.Of.Kept.Site != "" || site.Kept.Site != "" {
		return nil, fmt.Errorf("what an adopted site keeps, such as a password, would not hold with %s under the router %s; take that route out", m.Of.App.Name, site.App.Name)
	}
	carried, _, err := raw(m.Of)
	for _, statement := range carried {
		if statement.IsBlock || slices.Contains([]string{"root", "rewrite", "return", "try_files"}, statement.Name()) {
			return nil, fmt.Errorf("the raw %s of %s would not hold under the router %s; take out one or the other", statement.Name(), m.Of.App.Name, site.App.Name)
		}
	}
	return carried, err
}

// Folder is what a static route serves.
func (m Mount) Folder() string { return path.Join(m.Of.Folder(), m.Static) }

// unpublished matches the files of a static folder that are never served.
const unpublished = `/\.(?!well-known/)|/app\.toml$|\.env$`

// locations serves a path and all under it, but not a longer name that begins the same.
func (m Mount) locations(own, carried []nginx.Statement) []nginx.Statement {
	at := m.At()
	body := slices.DeleteFunc(slices.Clone(carried), isHeader)
	if m.MaxBody != nil {
		body = slices.DeleteFunc(body, func(statement nginx.Statement) bool { return statement.Name() == "client_max_body_size" })
		body = append(body, say("client_max_body_size", strconv.FormatInt(m.MaxBody.Bytes, 10)))
	}
	// The app's own top needs its slash, or the links on that page would lead out of it.
	exact, under := []nginx.Statement{say("return", "308", at+"/$is_args$args")}, away
	switch {
	case m.Of.Stopped:
	case m.Static != "":
		under = append(body, m.files()...)
	default:
		body = append(body, m.proxying(own, carried, body)...)
		under = append(slices.Clip(body), m.pass("/"))
		if m.Path != "/" {
			exact = append(body, m.pass(""))
		}
	}
	locations := []nginx.Statement{say("location", at+"/").With(under...)}
	if at != "" {
		locations = append(locations, say("location", "=", at).With(exact...))
	}
	return locations
}

func (m Mount) files() []nginx.Statement {
	files := []nginx.Statement{say("alias", m.Folder()+"/")}
	if m.At() == "" {
		files[0] = say("root", m.Folder())
	}
	if m.SPAFallback {
		files = append(files, say("try_files", "$uri", "$uri/index.html", m.At()+"/index.html"))
	}
	return append(files, say("location", "~", unpublished).With(say("return", "404")))
}

func (m Mount) proxying(own, carried, body []nginx.Statement) (statements []nginx.Statement) {
	more := slices.Clone(carried)
	if m.Under != "" {
		more = append(more, header("X-Forwarded-Prefix", m.Under))
	}
	if m.WebSocket {
		more = append(more, header("Upgrade", "$http_upgrade"), header("Connection", "upgrade"))
		if !slices.ContainsFunc(slices.Concat(own, body), func(statement nginx.Statement) bool { return statement.Name() == "proxy_read_timeout" }) {
			statements = append(statements, say("proxy_read_timeout", "1h"))
		}
	}
	if slices.ContainsFunc(more, isHeader) {
		statements = append(statements, headers(own, more)...)
	}
	return statements
}

// pass leaves the address as it came, unless a router's path must be taken off it.
func (m Mount) pass(end string) nginx.Statement {
	target := "http://127.0.0.1:" + strconv.Itoa(m.Of.Ports[m.To])
	if m.Under != "" {
		target += strings.TrimSuffix(m.Path, "/") + end
	}
	return say("proxy_pass", target)
}
