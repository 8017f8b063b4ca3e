package apps

import (
	"errors"
	"fmt"
	"net/netip"
	"path"
	"strconv"
	"strings"

	"aromba/internal/layout"
)

// maxSocketPath is the kernel's limit.
const maxSocketPath = 107

func (r *rawText) proxyPass(values []string, _ scope) error {
	scheme, target, _ := strings.Cut(values[0], "://")
	// A socket's path ends at a colon, and a host at a slash.
	end := strings.IndexByte(target+"/", '/')
	if socket, isSocket := strings.CutPrefix(target, "unix:"); isSocket {
		end = len("unix:") + strings.IndexByte(socket+":", ':')
	}
	host, rest := target[:end], target[end:]
	if len(values) != 1 || !matches(`:?(`+aPath+`)?`, rest) {
		return errors.New("it takes one address with a plain path; write it like http://127.0.0.1:3000/api/")
	}
	var err error
	if _, isProcess := r.App.Processes[host]; r.upstreams[host] != "" {
		host = r.upstreams[host]
	} else if isProcess {
		host = "127.0.0.1:" + strconv.Itoa(r.Ports[host])
	} else {
		host, err = r.backend(host)
	}
	values[0] = scheme + "://" + host + rest
	return err
}

func (r *rawText) upstreamServer(values []string, _ scope) (err error) {
	for _, option := range values[1:] {
		if !matches(`backup|down|(weight|max_fails|max_conns)=\d{1,6}|fail_timeout=`+aTime, option) {
			return fmt.Errorf("%.40q is not allowed; use backup, down, weight, max_fails, max_conns or fail_timeout", option)
		}
	}
	values[0], err = r.backend(values[0])
	return err
}

// backend judges what nginx is to connect to. A name could lead anywhere, and while one cannot be
// looked up, nginx does not start at all.
func (r *rawText) backend(written string) (string, error) {
	if socket, isSocket := strings.CutPrefix(written, "unix:"); isSocket {
		socket, err := r.socket(socket)
		return "unix:" + socket, err
	}
	spelled := written
	if port, isLocal := strings.CutPrefix(written, "localhost:"); isLocal {
		spelled = "127.0.0.1:" + port
	}
	place, err := netip.ParseAddrPort(spelled)
	switch address, port := place.Addr(), int(place.Port()); {
	case err != nil || address.Zone() != "" || !address.IsLoopback() && !(address.Is4() && address.IsPrivate()):
		return "", fmt.Errorf("%.80q is not allowed; name a process or an upstream of the app's, a socket in its folder, or a local or private address with its port", written)
	case port == layout.DashboardPort:
		return "", errDashboardPort
	// Through nginx itself, a Host header would reach any site, and the dashboard.
	case port == 80 || port == 443:
		return "", fmt.Errorf("port %d could be nginx itself; to serve another app here, use a router", port)
	}
	r.ports = append(r.ports, named[int]{int(place.Port()), r.place()})
	return written, nil
}

func (r *rawText) socket(written string) (string, error) {
	name, err := r.inFolder(written)
	if err != nil {
		return "", err
	} else if len(r.App.Processes) == 0 {
		return "", errors.New("the app has no process to listen on a socket; add a command")
	}
	r.hasSockets = true
	if name = path.Join(r.socketFolder(), strings.TrimPrefix(name, r.Folder())); len(name) > maxSocketPath {
		return "", fmt.Errorf("the socket's path is too long; shorten it by %d bytes", len(name)-maxSocketPath)
	}
	return name, nil
}
