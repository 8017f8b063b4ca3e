package gate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"aromba/manifests"
)

// A Pass is where a skill may connect.
type Pass struct {
	// Hosts are the manifest's, each with its port. All that is on them is open.
	Hosts []string
	// Addresses are those that the owner saved. Each opens its own path, and what lies below that.
	Addresses []string
	// Resolver is the machine's if it is nil.
	Resolver *net.Resolver
}

// A Refusal is a connection that a Pass does not allow.
type Refusal struct {
	Endpoint string
	// Inside is set if the name is allowed, but not this local or private address that it leads to.
	Inside string
}

func (r Refusal) Error() string {
	why, needed := "", r.Endpoint
	if r.Inside != "" {
		why, needed = fmt.Sprintf(", which leads to the local or private address %s", r.Inside), r.Inside
	}
	return fmt.Sprintf("may not reach %s%s; its skill.toml would need hosts = [%q] under [permissions]", r.Endpoint, why, strings.TrimSuffix(needed, ":443"))
}

// ErrPublic is the refusal of a public address to a connection that must stay private.
var ErrPublic = errors.New("the address is public")

// Admit judges an address by its spelling, and looks nothing up. Its error is a [Refusal].
func (p Pass) Admit(address *url.URL) error {
	endpoint := manifests.EndpointOf(address)
	if endpoint == "" || !p.opens(endpoint, address) {
		return Refusal{Endpoint: endpoint}
	}
	return nil
}

// Dial connects to the host of an address. With onlyPrivate, it does not connect to a public one.
func (p Pass) Dial(ctx context.Context, address *url.URL, onlyPrivate bool) (net.Conn, error) {
	// A name that is not allowed is never looked up, since the question alone would carry it away.
	if err := p.Admit(address); err != nil {
		return nil, err
	}
	return dial(ctx, p.Resolver, manifests.EndpointOf(address), func(target netip.AddrPort) error {
		return p.permits(address, target, onlyPrivate)
	})
}

// permits judges where the name of an address has led. Whoever holds a name can point it anywhere, so
// it may lead inside only where the same request would be allowed with that address written out.
func (p Pass) permits(address *url.URL, target netip.AddrPort, onlyPrivate bool) error {
	isPublic := IsPublic(target.Addr())
	switch {
	case isPublic && onlyPrivate:
		return ErrPublic
	case isPublic && !behindFirewall(target, net.InterfaceAddrs),
		p.opens(target.String(), address),
		target.Addr().IsLoopback() && p.opens("localhost:"+strconv.Itoa(int(target.Port())), address):
		return nil
	}
	return Refusal{manifests.EndpointOf(address), target.String()}
}

// opens reports whether the scheme and path of an address are allowed on an endpoint.
func (p Pass) opens(endpoint string, address *url.URL) bool {
	return slices.Contains(p.Hosts, endpoint) || slices.ContainsFunc(p.Addresses, func(text string) bool {
		saved, err := url.Parse(text)
		return err == nil && saved.Scheme == address.Scheme && manifests.EndpointOf(saved) == endpoint && under(address, saved)
	})
}

// wayOut matches what some server takes for a step up, once a path is decoded: two dots that begin a
// part, a second layer of encoding, control characters, and the look-alikes of dots and slashes.
var wayOut = regexp.MustCompile(`[/\\][ +;]*\.[ +;]*\.|%[[:xdigit:]]{2}|%[uU]|[\p{Cc}\p{Cf}․‥…﹒﹨．／＼％]`)

func under(address, saved *url.URL) bool {
	top := strings.TrimSuffix(saved.EscapedPath(), "/")
	rest, ok := strings.CutPrefix(address.EscapedPath(), top)
	below, err := url.PathUnescape(rest)
	return top == "" || ok && (rest == "" || rest[0] == '/') && err == nil && utf8.ValidString(below) && !wayOut.MatchString(below)
}
