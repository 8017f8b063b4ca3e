// Package dyndns has ddclient keep a domain pointing at a server whose address changes.
//
// Each domain has a configuration, a unit and a timer of its own, so the machine's ddclient.conf and
// ddclient.service stay the owner's. Only what versions 3.9 and later all understand is written.
package dyndns

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"aromba/manifests"
)

// An Entry is one domain, and the account that may change its address.
type Entry struct {
	Domain string
	// Provider is one of the protocols below.
	Provider string
	// Server replaces the provider's own. Zone is for Cloudflare.
	Server, Login, Zone string
	// Finder is the address of a page that tells a visitor's address.
	Finder string
	Token  string
}

// The providers. Many, such as No-IP, deSEC, Dynu and OVH, speak dyndns2.
const (
	DuckDNS    = "duckdns"
	Cloudflare = "cloudflare"
	DynDNS2    = "dyndns2"
)

// UsualFinder is asked unless the owner names another.
const UsualFinder = "https://api.ipify.org"

const duckDomain = ".duckdns.org"

// ddclient gives a meaning to spaces, commas, quotes, "#", "=" and "\", so no value but the token has any.
var (
	serverName = manifests.LazyPattern(`^[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63}){1,8}(:\d{1,5})?(/[a-z0-9/]{1,60})?$`)
	loginName  = manifests.LazyPattern(`^[\w.@+-]{1,200}$`)
	finderURL  = manifests.LazyPattern(`^https://[\w.-]{1,200}(:\d{1,5})?(/[\w./-]{0,200})?$`)
	// It takes all between a password's outer quotes as it is. Two providers then put that in an address or a header.
	anyPassword = manifests.LazyPattern(`^[!-~]{1,500}$`)
	plainToken  = manifests.LazyPattern(`^[\w.-]{1,500}$`)
)

// Complete checks all but the token, and fills in what is left out.
func (e *Entry) Complete() (err error) {
	if e.Domain, err = manifests.CleanDomain(e.Domain); err != nil {
		return err
	}
	e.Finder = cmp.Or(e.Finder, UsualFinder)
	e.Provider, e.Server = strings.ToLower(e.Provider), strings.ToLower(e.Server)
	if e.Provider == "" && strings.HasSuffix(e.Domain, duckDomain) {
		e.Provider = DuckDNS
	}
	switch {
	case len(e.Domain) > 200:
		return errors.New("the domain is over the limit of 200 characters; use a shorter one")
	case e.Provider != DuckDNS && e.Provider != Cloudflare && e.Provider != DynDNS2:
		return errors.New("name the provider with --provider: duckdns, cloudflare, or dyndns2 for No-IP, deSEC, Dynu, OVH and their kin")
	case e.Provider == DuckDNS && !strings.HasSuffix(e.Domain, duckDomain):
		return errors.New("this provider has only names under duckdns.org; give that name, and point your own at it with a CNAME record")
	case e.Provider == DynDNS2 && (e.Server == "" || e.Login == ""):
		return errors.New("dyndns2 needs --server and --login, which the provider's instructions for ddclient give")
	case e.Server != "" && !serverName().MatchString(e.Server):
		return errors.New("write the server like dynupdate.example.com, with no https://")
	case e.Login != "" && !loginName().MatchString(e.Login):
		return errors.New("a login is letters, digits and ._@+-")
	case !finderURL().MatchString(e.Finder):
		return errors.New("write the page that tells this server's address like " + UsualFinder + ", with no query")
	case e.Provider != Cloudflare && e.Zone != "":
		return errors.New("only Cloudflare has zones; leave out --zone")
	case e.Provider != Cloudflare:
		return nil
	}
	labels := strings.Split(e.Domain, ".")
	e.Zone, err = manifests.CleanDomain(cmp.Or(e.Zone, strings.Join(labels[len(labels)-2:], ".")))
	if err == nil && !strings.HasSuffix("."+e.Domain, "."+e.Zone) {
		err = fmt.Errorf("%s is not in the zone %s; name the one that it is in", e.Domain, e.Zone)
	}
	return err
}

// configuration returns ddclient's file.
func (e Entry) configuration() (string, error) {
	if err := e.Complete(); err != nil {
		return "", err
	} else if !anyPassword().MatchString(e.Token) || e.Provider != DynDNS2 && !plainToken().MatchString(e.Token) {
		return "", errors.New("the token is empty, or has a space or another character that ddclient would not send as it is; copy it again")
	}
	host := e.Domain
	if name, isDuck := strings.CutSuffix(host, duckDomain); isDuck && e.Provider == DuckDNS {
		host = name[strings.LastIndexByte(name, '.')+1:]
	}
	text := "# Written by \"aromba app dns\".\nssl=yes\nuse=web\n"
	set := func(name, value string) {
		if value != "" {
			text += name + "='" + value + "'\n"
		}
	}
	set("web", e.Finder)
	set("protocol", e.Provider)
	set("server", e.Server)
	set("zone", e.Zone)
	set("login", e.Login)
	set("password", e.Token)
	return text + host + "\n", nil
}
