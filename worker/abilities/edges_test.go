package abilities

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
	"aromba/worker/assistant"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxSchedule, "100 bytes", func(size int) error { return edge.Of(cronLine(fmt.Sprintf("%*s", size, "every Sunday at 3"))) })
	edge.Try(t, maxPath, "120 bytes", func(size int) error {
		return admit([]string{"a.test:443"}, &url.URL{Scheme: "https", Host: "a.test", Path: strings.Repeat("/abcdefghi", 20)[:size]})
	})
	edge.Try(t, 48, "plain path", func(size int) error {
		return admit([]string{"a.test:443"}, &url.URL{Scheme: "https", Host: "a.test", Path: "/" + edge.Letters(size)})
	})
	edge.Try(t, maxPage, "2 MiB", func(size int) error {
		return edge.Of(readText(&http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/plain"}},
			Body: io.NopCloser(strings.NewReader(edge.Letters(size)))}, nil))
	})
	edge.Try(t, maxPassage, "cut here", func(size int) error { return edge.Says(passage(edge.Letters(size-1)+"\n", ""), "cut here") })

	site := httptest.NewTLSServer(http.HandlerFunc(edge.Redirects))
	defer site.Close()
	docs, socket := []string{site.Listener.Addr().String()}, filepath.Join(t.TempDir(), "warden")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	testbed.Must(t, err)
	// This Warden lists the site, and takes every proposal.
	go wire.Door{Listener: listener, UID: os.Geteuid(), Serve: func(conn wire.Conn) {
		list, _ := json.Marshal(docs)
		for {
			if envelope, _, err := conn.ReceiveRequest(wire.MaxRequest); err != nil {
				return
			} else if envelope.Name == string(wire.Docs) {
				conn.SendReply(wire.Reply{Data: list})
			} else {
				conn.SendReply(wire.Reply{Data: []byte(`{"done":true}`)})
			}
		}
	}}.Open(t.Context())
	a := &abilities{warden: wire.NewClient(socket), web: newWeb(func(context.Context, string) (net.Conn, error) { return net.Dial("tcp", docs[0]) })}
	a.web.TLSClientConfig = site.Client().Transport.(*http.Transport).TLSClientConfig
	edge.Try(t, maxRedirects, "over 5 times", func(size int) error { return edge.Of(a.web.get(t.Context(), docs, fmt.Sprint(site.URL, "/", size))) })
	inATurn := func(use func(*assistant.Turn) error) func(int) error {
		return func(times int) error {
			turn := new(assistant.Turn)
			return edge.Times(times, func() error { return use(turn) })
		}
	}
	edge.Try(t, maxPages, "5 pages", inATurn(func(turn *assistant.Turn) error {
		return edge.Of(a.readPage(t.Context(), turn, struct{ URL, Find string }{URL: site.URL + "/0"}))
	}))
	edge.Try(t, maxCards, "3 cards", inATurn(func(turn *assistant.Turn) error {
		return propose(t.Context(), a, turn, wire.ProposeChore, wire.ChoreRun{})
	}))
}
