package worker

import (
	"context"
	"net"
	"slices"
	"strings"

	"aromba/internal/wire"
)

// A gate is the Worker's only way to the network, but for its relay.
type gate struct{ warden *wire.Client }

// dial looks at the list first, since the Warden takes a request for any other host as a sign of a takeover.
func (g gate) dial(ctx context.Context, address string) (net.Conn, error) {
	open, err := wire.Hosts.Send(ctx, g.warden, wire.None{})
	if err != nil {
		return nil, err
	}
	if address = strings.ToLower(address); !slices.Contains(open, address) {
		return nil, wire.Errorf(wire.Refused, "%.100q is not among the hosts that Aromba may reach, which \"aromba network\" lists", address)
	}
	return wire.Dial.Open(ctx, g.warden, wire.HostPort{Address: address})
}

// dialReleases leads to the one host that the Warden has for them, whatever the address.
func (g gate) dialReleases(ctx context.Context, _ string) (net.Conn, error) {
	return wire.DialReleases.Open(ctx, g.warden, wire.None{})
}
