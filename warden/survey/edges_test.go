package survey

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"aromba/cage"
	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	m, now := newTree(t, ""), time.Now()
	edge.Try(t, maxPath, "cut", func(size int) error {
		s := m.survey()
		s.add(-1, find{path: "/srv/" + edge.Letters(size-len(m.Top+"/srv/"))})
		return edge.Cut(len(s.kept()) == 0, nil)
	})

	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	edge.Try(t, maxDomains, "cut", func(size int) error {
		m.Sites = map[string]netip.AddrPort{}
		for i := range size {
			m.Sites[fmt.Sprintf("http://a%d.example.com", i)] = netip.MustParseAddrPort(server.Listener.Addr().String())
		}
		return edge.Cut(len(m.survey().answeringDomains(t.Context())) < size, nil)
	})

	// One request fewer than these is no sustained traffic.
	busy := strings.Repeat(now.Add(-time.Minute).Format("a - - [02/Jan/2006:15:04:05 -0700]")+` "GET /" 200`+"\n", busyDay)
	counts := func(before int, log string) error {
		m.AccessLogs = append(make([]string, before), m.write("/var/log/a.log", log))
		return edge.Cut(len(m.survey().trafficReasons(t.Context(), now)) == 0, nil)
	}
	edge.Try(t, maxLogs, "cut", func(size int) error { return counts(size-1, busy) })
	edge.Try(t, maxLogLine, "cut", func(size int) error { return counts(0, edge.Letters(size-1)+"\n"+busy) })
	edge.Try(t, maxLogTail, "cut", func(size int) error {
		log := busy[len("a - -"):]
		return counts(0, log+strings.Repeat(edge.Letters(1023)+"\n", size>>10)[:size-len(log)])
	})
}

func TestEdgesOfASilentSite(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer silent.Close()
	began := time.Now()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	if answers(ctx, &url.URL{Scheme: "http", Host: "a.example.com"}, netip.MustParseAddrPort(silent.Addr().String())) || time.Since(began) < answerTime || ctx.Err() != nil {
		t.Errorf("it was waited for %s", time.Since(began))
	}
}

func TestEdgesOfTime(t *testing.T) {
	testbed.NeedRoot(t)
	release, err := testbed.Built()
	m := newTree(t, "/srv/")
	m.Release = release
	testbed.Must(t, err, exec.Command("git", "init", "-q", m.path("/srv/clean")).Run())
	gaps := func() string { return strings.Join(m.scan().Gaps, "\n") }
	testbed.HasNot(t, gaps(), "time ran out", "could not check")
	edge.Lowered(&walkTime, 0, func() { testbed.Has(t, gaps(), "time ran out") })
	edge.Lowered(&repositoriesTime, 0, func() { testbed.Has(t, gaps(), "could not check", "/srv/clean") })

	// Git waits for ever for its index.
	testbed.Must(t, syscall.Mkfifo(m.path("/srv/clean/.git/index"), 0o644))
	edge.Lowered(&repositoryTime, time.Second, func() {
		if report := m.survey().gitStatus(t.Context(), m.path("/srv/clean"), io.Discard); report.Stopped != cage.TooLong {
			t.Errorf("git ended with %+v", report)
		}
	})
}
