package adoption

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"aromba/manifests"
	"aromba/warden/apps"
	"aromba/warden/nginx"
)

// takeBody parts the main server's body into routes, raw statements and what is kept.
func (c *conversion) takeBody(main directive, body, site directives) {
	top, _ := topLocation(body)
	if roots := append(top.within.named("root"), body.named("root")...); c.Unit == "" && len(roots) > 0 {
		c.app.Workdir, c.places["workdir"] = path.Clean(roots[0].value()), roots[0].place
	}
	c.places["/"] = main.place
	if top.words != nil {
		c.places["/"] = top.place
	}
	var rest directives
	for _, d := range body {
		route, isRoute := c.routeOf(d, body, site)
		if !isRoute || slices.ContainsFunc(c.app.Routes, func(other manifests.Route) bool { return other.Path == route.Path }) {
			rest = append(rest, d)
			continue
		}
		c.app.Routes, c.kept.Routes = append(c.app.Routes, route), append(c.kept.Routes, keptRoute(route, d))
	}
	c.rest = c.takeRaw(rest)
}

// prefixOf returns the path of a location that matches by its beginning.
func prefixOf(d directive) string {
	if d.name() == "location" && (len(d.words) == 2 || len(d.words) == 3 && d.value() == "^~") {
		return d.words[len(d.words)-1]
	}
	return ""
}

func topLocation(body directives) (directive, int) {
	at := slices.IndexFunc(body, func(d directive) bool { return prefixOf(d) == "/" })
	if at < 0 {
		return directive{}, at
	}
	return body[at], at
}

// routeOf returns the route that says what a location does, if one can.
func (c *conversion) routeOf(d directive, body, site directives) (route manifests.Route, isRoute bool) {
	prefix := prefixOf(d)
	route.Path = path.Clean(prefix)
	if !regexp.MustCompile(`^(/[\w~@-][\w.~@-]*)*/?$`).MatchString(prefix) || prefix == "" || len(d.within.named("return rewrite internal")) > 0 {
		return route, false
	}
	for _, limit := range d.within.named("client_max_body_size") {
		route.MaxBody = sizeOf(limit.value())
	}
	if passes := d.within.named("proxy_pass"); len(passes) > 0 {
		route.To = manifests.Web
		route.WebSocket = slices.ContainsFunc(d.within.named("proxy_set_header"), func(header directive) bool { return strings.EqualFold(header.value(), "Upgrade") })
		return route, c.leadsToApp(passes[0].value(), prefix, site)
	}
	folder := ""
	if aliases, roots := d.within.named("alias"), append(d.within.named("root"), body.named("root")...); len(aliases) > 0 {
		folder = path.Clean(aliases[0].value())
	} else if len(roots) > 0 {
		folder = path.Join(roots[0].value(), prefix)
	}
	for _, try := range d.within.named("try_files") {
		last := try.words[len(try.words)-1]
		if route.SPAFallback = last == path.Join(prefix, "index.html"); !route.SPAFallback && last != "=404" {
			return route, false
		}
	}
	_, err := manifests.CleanAppPath(folder)
	route.Static = path.Clean("./" + strings.TrimPrefix(folder, c.app.Workdir))
	return route, err == nil && c.app.Workdir != "" && manifests.Within(folder, c.app.Workdir) && c.IsFolder(folder)
}

// leadsToApp reports whether a proxy_pass hands the unit each address as it came.
func (c *conversion) leadsToApp(target, prefix string, site directives) bool {
	address, isPlain := strings.CutPrefix(target, "http://")
	host, _, _ := strings.Cut(address, "/")
	if address != host && address != host+prefix {
		return false
	}
	for _, upstream := range site.named("upstream") {
		if servers := upstream.within.named("server"); upstream.value() == host && len(servers) == 1 {
			host = servers[0].value()
		}
	}
	return isPlain && c.kept.Port != 0 && localPort(host) == c.kept.Port
}

// sizeOf returns nothing for no limit, which only the kept location can say.
func sizeOf(text string) *manifests.Size {
	if strings.Trim(text, "0123456789") == "" {
		text += "b"
	}
	var size manifests.Size
	if size.UnmarshalText([]byte(text)) != nil {
		return nil
	}
	return &size
}

func keptRoute(route manifests.Route, location directive) apps.KeptRoute {
	carried := slices.DeleteFunc(location.within.inlined(), func(d directive) bool {
		return among("proxy_pass proxy_http_version root alias try_files disable_symlinks", d.name()) ||
			d.name() == "client_max_body_size" && route.MaxBody != nil ||
			d.name() == "proxy_set_header" && among("upgrade connection", strings.ToLower(d.value()))
	})
	return apps.KeptRoute{Route: route, Location: directives{location}.statements(), Carried: carried.statements()}
}

// takeRaw moves to the manifest what it may say, and returns the rest. Raw statements are rendered
// after the kept ones, so one stays if it must come before another that does.
func (c *conversion) takeRaw(body directives) (rest directives) {
	var raw []nginx.Statement
	var pinned []string
	for _, d := range slices.Backward(body) {
		said := d
		// Without a unit, this location may be all that the manifest has, so its includes are copied in.
		if _, proxies := d.within.find("proxy_pass"); proxies && c.Unit == "" {
			said.within = d.within.inlined()
		}
		if !slices.Contains(pinned, orderOf(d)) && !c.mustFollow(said) && apps.MaySay(c.app, said.statement()) {
			raw = slices.Insert(raw, 0, said.statement())
			continue
		}
		rest = slices.Insert(rest, 0, d)
		for _, kept := range (directives{d}).inlined() {
			pinned = append(pinned, orderOf(kept))
		}
	}
	c.app.Proxy.RawServer = nginx.Format(raw)
	return rest
}

// orderOf is the same for two directives whose order matters.
func orderOf(d directive) string {
	switch {
	case among("if return rewrite set break", d.name()):
		return "rewrite"
	case among("allow deny", d.name()):
		return "allow"
	case d.name() == "location" && !strings.HasPrefix(d.value(), "~"):
		return strings.Join(d.words, " ")
	}
	return d.name()
}

// mustFollow is true for what has a secret, and for what must move with the app's port or folder.
func (c *conversion) mustFollow(top directive) bool {
	for d := range (directives{top}).all() {
		if among("root alias", d.name()) || d.name() == "proxy_pass" && c.kept.Port != 0 && localPort(d.value()) == c.kept.Port {
			return true
		} else if HasSecret(strings.Join(d.words, " ")) || len(d.words) > 2 && HasSecret(d.value()+": "+strings.Join(d.words[2:], " ")) {
			return true
		}
	}
	return false
}

// settleRoutes keeps the routes as the manifest was read, with the one for "/" that reading may add.
func (c *conversion) settleRoutes() error {
	if c.Site.Path == "" {
		return nil
	}
	app := c.Version.App
	if c.Unit != "" && c.kept.Port == 0 && app.Listens(c.kept.Process) {
		return c.places["/"].refuse("this does not reach %s by a port of this machine, as a route does; have it listen on one", c.Unit)
	}
	for i, route := range app.Routes {
		if i == len(c.kept.Routes) {
			c.kept.Routes = append(c.kept.Routes, apps.KeptRoute{})
			if top, at := topLocation(c.rest); at >= 0 {
				c.kept.Routes[i], c.rest = keptRoute(route, top), slices.Delete(c.rest, at, at+1)
			}
		}
		c.kept.Routes[i].Route = route
	}
	c.mainServer().Body = c.rest.statements()
	return nil
}
