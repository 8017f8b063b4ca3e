package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/worker/gate"
)

const (
	maxRedirects = 10
	// maxStall is how long a server may send nothing.
	maxStall = 30 * time.Second
)

// A downloader gets the assets of skills, or releases. The Warden counts and hashes their bytes.
type downloader struct{ *http.Transport }

func newDownloader(dial gate.Dial) *downloader {
	transport := gate.Transport(func(ctx context.Context, address string) (net.Conn, error) {
		conn, err := dial(ctx, address)
		if err != nil {
			return nil, err
		}
		return impatient{conn}, nil
	})
	transport.DisableCompression = true // the hash is of the bytes as they are served
	return &downloader{transport}
}

// An impatient connection gives up on a read that stalls.
type impatient struct{ net.Conn }

func (c impatient) Read(buffer []byte) (int, error) {
	c.SetReadDeadline(time.Now().Add(maxStall))
	return c.Conn.Read(buffer)
}

func (d *downloader) open(ctx context.Context, location wire.Location) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.URL, nil)
	if err != nil || !isOpen(location, request.URL) {
		return nil, wire.Errorf(wire.Invalid, "%.200q is not an address on a host that is open for this download", location.URL)
	}
	client := http.Client{Transport: d.Transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		request = next
		return mayFollow(location, next.URL, earlier)
	}}
	response, err := client.Do(request)
	err = gate.WithoutAddress(err)
	switch stalled, ok := errors.AsType[net.Error](err); {
	case ok && stalled.Timeout():
		return nil, fmt.Errorf("%s sent nothing for %s; try again later", request.URL.Host, maxStall)
	case errors.Is(err, wire.Refused):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("cannot download from %s (%w); check that it is up, and try again", request.URL.Host, err)
	case response.StatusCode != http.StatusOK:
		response.Body.Close()
		kind, whom := wire.Failed, "skill's author"
		if response.StatusCode == http.StatusNotFound {
			kind = wire.Missing
		}
		if location.Release {
			whom = "publisher"
		}
		return nil, wire.Errorf(kind, "%s answered %d %s; try again later, or tell the %s", request.URL.Host, response.StatusCode, http.StatusText(response.StatusCode), whom)
	}
	return response.Body, nil
}

// mayFollow refuses here what the Warden would take for an attack.
func mayFollow(location wire.Location, next *url.URL, earlier []*http.Request) error {
	last := earlier[len(earlier)-1].URL
	switch {
	case location.Release:
		return wire.Errorf(wire.Refused, "%s redirects the download, which a release host must not; tell the publisher", last.Host)
	case len(earlier) > maxRedirects:
		return wire.Errorf(wire.Refused, "the download was redirected over %d times; tell the skill's author", maxRedirects)
	case next.Scheme != "https" && next.Scheme != last.Scheme:
		return wire.Errorf(wire.Refused, "%s redirects the download to an address that is not HTTPS; tell the skill's author", last.Host)
	case isOpen(location, next):
		return nil
	}
	var via []string
	for _, host := range append(slices.Clone(location.Hosts), gate.HostPort(next)) {
		if host != gate.HostPort(earlier[0].URL) {
			via = append(via, strconv.Quote(strings.TrimSuffix(host, ":443")))
		}
	}
	return wire.Errorf(wire.Refused, "%s redirects the download to %.100q, which the skill does not name; its skill.toml would need via = [%.1000s] beside the asset's url",
		last.Host, next.Host, strings.Join(via, ", "))
}

func isOpen(location wire.Location, address *url.URL) bool {
	return slices.Contains(location.Hosts, gate.HostPort(address))
}
