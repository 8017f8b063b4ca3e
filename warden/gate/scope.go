package gate

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// A scope is how far from this machine an address lies.
type scope int

const (
	public scope = iota
	// private is this machine and its own networks.
	private
	// special is where clouds hand out credentials, and where no ordinary server is.
	special
)

// ranges are those that netip has no name for.
var ranges = map[netip.Prefix]scope{
	netip.MustParsePrefix("0.0.0.0/8"):        private,
	netip.MustParsePrefix("100.64.0.0/10"):    private, // carriers, and mesh networks such as Tailscale
	netip.MustParsePrefix("198.18.0.0/15"):    private, // laboratories, and some VPNs
	netip.MustParsePrefix("fec0::/10"):        private,
	netip.MustParsePrefix("192.0.0.0/24"):     special,
	netip.MustParsePrefix("168.63.129.16/32"): special, // Azure's own services
	netip.MustParsePrefix("240.0.0.0/4"):      special,
	// These two hold an IPv4 address too, but not in one known place.
	netip.MustParsePrefix("64:ff9b:1::/48"): special,
	netip.MustParsePrefix("2001::/32"):      special,
}

// disguises are the IPv6 ranges that stand for an IPv4 address, which follows the prefix.
var disguises = []netip.Prefix{
	netip.MustParsePrefix("::ffff:0:0/96"),   // mapped
	netip.MustParsePrefix("::ffff:0:0:0/96"), // translated
	netip.MustParsePrefix("::/96"),           // compatible
	netip.MustParsePrefix("64:ff9b::/96"),    // NAT64
	netip.MustParsePrefix("2002::/16"),       // 6to4
}

// IsPublic reports whether the internet could reach an address.
func IsPublic(address netip.Addr) bool { return scopeOf(address) == public }

func scopeOf(address netip.Addr) scope {
	address = address.WithZone("") // which would keep it out of every prefix
	switch {
	case address.IsLoopback() || address.IsUnspecified() || address.IsPrivate():
		return private
	case address.IsLinkLocalUnicast() || address.IsMulticast():
		return special
	}
	for _, prefix := range disguises {
		if prefix.Contains(address) {
			return scopeOf(netip.AddrFrom4([4]byte(address.AsSlice()[prefix.Bits()/8:])))
		}
	}
	for prefix, scope := range ranges {
		if prefix.Contains(address) {
			return scope
		}
	}
	return public
}

// behindFirewall reports whether a public address is this machine's own, on a port other than the
// web's. A connection from inside would pass the firewall that keeps such a port closed.
func behindFirewall(target netip.AddrPort, own func() ([]net.Addr, error)) bool {
	if target.Port() == 80 || target.Port() == 443 {
		return false
	}
	addresses, err := own()
	return err != nil || among(target.Addr(), addresses)
}

func among(wanted netip.Addr, addresses []net.Addr) bool {
	return slices.ContainsFunc(addresses, func(address net.Addr) bool {
		prefix, _ := netip.ParsePrefix(address.String())
		return prefix.Addr() == wanted
	})
}

// DialOwn connects to a listener of this machine's, and to no address that another has.
func DialOwn(ctx context.Context, listener netip.AddrPort) (net.Conn, error) {
	return dial(ctx, nil, listener.String(), func(target netip.AddrPort) error {
		if target.Addr().IsLoopback() {
			return nil
		}
		if addresses, err := net.InterfaceAddrs(); err != nil || !among(target.Addr(), addresses) {
			return fmt.Errorf("%s is not an address of this machine", target.Addr())
		}
		return nil
	})
}
