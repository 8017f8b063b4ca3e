package manifests

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

var (
	hostPattern = LazyPattern(`^(\[[0-9A-Fa-f:.]+\]|[\w-]+(?:\.[\w-]+)*)\.?(?::([0-9]{1,9}))?$`)
	// A resolver takes a name that ends like this for an address: 2130706433, 0x7f.1 and 0177.0.0.1 are all 127.0.0.1.
	numericEnding = LazyPattern(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
	sharedRange   = netip.MustParsePrefix("100.64.0.0/10")
	usualPorts    = map[string]string{"https": "443", "http": "80"}
)

const maxHostName = 253

// Endpoint returns the one spelling, host:port, of a host as a manifest writes it. A bare host
// means port 443. It returns "" for what no manifest can name.
func Endpoint(host string) string {
	name, port, err := splitHost(host)
	if err != nil {
		return ""
	}
	return name + ":" + cmp.Or(port, usualPorts["https"])
}

// EndpointOf returns the [Endpoint] that an http or https address leads to, or "" if it has none.
func EndpointOf(address *url.URL) string {
	usual, known := usualPorts[address.Scheme]
	if !known {
		return ""
	}
	return Endpoint(net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), usual)))
}

// NamesLocal reports whether an [Endpoint] says outright that it is this machine or on its private network.
func NamesLocal(endpoint string) bool {
	place, _ := netip.ParseAddrPort(endpoint)
	address := place.Addr()
	isNearby := address.IsPrivate() || address.IsLinkLocalUnicast() || sharedRange.Contains(address)
	return namesLoopback(endpoint) || address.IsUnspecified() || isNearby
}

func namesLoopback(endpoint string) bool {
	place, _ := netip.ParseAddrPort(endpoint)
	return place.Addr().IsLoopback() || strings.HasPrefix(endpoint, "localhost:")
}

// cleanHost is the endpoint without the port that goes without saying.
func cleanHost(host string) (string, error) {
	_, _, err := splitHost(host)
	return shortHost(Endpoint(host)), err
}

func shortHost(endpoint string) string { return strings.TrimSuffix(endpoint, ":"+usualPorts["https"]) }

// splitHost returns each part in its one spelling, and no port if none is written.
func splitHost(host string) (name, port string, err error) {
	parts := hostPattern().FindStringSubmatch(host)
	if parts == nil || len(parts[1]) > maxHostName {
		return "", "", fmt.Errorf(`%.80q is not a host; write it like "api.example.com", with no scheme, path or wildcard`, host)
	}
	if name = strings.ToLower(parts[1]); name[0] == '[' || numericEnding().MatchString(name) {
		address, err := netip.ParseAddr(strings.Trim(name, "[]"))
		if err != nil {
			return "", "", fmt.Errorf(`%.80q is not a plain IP address; write it like "192.0.2.1" or "[2001:db8::1]"`, host)
		}
		name = address.Unmap().String()
		if address.Unmap().Is6() {
			name = "[" + name + "]"
		}
	}
	if parts[2] == "" {
		return name, "", nil
	}
	number, err := strconv.ParseUint(parts[2], 10, 16)
	if err != nil || number == 0 {
		return "", "", fmt.Errorf("%s is not a port; use one from 1 to 65535", parts[2])
	}
	return name, strconv.FormatUint(number, 10), nil
}

// errNoAddress does not repeat the address, which may hold a password.
var errNoAddress = errors.New("it is not an address like https://example.com/path, with no password in it")

func webAddress(text string) (*url.URL, bool) {
	address, err := url.Parse(text)
	return address, err == nil && len(text) <= maxAddress && IsLine(text) && address.User == nil && EndpointOf(address) != ""
}
