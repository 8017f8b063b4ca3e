package publisher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/release"
	"aromba/internal/wire"
)

func TestNoHostIsPolledInALoop(t *testing.T) {
	after := func(wait time.Duration, err error) func(int) ([]byte, error) {
		return func(int) ([]byte, error) { time.Sleep(wait); return nil, err }
	}
	for name, host := range map[string]struct {
		answer      func(poll int) ([]byte, error)
		least, most int
	}{
		"holds the poll":      {after(release.LongPoll, nil), 11, 14},
		"answers at once":     {after(0, nil), 12, 14},
		"is down":             {after(0, errors.New("refused")), 12, 25},
		"cuts a quiet poll":   {after(time.Minute, errors.New("reset")), 55, 61},
		"always says another": {func(poll int) ([]byte, error) { return fmt.Append(nil, poll), nil }, 12, 25},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, stop := context.WithTimeout(t.Context(), time.Hour)
			defer stop()
			polls := 0
			listen(ctx, release.Settings{}, func(string) ([]byte, error) { polls++; return host.answer(polls) }, func([]byte) {})
			if polls < host.least || polls > host.most {
				t.Errorf("a host that %s was polled %d times in an hour", name, polls)
			}
		})
	}
}

func TestAllThatIsSent(t *testing.T) {
	sent := make(chan string, 10)
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		sent <- strings.NewReplacer("\r\n", "|", r.Host, "HOST").Replace(string(dump))
		if http.SetCookie(w, &http.Cookie{Name: "server", Value: "1"}); r.Method == http.MethodGet {
			http.NotFound(w, r)
		}
	}))
	defer host.Close()
	settings, install := release.Settings{Host: host.URL}, strings.Repeat("a", 32)
	expect := func(want string) {
		t.Helper()
		if got := <-sent; got != want {
			t.Errorf("it sent\n%s\nand not\n%s", got, want)
		}
	}
	ctx, stop := context.WithCancel(t.Context())
	Listen(ctx, settings, func([]byte) { stop() })
	expect("GET /notices.txt HTTP/1.1|Host: HOST|Connection: close||")
	if err := Report(settings, release.Report{Step: wire.Cut, Trigger: "decoy", Version: "1.2.3", Install: install}); err != nil {
		t.Fatal(err)
	}
	expect(`POST /report HTTP/1.1|Host: HOST|Connection: close|Content-Length: 91|Content-Type: application/json||{"step":3,"trigger":"decoy","version":"1.2.3","install":"` + install + `"}`)
}
