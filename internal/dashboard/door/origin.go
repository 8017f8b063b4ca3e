package door

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"aromba/internal/wire"
)

// thisMachine stands for every loopback address, since a program here may choose among millions.
const thisMachine = "this machine"

// An origin is how a request came.
type origin struct {
	// from is the browser's address, as far as that is known.
	from string
	// network is what limits count by.
	network string
	// published is by nginx. private is by the tunnel's own name, which only the terminal tells.
	published, private bool
}

// originOf reports false for a request that is not addressed to the dashboard. It believes a
// forwarded address only from the nginx site that knows the proof.
func originOf(r *http.Request, place wire.Dashboard) (_ origin, ours bool) {
	host := hostName(r.Host)
	// A proxy of another name may have put our address in the place of its own.
	page, err := url.Parse(r.Header.Get("Origin"))
	hasOtherName := err == nil && page.Host != "" && hostName(page.Host) != host
	if hasOtherName && r.Header.Get("Sec-Fetch-Site") == "same-origin" {
		return origin{}, false
	}
	switch proof := r.Header.Get(wire.ProxyHeader); {
	case proof != "":
		from, network := addressIn(r.Header.Get("X-Real-IP"))
		isProven := isSame(fmt.Sprintf("%x", sha256.Sum256([]byte(proof))), place.Nginx)
		return origin{from: from, network: network, published: true}, host == place.Domain && isProven
	case place.Tunnel != "" && isSame(host, place.Tunnel):
		return origin{from: "the tunnel", private: true}, true
	}
	return origin{from: thisMachine, network: thisMachine}, host == "127.0.0.1" || host == "localhost" || host == "::1"
}

func hostName(withPort string) string { return strings.ToLower((&url.URL{Host: withPort}).Hostname()) }

// addressIn takes an IPv6 network for one sender, since each has a whole one.
func addressIn(text string) (from, network string) {
	address, err := netip.ParseAddr(text)
	if address = address.Unmap(); err != nil || address.IsLoopback() {
		return thisMachine, thisMachine
	}
	return address.String(), netip.PrefixFrom(address, min(address.BitLen(), 64)).Masked().String()
}

// isFromAnotherPage goes by what the browser says. A SameSite cookie is not enough: an app on a sibling
// subdomain, or on another port, is the same site. Such a page may link to the dashboard and no more.
func isFromAnotherPage(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	isLink := r.Header.Get("Sec-Fetch-Mode") == "navigate" && r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "same-site" || site == "cross-site") && !isLink || new(http.CrossOriginProtection).Check(r) != nil
}
