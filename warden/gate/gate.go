// Package gate is the Worker's only way to the network. The Warden dials a listed host and pipes
// the bytes, and TLS ends in the Worker.
//
// The socket itself is never handed over: its holder could connect it again, to anywhere.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

// A List is network.toml: the one host that may be reached for each purpose.
type List map[string]Host

// A Host is a name or an address, with a port.
type Host struct {
	Address string `toml:"address"`
	// Plain is set for HTTP without TLS, which may lead only to a local or private address.
	Plain bool `toml:"plain,omitempty"`
}

// Load reads the list at path, which is empty if there is no file.
func Load(path string) (List, error) {
	list := List{}
	content, err := os.ReadFile(path)
	if err == nil {
		err = toml.Unmarshal(content, &list)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s cannot be read (%w); remove it, then run \"aromba key\" again", path, err)
	}
	return list, nil
}

// With saves and returns a list in which a purpose has the given host, or none if that is zero.
func (l List) With(path, purpose string, host Host) (List, error) {
	list := List{}
	maps.Copy(list, l)
	if list[purpose] = host; host == (Host{}) {
		delete(list, purpose)
	}
	content, err := toml.Marshal(list)
	if err != nil {
		return nil, err
	}
	return list, layout.Save(path, content, 0o600)
}

// HostOf returns the host that an address given by the owner leads to.
func HostOf(ctx context.Context, address string) (Host, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return Host{}, wire.Errorf(wire.Invalid, "that is not an address; write it like https://api.example.com/v1")
	}
	if parsed.User != nil || strings.ContainsAny(address, "?#") {
		return Host{}, wire.Errorf(wire.Invalid, "the address has a user, a password, a ? or a # in it; leave that out, and give the key when asked")
	}
	name, plain := strings.ToLower(parsed.Hostname()), parsed.Scheme == "http"
	// The Worker would dial such a name in its other spelling, and be denied.
	if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return Host{}, wire.Errorf(wire.Invalid, "%q has letters beyond ASCII; write it in its xn-- form", name)
	}
	port := cmp.Or(parsed.Port(), map[bool]string{true: "80", false: "443"}[plain])
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return Host{}, wire.Errorf(wire.Invalid, "%s is not a port; use one from 1 to 65535", port)
	}
	host := Host{net.JoinHostPort(name, port), plain}
	if literal, err := netip.ParseAddr(name); err == nil {
		return host, host.permits(literal)
	}
	if !plain {
		return host, nil
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	if err != nil {
		return Host{}, wire.Errorf(wire.Refused, "plain HTTP is only for a local or private address, and %s cannot be looked up; use https://, or its address", name)
	}
	return host, host.permits(addresses[0])
}

// sharedSpace is where carriers and mesh networks such as Tailscale put private machines.
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

func (h Host) permits(address netip.Addr) error {
	switch address = address.Unmap(); {
	case address.IsLinkLocalUnicast() || address.IsMulticast():
		return wire.Errorf(wire.Refused, "%s is a link-local or multicast address, which Aromba never reaches; name another", address)
	case h.Plain && !address.IsLoopback() && !address.IsUnspecified() && !address.IsPrivate() && !sharedSpace.Contains(address):
		return wire.Errorf(wire.Refused, "plain HTTP is only for a local or private address, and %s is public; use https://", address)
	}
	return nil
}

// Dial connects to an address that is on the list.
func (l List) Dial(ctx context.Context, address string) (net.Conn, error) {
	for _, host := range l {
		if !strings.EqualFold(host.Address, address) {
			continue
		}
		// Judged at each dial, since a name may lead elsewhere than when it was listed.
		dialer := net.Dialer{Timeout: 15 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
			target, err := netip.ParseAddrPort(resolved)
			if err != nil {
				return err
			}
			return host.permits(target.Addr())
		}}
		return dialer.DialContext(ctx, "tcp", host.Address)
	}
	return nil, wire.Errorf(wire.Denied, "%.100q is not among the hosts that the Worker may reach; \"aromba key\" lists the model's", address)
}

// Pipe copies both ways until either side ends, and closes both.
func Pipe(worker, remote net.Conn) {
	copyAndClose := func(to, from net.Conn) {
		io.Copy(to, from)
		to.Close()
		from.Close()
	}
	go copyAndClose(remote, worker)
	copyAndClose(worker, remote)
}
