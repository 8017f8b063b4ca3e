// Package heartbeat calls a dead-man service, which tells the owner when the calls stop.
//
// Whoever has the address can keep that service quiet, so nothing here shows more of it than the host.
package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"aromba/internal/wire"
	"aromba/warden/gate"
)

const (
	every      = time.Minute
	patience   = 8 * time.Second
	maxAddress = 2000
)

// Host returns the part of an address that may be shown.
func Host(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Host
	}
	return ""
}

func Send(ctx context.Context, address string) error {
	ctx, stop := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer in %s", patience))
	defer stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || len(address) > maxAddress || request.URL.Host == "" || request.URL.Scheme != "https" && request.URL.Scheme != "http" {
		return wire.Errorf(wire.Invalid, "that is not an address of up to %d bytes; paste the service's, which begins with https://", maxAddress)
	}
	response, err := gate.Send(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s did not answer (%w); check the address, and that this server can reach it", request.URL.Host, failure.Err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("%s answered with a redirect, which is not followed; give the address that it leads to", request.URL.Host)
	}
	return fmt.Errorf("%s answered with status %d; check that the whole address was copied, and that its check still exists", request.URL.Host, response.StatusCode)
}

// Keep beats now and once a minute, whenever there is an address, until ctx ends. changed hears of
// an address's first failure in a row, and with nil of its first success after one.
func Keep(ctx context.Context, address func() string, beat func(context.Context, string) error, changed func(string, error)) {
	failing := ""
	for ticks := time.Tick(every); ; {
		if address := address(); address == "" {
			failing = ""
		} else if err := beat(ctx, address); ctx.Err() == nil && (err != nil) != (failing == address) {
			failing = ""
			if err != nil {
				failing = address
			}
			changed(address, err)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}
