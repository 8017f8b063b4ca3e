package apps

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"aromba/manifests"
	"aromba/warden/nginx"
)

// A KeptServer is a server block of an adopted site.
type KeptServer struct {
	Names []string `json:"names,omitempty"`
	// Frame is where it listens, its TLS and its logs. Body is how it answers.
	Frame []nginx.Statement `json:"frame,omitempty"`
	Body  []nginx.Statement `json:"body,omitempty"`
	// Main is the one with the manifest's routes and raw statements. The others redirect.
	Main   bool `json:"main,omitempty"`
	Secure bool `json:"secure,omitempty"`
}

// A KeptRoute is a route as it was adopted.
type KeptRoute struct {
	Route manifests.Route `json:"route"`
	// Location stands for it until it is edited. A site may have had none for "/".
	Location []nginx.Statement `json:"location,omitempty"`
	// Carried is what of that still holds after an edit, such as a password or a timeout.
	Carried []nginx.Statement `json:"carried,omitempty"`
}

// Domains returns the server's names without such stand-ins as _ and localhost.
func (s KeptServer) Domains() (domains []string) {
	for _, name := range s.Names {
		if domain, err := manifests.CleanDomain(name); err == nil {
			domains = append(domains, domain)
		}
	}
	return domains
}

// MaySay reports whether an app's raw_server could hold a statement, and would be rendered as just that.
func MaySay(app manifests.App, statement nginx.Statement) bool {
	app.Proxy = manifests.Proxy{RawServer: nginx.Format([]nginx.Statement{statement})}
	rendered, _, err := raw(Version{App: app})
	return err == nil && nginx.Format(rendered) == app.Proxy.RawServer
}

// keptServers adds an adopted site's own servers to the raw_http. It also returns the body for a domain added since.
func (v Version) keptServers(http, own []nginx.Statement) (statements, served []nginx.Statement) {
	statements = append(http, v.follow(v.Kept.Beside)...)
	for _, server := range v.Kept.Servers {
		body := v.follow(server.Body)
		if server.Main {
			body = v.keptBody(body, own)
			served = slices.DeleteFunc(slices.Clone(body), func(s nginx.Statement) bool { return slices.Contains(s.Words, ChallengePath) })
		}
		had := len(server.Domains())
		server.Names = slices.DeleteFunc(slices.Clone(server.Names), func(name string) bool {
			domain, err := manifests.CleanDomain(name)
			return err == nil && !slices.Contains(v.App.Domains, domain)
		})
		domains := server.Domains()
		if had > 0 && len(domains) == 0 {
			continue
		}
		frame := v.follow(server.Frame)
		isCertifiedAnew := had > 0 && v.Certificate.Chain != v.Kept.Chain && !slices.ContainsFunc(domains, func(domain string) bool { return !v.IsCertified(domain) })
		if isCertifiedAnew && server.Secure {
			frame = append(without(frame, "ssl_certificate", "ssl_certificate_key"), say("ssl_certificate", v.Certificate.Chain), say("ssl_certificate_key", v.Certificate.Key))
		} else if plain := slices.DeleteFunc(slices.Clone(domains), v.Kept.secures); isCertifiedAnew && len(plain) > 0 {
			statements = append(statements, v.secureServer(plain, body))
			if server.Main {
				body = toHTTPS
			}
		}
		if len(server.Names) > 0 {
			frame = slices.Insert(frame, 0, say(append([]string{"server_name"}, server.Names...)...))
		}
		if !v.followsLinks() {
			frame = append(frame, withinFolder...)
		}
		statements = append(statements, say("server").With(slices.Concat(frame, challenges, body)...))
	}
	return statements, served
}

// challenges takes a request only if its file lies in our folder of challenges, so that the site's
// own way of renewing goes on working. It comes before any redirect of the whole server.
var challenges = []nginx.Statement{
	say("if", "(-f", home.Challenges()+"$uri)").With(say("rewrite", "^", "/.aromba$uri", "last")),
	say("location", "^~", "/.aromba/").With(say("internal"), say("alias", home.Challenges()+"/"), say("allow", "all"), say("auth_basic", "off")),
}

func (k Kept) has(domain string) bool {
	return slices.ContainsFunc(k.Servers, func(server KeptServer) bool { return slices.Contains(server.Domains(), domain) })
}

func (k Kept) secures(domain string) bool {
	return slices.ContainsFunc(k.Servers, func(server KeptServer) bool { return server.Secure && slices.Contains(server.Domains(), domain) })
}

// keptBody adds the manifest's part to the main server. A route that is new or edited gets our defaults.
func (v Version) keptBody(kept, own []nginx.Statement) []nginx.Statement {
	if v.Stopped {
		return []nginx.Statement{say("location", "/").With(away...)}
	}
	above := slices.Concat(kept, own)
	body := slices.Clone(above)
	for _, route := range v.App.Routes {
		var was KeptRoute
		if at := slices.IndexFunc(v.Kept.Routes, func(kept KeptRoute) bool { return kept.Route.Path == route.Path }); at >= 0 {
			was = v.Kept.Routes[at]
		}
		if reflect.DeepEqual(was.Route, route) {
			body = append(body, v.follow(was.Location)...)
			continue
		}
		carried := slices.Concat([]nginx.Statement{say("proxy_http_version", "1.1"), say("disable_symlinks", "on")}, headers(above), v.follow(was.Carried))
		body = append(body, Mount{Route: route, Of: v}.locations(above, carried)...)
	}
	return body
}

// OnLoopback matches a proxy_pass or an upstream's server on this machine: before its port, the port, and after.
var OnLoopback = regexp.MustCompile(`^((?:https?://)?(?i:127\.0\.0\.1|localhost|\[::1\]|0\.0\.0\.0):)(\d+)([/$].*|)$`)

// follow has statements lead to the port and the folder that the app has now.
func (v Version) follow(kept []nginx.Statement) []nginx.Statement {
	statements := slices.Clone(kept)
	if !v.followsLinks() {
		statements = without(statements, "disable_symlinks")
	}
	for i, statement := range statements {
		statements[i].Block = v.follow(statement.Block)
		if len(statement.Words) < 2 {
			continue
		}
		words := slices.Clone(statement.Words)
		switch parts := OnLoopback.FindStringSubmatch(words[1]); statement.Name() {
		case "proxy_pass", "server":
			if parts != nil && parts[2] == strconv.Itoa(v.Kept.Port) {
				words[1] = parts[1] + strconv.Itoa(cmp.Or(v.Ports[v.Kept.Process], v.Kept.Port)) + parts[3]
			}
		case "root", "alias":
			if manifests.Within(words[1], v.Kept.Folder) {
				words[1] = v.Folder() + strings.TrimPrefix(words[1], v.Kept.Folder)
			}
		}
		statements[i].Words = words
	}
	return statements
}

func without(statements []nginx.Statement, names ...string) []nginx.Statement {
	return slices.DeleteFunc(slices.Clone(statements), func(statement nginx.Statement) bool { return slices.Contains(names, statement.Name()) })
}
