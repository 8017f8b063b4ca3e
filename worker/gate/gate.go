// Package gate is the Worker's only way to the network, but for its relay. The Warden makes each connection, and pipes its bytes.
package gate

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"aromba/internal/wire"
)

// A Dial connects to a host and port.
type Dial func(ctx context.Context, address string) (net.Conn, error)

// ToListedHosts looks at the list first, since the Warden takes a request for any other host as a sign of a takeover.
func ToListedHosts(warden *wire.Client) Dial {
	return func(ctx context.Context, address string) (net.Conn, error) {
		open, err := wire.Hosts.Send(ctx, warden, wire.None{})
		if err != nil {
			return nil, err
		}
		address = strings.ToLower(address)
		if !slices.Contains(open, address) {
			return nil, wire.Errorf(wire.Refused, "%.100q is not among the hosts that Aromba may reach, which \"aromba network\" lists", address)
		}
		return wire.Dial.Open(ctx, warden, wire.HostPort{Address: address})
	}
}

// ToReleases leads to the one host that the Warden has for them, whatever the address.
func ToReleases(warden *wire.Client) Dial {
	return func(ctx context.Context, _ string) (net.Conn, error) {
		return wire.DialReleases.Open(ctx, warden, wire.None{})
	}
}

// Transport dials anew for each request, so that no connection outlasts its host's place on the list.
func Transport(dial Dial) *http.Transport {
	return &http.Transport{
		DialContext:            func(ctx context.Context, _, address string) (net.Conn, error) { return dial(ctx, address) },
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: 64 << 10,
	}
}

var usualPorts = map[string]string{"http": "80", "https": "443"}

// HostPort returns what a request for an address dials, as the Warden's lists spell it.
func HostPort(address *url.URL) string {
	return net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), usualPorts[address.Scheme]))
}

// WithoutAddress takes off the words that net/http puts around an error. They repeat the address, which may be a secret.
func WithoutAddress(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
