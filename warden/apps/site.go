package apps

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"aromba/manifests"
	"aromba/warden/nginx"
	"aromba/warden/sites"
)

var say = nginx.Say

// SiteFile is where an app's nginx file lies. Its name sorts last, since nginx makes the first
// server of a port the default one.
func SiteFile(app string) string {
	folder := "/etc/nginx/sites-enabled"
	if _, absent := os.Stat(folder); absent != nil { // nginx's own packages have none
		folder = "/etc/nginx/conf.d"
	}
	return filepath.Join(folder, sites.AppPrefix+app+".conf")
}

var proofName = filepath.Join(home.Apps(), "dashboard-secret")

// ProofFile is root's alone, and has the header by which the dashboard knows nginx.
func ProofFile() string { return proofName + ".conf" }

// Logs returns the files that nginx writes for an app. Debian rotates all with such names.
func (v Version) Logs() (requests, errors string) {
	start := "/var/log/nginx/aromba-" + v.App.Name
	return cmp.Or(v.Kept.AccessLog, start+".access.log"), cmp.Or(v.Kept.ErrorLog, start+".error.log")
}

// ChallengePath is where every site serves the folder of challenges, without HTTPS.
const ChallengePath = "/.well-known/acme-challenge/"

// IsCertified reports whether a domain is served with HTTPS.
func (v Version) IsCertified(domain string) bool {
	return slices.Contains(v.Certificate.Domains, domain)
}

// Site renders a version's nginx file, which is empty if it needs none. A router takes its apps from applied.
func Site(v Version, applied map[string]Version) (string, error) {
	own, statements, err := raw(v)
	if err != nil {
		return "", err
	}
	served, err := v.serve(own, applied)
	if err != nil {
		return "", err
	} else if v.Kept.Site != "" {
		statements, served = v.keptServers(statements, own)
		v.App.Domains = slices.DeleteFunc(slices.Clone(v.App.Domains), v.Kept.has)
	} else if v.App.Name == manifests.Dashboard {
		// As nginx's first site it would get every name. With a pattern, a lost file does not stop nginx.
		served = append(served, say("if", "($host", "!=", "$server_name)").With(say("return", "421")), say("include", proofName+"*.conf"))
	}
	plain := slices.DeleteFunc(slices.Clone(v.App.Domains), v.IsCertified)
	secure := slices.DeleteFunc(slices.Clone(v.App.Domains), func(domain string) bool { return !v.IsCertified(domain) })
	if len(plain) > 0 && v.App.Name == manifests.Dashboard {
		statements = append(statements, v.plainServer(plain, toHTTPS))
	} else if len(plain) > 0 {
		statements = append(statements, v.plainServer(plain, served))
	}
	if len(secure) > 0 {
		statements = append(statements, v.plainServer(secure, toHTTPS), v.secureServer(secure, served))
	}
	if len(statements) == 0 {
		return "", nil
	}
	return heading(v.App.Name) + "\n" + nginx.Format(statements), nil
}

var toHTTPS = []nginx.Statement{say("location", "/").With(say("return", "308", "https://$host$request_uri"))}

func (v Version) secureServer(domains []string, body []nginx.Statement) nginx.Statement {
	return v.server(domains, []string{"443", "ssl"}, append([]nginx.Statement{
		say("ssl_certificate", v.Certificate.Chain), say("ssl_certificate_key", v.Certificate.Key), say("ssl_protocols", "TLSv1.2", "TLSv1.3"),
	}, body...))
}

func (v Version) plainServer(domains []string, body []nginx.Statement) nginx.Statement {
	return v.server(domains, []string{"80"}, append(slices.Clip(body),
		say("location", "^~", ChallengePath).With(say("root", home.Challenges()), say("allow", "all"), say("auth_basic", "off"))))
}

func (v Version) server(domains, listen []string, body []nginx.Statement) nginx.Statement {
	head := []nginx.Statement{say(append([]string{"listen"}, listen...)...)}
	if _, noIPv6 := os.Stat("/proc/net/if_inet6"); noIPv6 == nil {
		head = append(head, say(append([]string{"listen", "[::]:" + listen[0]}, listen[1:]...)...))
	}
	requests, errors := v.Logs()
	head = append(head, say(append([]string{"server_name"}, domains...)...), say("access_log", requests), say("error_log", errors))
	return say("server").With(slices.Concat(head, withinFolder, body)...)
}

// withinFolder keeps nginx, which may read more than the app, to the folders that a site names.
var withinFolder = []nginx.Statement{
	// The app can plant a link at any time.
	say("disable_symlinks", "on"),
	// It can also answer "X-Accel-Redirect: -old/a", which nginx would put right after the root's name.
	say("rewrite", "^(?!/)", "/.no-such-path", "last"),
}
