// Package publisher holds the two connections that the Warden itself makes to the release host: the
// poll for a freeze, and reports. Neither carries a credential, or any header about the server.
package publisher

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"aromba/internal/release"
	"aromba/warden/gate"
)

const (
	// leastPause keeps a host whose answer always changes from being polled in a loop. It is also
	// the first wait after a failure.
	leastPause = time.Second
	patience   = 5 * time.Second
)

// Listen gives hear each new answer about notices, until ctx ends.
func Listen(ctx context.Context, settings release.Settings, hear func(notices []byte)) {
	listen(ctx, settings, func(address string) ([]byte, error) {
		return exchange(ctx, release.LongPoll+time.Minute, http.MethodGet, address, nil)
	}, hear)
}

func listen(ctx context.Context, settings release.Settings, poll func(address string) ([]byte, error), hear func([]byte)) {
	var last []byte
	// The first answer must come at once, even if it is empty, since no freeze is obeyed before it.
	address := settings.URL(release.NoticesFile)
	for heard, backoff := false, leastPause; ctx.Err() == nil; {
		began := time.Now()
		notices, err := poll(address)
		// Servers that lost the host together must not come back together.
		pause := backoff + rand.N(backoff/2)
		backoff = min(2*backoff, release.LongPoll)
		switch {
		case err != nil && time.Since(began) > pause: // as when a proxy ends a quiet connection
			pause, backoff = leastPause, leastPause
		case err != nil:
		case heard && bytes.Equal(notices, last):
			// A plain web server answers at once.
			pause, backoff = release.LongPoll-time.Since(began), leastPause
		default:
			heard, last, address = true, notices, settings.NoticesURL(notices)
			hear(notices)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(pause, release.LongPoll)):
		}
	}
}

// Report sends one report, once. It goes even while the Warden stops, since a Disarm is worth one.
func Report(settings release.Settings, report release.Report) error {
	body, err := report.Encode()
	if err == nil {
		_, err = exchange(context.Background(), patience, http.MethodPost, settings.URL(release.ReportPath), body)
	}
	return err
}

// exchange returns at most a byte more than any text may have, and nothing for a file that the host lacks.
func exchange(ctx context.Context, limit time.Duration, method, address string, body []byte) ([]byte, error) {
	ctx, stop := context.WithTimeout(ctx, limit)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := gate.Send(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound && method == http.MethodGet:
		return nil, nil
	case response.StatusCode/100 != 2:
		return nil, fmt.Errorf("%s answered with status %d", request.URL.Host, response.StatusCode)
	}
	return io.ReadAll(io.LimitReader(response.Body, release.MaxText+1))
}
