package worker

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestDownloads(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/file":
			// Bytes that claim to be compressed must still arrive as they are.
			w.Header().Set("Content-Encoding", "gzip")
			io.WriteString(w, "the bytes")
		case "/hop":
			http.Redirect(w, r, r.URL.RawQuery, http.StatusFound)
		case "/circle":
			http.Redirect(w, r, "/circle", http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	})
	origin, mirror, unnamed, plain := httptest.NewTLSServer(handler), httptest.NewTLSServer(handler), httptest.NewTLSServer(handler), httptest.NewServer(handler)
	host := func(server *httptest.Server) string { return server.Listener.Addr().String() }
	for _, server := range []*httptest.Server{origin, mirror, unnamed, plain} {
		defer server.Close()
	}
	hosts := []string{host(origin), host(mirror), host(plain)}
	d := newDownloader(func(_ context.Context, address string) (net.Conn, error) {
		if !slices.Contains(hosts, address) {
			t.Errorf("the Warden was asked for %s", address)
		}
		return net.Dial("tcp", address)
	})
	get := func(address string) string {
		file, err := d.open(t.Context(), wire.Location{URL: address, Hosts: hosts})
		if err != nil {
			return err.Error()
		}
		defer file.Close()
		content, _ := io.ReadAll(file)
		return string(content)
	}
	testbed.Has(t, get(origin.URL+"/file"), "certificate")
	d.TLSClientConfig = origin.Client().Transport.(*http.Transport).TLSClientConfig
	for address, want := range map[string]string{
		origin.URL + "/file":                          "the bytes",
		origin.URL + "/hop?" + mirror.URL + "/file":   "the bytes",
		origin.URL + "/hop?" + unnamed.URL + "/file":  fmt.Sprintf("via = [%q, %q, %q]", host(mirror), host(plain), host(unnamed)),
		origin.URL + "/hop?" + plain.URL + "/file":    "not HTTPS",
		origin.URL + "/hop?" + mirror.URL + "/absent": host(mirror) + " answered 404",
		origin.URL + "/circle":                        "redirected over 10 times",
		unnamed.URL + "/file":                         "not an address on a host that is open",
	} {
		testbed.Has(t, get(address), want)
	}
}

// It passes maxStall.
func TestEdgesADownloadThatStallsEnds(t *testing.T) {
	for _, sent := range []string{"", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart"} {
		synctest.Test(t, func(t *testing.T) {
			ours, theirs := net.Pipe()
			go func() {
				theirs.Read(make([]byte, 1<<10))
				io.Copy(theirs, strings.NewReader(sent))
			}()
			d := newDownloader(func(context.Context, string) (net.Conn, error) { return ours, nil })
			file, err := d.open(t.Context(), wire.Location{URL: "http://localhost/file", Hosts: []string{"localhost:80"}})
			if sent == "" {
				testbed.Has(t, fmt.Sprint(err), "localhost sent nothing for 30s")
			} else if content, err := io.ReadAll(file); string(content) != "part" || err == nil {
				t.Errorf("got %q, %v", content, err)
			}
		})
	}
}
