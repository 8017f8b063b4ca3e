package adoption

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strings"

	"aromba/manifests"
	"aromba/warden/apps"
)

// takePort finds the port by which the site reaches the unit.
func (c *conversion) takePort(site directives) error {
	targets := site.targets()
	for _, target := range targets {
		if port := localPort(target.value()); slices.Contains(c.Ports, port) {
			c.kept.Port, c.places["port"] = port, target.place
			return nil
		}
	}
	if len(targets) > 0 {
		return targets[0].refuse("%s does not listen on port %d; name the unit that does", c.Unit, localPort(targets[0].value()))
	}
	return nil
}

func (c *conversion) takeSite(site directives) error {
	var main directive
	var body directives
	for _, d := range site {
		if d.name() != "server" {
			c.kept.Beside = append(c.kept.Beside, d.statement())
			continue
		}
		server, rest, err := c.takeFrame(d)
		if err != nil {
			return err
		}
		if server.Main && main.words != nil {
			return d.refuse("this server and that of line %d both serve, and an app has one that does; join them, or give each a file", main.line)
		} else if server.Main {
			main, body = d, rest
		} else {
			server.Body = rest.statements()
		}
		c.kept.Servers = append(c.kept.Servers, server)
	}
	if main.words == nil {
		first := append(site.named("server"), directive{place: place{c.Site.Path, 1}})[0]
		return first.refuse("no server has a root or a proxy_pass, so there is no app; leave this site as it is")
	} else if len(c.mainServer().Domains()) == 0 {
		return main.refuse("this server has no domain, and an app is found by one; add one to its server_name")
	}
	c.places["domains"] = main.place
	c.takeLogs(main)
	c.takeBody(main, body, site)
	return nil
}

func (c *conversion) mainServer() *apps.KeptServer {
	return &c.kept.Servers[slices.IndexFunc(c.kept.Servers, func(server apps.KeptServer) bool { return server.Main })]
}

// takeFrame takes a server's names, addresses, TLS and logs, and returns the rest.
func (c *conversion) takeFrame(d directive) (server apps.KeptServer, body directives, err error) {
	const frame = "listen ssl ssl_* http2 http3 quic_* access_log error_log disable_symlinks"
	for _, inner := range d.within {
		// certbot's include holds nothing but TLS.
		if flat := (directives{inner}).inlined(); len(flat.named(frame)) == len(flat) {
			server.Frame = append(server.Frame, inner.statement())
			server.Secure = server.Secure || inner.name() == "listen" && slices.Contains(inner.words, "ssl") || inner.name() == "ssl" && inner.value() == "on"
		} else if inner.name() != "server_name" {
			body = append(body, inner)
		}
	}
	for _, names := range d.within.named("server_name") {
		for _, name := range names.words[1:] {
			_, noAddress := netip.ParseAddr(strings.Trim(name, "[]"))
			if _, err := manifests.CleanDomain(name); err != nil && noAddress != nil && strings.ContainsAny(name, ".*~$") {
				return server, nil, names.refuse("%v", err)
			}
			server.Names = append(server.Names, name)
		}
	}
	for _, domain := range server.Domains() {
		if !slices.Contains(c.app.Domains, domain) {
			c.app.Domains = append(c.app.Domains, domain)
		}
	}
	server.Main = serves(body)
	return server, body, c.takeCertificate(d, server)
}

// serves is false for a server that only redirects, though it may have a root for proving its domain.
func serves(body directives) bool {
	if len(body.named("return")) > 0 {
		return false
	} else if _, proxies := body.find("proxy_pass"); proxies {
		return true
	}
	_, hasFiles := body.find("root alias")
	top, _ := topLocation(body)
	return hasFiles && len(top.within.named("return")) == 0
}

func (c *conversion) takeCertificate(d directive, server apps.KeptServer) error {
	chains, keys := d.within.named("ssl_certificate"), d.within.named("ssl_certificate_key")
	if len(chains) == 0 || len(keys) == 0 {
		return nil
	} else if !path.IsAbs(chains[0].value()) || strings.Contains(chains[0].value(), "$") {
		return chains[0].refuse("a certificate is watched by its whole path; write that out")
	}
	certificate := &c.Version.Certificate
	if certificate.Chain == "" || server.Main {
		certificate.Chain, certificate.Key, c.kept.Chain = chains[0].value(), keys[0].value(), chains[0].value()
	}
	certificate.Domains = slices.Compact(slices.Sorted(slices.Values(append(certificate.Domains, server.Domains()...))))
	return nil
}

func (c *conversion) takeLogs(main directive) {
	file := func(name string) string {
		for _, log := range main.within.named(name) {
			if path.IsAbs(log.value()) && !strings.Contains(log.value(), "$") && !manifests.Within(log.value(), "/dev") {
				return log.value()
			}
		}
		return ""
	}
	if c.kept.AccessLog, c.kept.ErrorLog = file("access_log"), file("error_log"); cmp.Or(c.kept.AccessLog, c.kept.ErrorLog) == "" {
		c.note(`Its requests stay in nginx's shared log, so "aromba app logs %s" does not show them.`, c.Name)
	}
}
