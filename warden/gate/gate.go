// Package gate is the only way to the network for the Worker, which has a [List] of hosts, and for a
// skill, which has a [Pass]. The Warden judges the name, dials it, and judges each address that it
// leads to. For the Worker and for a chore it then pipes the bytes, and TLS ends with them.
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
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/wire"
	"aromba/warden/integrity"
)

// A List is network.toml: the one host that may be reached for each purpose.
type List map[string]Host

const (
	// ForRelay is the purpose of a remote relay's host, which only pairing lists.
	ForRelay = "relay"
	// ForDocs begins the purpose of each host that the web tool may reach.
	ForDocs = "docs:"
)

// A Host is a name or an address, with a port.
type Host struct {
	Address string `toml:"address"`
	// Plain is set for HTTP without TLS, which may lead only to a local or private address.
	Plain bool `toml:"plain,omitempty"`
	// Known has the addresses that the name has led to, for when it cannot be looked up.
	Known []netip.Addr `toml:"known,omitempty"`
}

// Load reads the list at path, which is empty if there is no file.
func Load(path string) (List, error) {
	list := List{}
	content, err := integrity.Read(path)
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
	list[purpose] = host
	if host.Address == "" {
		delete(list, purpose)
	}
	content, err := toml.Marshal(list)
	if err != nil {
		return nil, err
	}
	return list, integrity.Write(path, content)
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
	usualPort := "443"
	if plain {
		usualPort = "80"
	}
	port := cmp.Or(parsed.Port(), usualPort)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return Host{}, wire.Errorf(wire.Invalid, "%s is not a port; use one from 1 to 65535", port)
	}
	host := Host{Address: net.JoinHostPort(name, port), Plain: plain}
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

func (h Host) permits(address netip.Addr) error {
	switch scope := scopeOf(address); {
	case scope == special:
		return wire.Errorf(wire.Refused, "%s is a link-local, multicast or reserved address, which the Worker never reaches; name another", address)
	case h.Plain && scope == public:
		return wire.Errorf(wire.Refused, "plain HTTP is only for a local or private address, and %s is public; use https://", address)
	}
	return nil
}

// Dial connects to an address that is on the list.
func (l List) Dial(ctx context.Context, address string) (net.Conn, error) {
	for _, host := range l {
		if strings.EqualFold(host.Address, address) {
			return host.Dial(ctx, nil)
		}
	}
	return nil, wire.Errorf(wire.Denied, "%.100q is not among the hosts that the Worker may reach; \"aromba key\" lists the model's", address)
}

// brief bounds each try at a host with known addresses, so that there is time for the next.
const brief = 3 * time.Second

// LookUp returns where the host's name leads now, in order. The resolver is the machine's if it is nil.
func (h Host) LookUp(ctx context.Context, resolver *net.Resolver) ([]netip.Addr, error) {
	ctx, stop := context.WithTimeout(ctx, brief)
	defer stop()
	name, _, _ := net.SplitHostPort(h.Address)
	addresses, err := resolver.LookupNetIP(ctx, "ip", name)
	for i := range addresses {
		addresses[i] = addresses[i].Unmap()
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return addresses[:min(len(addresses), 8)], err
}

// Dial connects to the host by its name or, if that cannot be looked up, at a known address.
func (h Host) Dial(ctx context.Context, resolver *net.Resolver) (conn net.Conn, err error) {
	judge := func(target netip.AddrPort) error { return h.permits(target.Addr()) }
	if len(h.Known) > 0 {
		_, err = h.LookUp(ctx, resolver)
	}
	if err == nil {
		return dial(ctx, resolver, h.Address, judge)
	}
	_, port, _ := net.SplitHostPort(h.Address)
	for i := 0; i < len(h.Known) && err != nil; i++ {
		try, stop := context.WithTimeout(ctx, brief)
		conn, err = dial(try, resolver, net.JoinHostPort(h.Known[i].String(), port), judge)
		stop()
	}
	return conn, err
}

// Send makes a request of the Warden's own. It reaches that host alone, and follows no redirect.
func Send(request *http.Request) (*http.Response, error) {
	host, err := HostOf(request.Context(), request.URL.Scheme+"://"+request.URL.Host)
	if err != nil {
		return nil, err
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: 64 << 10,
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return host.Dial(ctx, nil) }}}
	return client.Do(request)
}

// dial judges each address at the last moment, since a name may lead elsewhere each time that it is looked up.
func dial(ctx context.Context, resolver *net.Resolver, endpoint string, judge func(netip.AddrPort) error) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 15 * time.Second, Resolver: resolver, Control: func(_, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return judge(target)
	}}
	return dialer.DialContext(ctx, "tcp", endpoint)
}

// Pipe copies both ways until either side ends, and closes both.
func Pipe(near, remote net.Conn) {
	copyAndClose := func(to, from net.Conn) {
		io.Copy(to, from)
		to.Close()
		from.Close()
	}
	go copyAndClose(remote, near)
	copyAndClose(near, remote)
}
