package calendar

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/worker/calendar/ics"
	"aromba/worker/gate"
)

const (
	maxFetchTime = time.Minute
	maxRedirects = 5
)

// An ownWords error is known to hold no more of an address than its host.
type ownWords struct{ error }

// fetch returns a calendar and its host. It passes on none of net/http's errors, which quote addresses and answers.
func (c *Calendar) fetch(ctx context.Context, typed string) (file ics.File, host string, err error) {
	address, err := wire.CalendarAddress(typed)
	if err != nil {
		return file, "", err
	}
	host = strings.ToLower(address.Host)
	ctx, stop := context.WithTimeout(ctx, maxFetchTime)
	defer stop()
	client := http.Client{CheckRedirect: mayFollow, Transport: gate.Transport(func(ctx context.Context, endpoint string) (net.Conn, error) {
		conn, err := c.Dial(ctx, endpoint)
		if err != nil {
			return nil, ownWords{fmt.Errorf("%s cannot be reached (%w)", host, err)}
		}
		return conn, nil
	})}
	request := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{"Accept": {"text/calendar, */*"}, "User-Agent": {"Aromba"}}}
	response, err := client.Do(request.WithContext(ctx))
	if err == nil {
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return file, host, refusal(host, response.StatusCode)
		} else if file, err = ics.Read(response.Body, c.Now().Location()); err == nil {
			return file, host, nil
		}
		err = ownWords{fmt.Errorf("what %s sent is of no use: %w; check that the address is the private one for iCalendar (.ics)", host, err)}
	}
	if ctx.Err() != nil {
		return file, host, fmt.Errorf("%s took over %.0f seconds", host, maxFetchTime.Seconds())
	} else if own, ok := errors.AsType[ownWords](err); ok {
		return file, host, own.error
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return file, host, fmt.Errorf("the certificate of %s cannot be verified; check it, and this server's clock", host)
	}
	return file, host, fmt.Errorf("%s gave no proper answer; check the address, and that the server is up", host)
}

func refusal(host string, status int) error {
	advice := ""
	if status/100 == 4 && status != http.StatusTooManyRequests {
		advice = "; check that the address is whole, and has not been reset"
	}
	return fmt.Errorf("%s answered %d %s%s", host, status, http.StatusText(status), advice)
}

// mayFollow keeps to the one host that the owner has named.
func mayFollow(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	next.Header.Del("Referer")
	switch {
	case next.URL.Scheme != first.Scheme || gate.HostPort(next.URL) != gate.HostPort(first):
		return ownWords{fmt.Errorf("%s redirects to another site, which may be a login; if the calendar has moved, add its new address", first.Host)}
	case len(earlier) > maxRedirects:
		return ownWords{fmt.Errorf("%s redirects over %d times; check the address", first.Host, maxRedirects)}
	}
	next.URL.User = first.User
	return nil
}
