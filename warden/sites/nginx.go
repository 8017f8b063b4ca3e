package sites

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"aromba/internal/layout"
	"aromba/manifests"
	"aromba/warden/nginx"
)

// A reading is one pass over the configuration.
type reading struct {
	read   func(name string, most int64) ([]byte, error)
	folder string
	// stamps has one for each include, taken before its files were read.
	stamps                 map[string]string
	includes, files, bytes int

	servers []*server
	logs    []string
	roots   []Claim
	// fault is the first reason that something was left unread.
	fault error
}

type server struct {
	names   []Claim
	listens [][]string
	// secure is the "ssl on" of before nginx 1.25.
	secure bool
}

// A place is where in the configuration a statement stands.
type place struct {
	file string
	// blocks are those that are open, as in "/http/server".
	blocks string
	server *server
	// depth counts includes.
	depth int
}

const inServer = "/http/server"

func (r *reading) include(pattern string, at place) {
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(r.folder, pattern)
	}
	// What we include from there is the dashboard's secret, and no site.
	if manifests.Within(filepath.Clean(pattern), layout.Installed.Apps()) {
		return
	}
	// The first call is for the top file, which no include names.
	if !r.hasRoom(r.includes-1, maxFiles, "includes") || !r.hasRoom(at.depth-1, maxNesting, "includes within each other") {
		return
	}
	r.includes++
	names, stamp, err := matching(pattern)
	r.stamps[pattern], r.fault = cmp.Or(r.stamps[pattern], stamp), cmp.Or(r.fault, err)
	at.depth++
	for _, name := range names {
		if !r.hasRoom(r.files, maxFiles, "files") {
			return
		}
		r.files++
		at.file = filepath.Clean(name)
		text, err := r.read(at.file, int64(maxBytes-r.bytes))
		r.bytes, r.fault = r.bytes+len(text), cmp.Or(r.fault, err)
		r.file(string(text), at)
	}
}

// file takes what it can from a text. One that is malformed spoils no other.
func (r *reading) file(text string, at place) {
	statements, err := nginx.Skim(text)
	if err != nil {
		r.fault = cmp.Or(r.fault, fmt.Errorf("%s: %w", at.file, err))
	}
	r.block(statements, at)
}

func (r *reading) block(statements []nginx.Statement, at place) {
	for _, statement := range statements {
		if inner := at; statement.IsBlock {
			inner.blocks += "/" + statement.Name()
			if inner.blocks == inServer {
				inner.server = &server{}
				r.servers = append(r.servers, inner.server)
			}
			r.block(statement.Block, inner)
		} else if len(statement.Words) > 1 {
			r.directive(statement.Name(), statement.Words[1:], at)
		}
	}
}

func (r *reading) directive(name string, values []string, at place) {
	switch {
	case name == "include":
		r.include(values[0], at)
	case !manifests.Within(at.blocks, "/http"):
	case name == "access_log":
		if log := values[0]; filepath.IsAbs(log) && !strings.Contains(log, "$") && !manifests.Within(log, "/dev") {
			r.logs = append(r.logs, log)
		}
	case name == "root" || name == "alias":
		r.roots = append(r.roots, Claim{values[0], at.file})
	case at.blocks != inServer:
	case name == "server_name":
		for _, value := range values {
			at.server.names = append(at.server.names, Claim{value, at.file})
		}
	case name == "listen" && r.hasRoom(len(at.server.listens), maxListens, "listens in one server"):
		at.server.listens = append(at.server.listens, values)
	case name == "ssl":
		at.server.secure = values[0] == "on"
	}
}

func (r *reading) hasRoom(count, most int, what string) bool {
	if count >= most && r.fault == nil {
		r.fault = fmt.Errorf("it is over the limit of %d %s", most, what)
	}
	return count < most
}

func (r *reading) served() Served {
	named, secure := map[netip.AddrPort]bool{}, map[netip.AddrPort]bool{}
	for _, server := range r.servers {
		if server.listens == nil {
			server.listens = [][]string{{"80"}}
		}
		// What one server says of a socket holds for all that share it.
		for _, listen := range server.listens {
			socket := socketOf(listen)
			named[socket], secure[socket] = true, secure[socket] || server.secure || slices.Contains(listen, "ssl")
		}
	}
	listeners := map[string]netip.AddrPort{}
	for _, server := range r.servers {
		for _, name := range domainsAmong(server.names) {
			for _, listen := range server.listens {
				socket := socketOf(listen)
				origin := Origin(&url.URL{Scheme: schemeOf(secure[socket]), Host: name + ":" + strconv.Itoa(int(socket.Port()))})
				// IPv4 is preferred, since a machine may have IPv6 turned off.
				known, isKnown := listeners[origin]
				if socket.Port() != 0 && (isKnown && known.Addr().Is6() || !isKnown && r.hasRoom(len(listeners), maxSites, "sites")) {
					listeners[origin] = wayTo(socket, named)
				}
			}
		}
	}
	var logs []string
	for _, log := range r.logs {
		if !slices.Contains(logs, log) && r.hasRoom(len(logs), maxLogs, "logs") {
			logs = append(logs, log)
		}
	}
	return Served{listeners, logs, r.fault != nil}
}

// domainsAmong leaves out wildcards, patterns, and such stand-ins as _ and localhost.
func domainsAmong(names []Claim) (domains []string) {
	for _, claim := range names {
		// ".example.com" includes example.com itself.
		name := strings.Trim(claim.Text, ".")
		if strings.Contains(name, ".") && !strings.Contains(name, ":") && !strings.HasPrefix(name, "localhost.") && manifests.Endpoint(name) != "" {
			domains = append(domains, name)
		}
	}
	return domains
}

// socketOf reads the values of a listen. It is zero for one that a plain TCP client cannot use, and
// for a host's name, which is never looked up.
func socketOf(listen []string) netip.AddrPort {
	if slices.Contains(listen, "quic") || slices.Contains(listen, "proxy_protocol") {
		return netip.AddrPort{}
	}
	place := strings.NewReplacer("*", "0.0.0.0", "localhost", "127.0.0.1").Replace(listen[0])
	for _, spelling := range []string{place, "0.0.0.0:" + place, place + ":80"} {
		if socket, err := netip.ParseAddrPort(spelling); err == nil {
			return socket
		}
	}
	return netip.AddrPort{}
}

// WayIn returns an address at which a server's statements have it reached from this machine, and its scheme.
func WayIn(server []nginx.Statement) (socket, scheme string) {
	for _, statement := range server {
		if statement.Name() != "listen" || len(statement.Words) < 2 {
			continue
		} else if socket := socketOf(statement.Words[1:]); socket.IsValid() {
			return wayTo(socket, nil).String(), schemeOf(slices.Contains(statement.Words, "ssl"))
		}
	}
	return "127.0.0.1:80", "http"
}

// wayTo returns the address at which a socket is reached from this machine.
func wayTo(socket netip.AddrPort, named map[netip.AddrPort]bool) netip.AddrPort {
	switch socket.Addr() {
	case netip.IPv6Unspecified():
		return netip.AddrPortFrom(netip.IPv6Loopback(), socket.Port())
	case netip.IPv4Unspecified():
		// A server that names 127.0.0.1 outright, as a status page does, gets all that comes there.
		way := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), socket.Port())
		for named[way] {
			way = netip.AddrPortFrom(way.Addr().Next(), way.Port())
		}
		return way
	}
	return socket
}

func schemeOf(isSecure bool) string {
	if isSecure {
		return "https"
	}
	return "http"
}
