// Package fetch GETs an address for a skill, and adds the skill's secret so that the skill never
// holds it. Where it may connect is for [gate.Pass] to say.
//
//   - fetch.go: the request, and its redirects
//   - local.go: the sites that this machine serves
//   - answer.go: what the skill is told
//   - echo.go: finding the secret in what comes back
//   - failure.go: why there was no answer, in plain words
//   - pace.go: how often a skill may ask
package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/gate"
	"aromba/warden/sites"
)

const (
	maxAddress   = 2 << 10
	maxAccept    = 256
	maxRedirects = 5
	maxSeconds   = 300
	maxHeaders   = 64 << 10
)

// A Fetcher fetches for one skill. It keeps no connection between requests.
type Fetcher struct {
	Skill string
	Pass  gate.Pass
	// Setting names one of the skill's url settings, if it has any, as it is typed before a value.
	Setting string
	Secrets []Secret
	// Sites is set if the skill may fetch those that this machine serves.
	Sites func() sites.Served

	Redactor *redact.Redactor
	Hidden   *redact.Fingerprint
	// Roots are the machine's if it is nil.
	Roots *x509.CertPool
	// Visiting is told each address before it is judged, without the skill's secrets.
	Visiting func(address string)
}

// A Secret goes in a header to its own endpoints.
type Secret struct {
	Name, Header string
	// Value is the whole header, and Bare the part that the owner gave. Both are empty if it is not set.
	Value, Bare string
	Endpoints   []string
}

// Fetch returns a server's answer and its body. Neither these nor an error hold a secret.
func (f Fetcher) Fetch(ctx context.Context, ask wire.FetchArguments) (wire.Response, []byte, error) {
	if ask.Seconds > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, time.Duration(min(ask.Seconds, maxSeconds))*time.Second)
		defer stop()
	}
	echoes := echoesOf(f.Secrets)
	response, body, err := f.follow(ctx, ask, echoes)
	if failure := wire.AsError(err); failure != nil {
		return wire.Response{}, nil, wire.Errorf(failure.Kind, "%.1000s", f.clean(failure.Message, echoes))
	}
	return response, body, nil
}

func (f Fetcher) follow(ctx context.Context, ask wire.FetchArguments, echoes echoes) (none wire.Response, _ []byte, _ error) {
	if len(ask.Accept) > maxAccept || !manifests.IsLine(ask.Accept) {
		return none, nil, wire.Errorf(wire.Invalid, "accept is not one line of up to %d bytes; write it like application/json", maxAccept)
	}
	started, secrets := time.Now(), f.Secrets
	next, previous := strings.TrimSpace(ask.URL), new(url.URL)
	// local is settled by the first address, so no redirect leads onto this machine or off it.
	var local netip.AddrPort
	for redirects := 0; redirects <= maxRedirects; redirects++ {
		address, err := f.locate(previous, next, echoes)
		if err != nil {
			return none, nil, err
		}
		if redirects == 0 {
			local = f.listenerFor(address)
		}
		// Once another server has a say in the path, no secret goes anywhere, not even back to its own.
		if redirects > 0 && manifests.EndpointOf(address) != manifests.EndpointOf(previous) {
			secrets = nil
		}
		// Nor does it go in the address, to another server or with less protection.
		if redirects > 0 && (secrets == nil || address.Scheme != previous.Scheme) && echoes.in(address.String()) {
			return none, nil, wire.Errorf(wire.Refused, "%s redirects elsewhere with the skill's secret in the address, so it is not followed; tell whoever runs that server", previous.Host)
		}
		response, err := f.send(ctx, address, local, ask, secrets)
		if err != nil {
			return none, nil, f.failure(ctx, address, err)
		}
		if next = redirect(response); next == "" || ask.NoRedirects || local.IsValid() && !staysOnSite(address, next) {
			answer, body, err := f.answer(response, echoes)
			answer.Milliseconds = float64(time.Since(started).Microseconds()) / 1000
			return answer, body, f.failure(ctx, address, err)
		}
		response.Body.Close()
		previous = address
	}
	return none, nil, wire.Errorf(wire.Limit, "there were over %d redirects, the last from %s; fetch the address where they end", maxRedirects, previous.Host)
}

// locate reads an address, which may be relative to the one before it.
func (f Fetcher) locate(previous *url.URL, text string, echoes echoes) (*url.URL, error) {
	address, err := url.Parse(text)
	if err == nil && previous.IsAbs() {
		address = previous.ResolveReference(address)
	}
	what := "the address"
	if previous.IsAbs() {
		what += " that " + previous.Host + " redirects to"
	}
	if err != nil || manifests.EndpointOf(address) == "" {
		return nil, wire.Errorf(wire.Invalid, "%s is not one like https://api.example.com/v1, with a name in ASCII or a plain IP address", what)
	}
	hasUser := address.User != nil
	address.User, address.Fragment = nil, ""
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20") // which would end the request's line
	f.Visiting(f.clean(address.String(), echoes))
	switch {
	case hasUser:
		return nil, wire.Errorf(wire.Refused, "%s has a user or a password in it; declare that under [secrets] in skill.toml instead", what)
	case len(address.String()) > maxAddress:
		return nil, wire.Errorf(wire.Limit, "%s is over the limit of %d bytes; shorten it", what, maxAddress)
	}
	return address, nil
}

// send makes one request, on a connection of its own. Nothing of the request before it is carried over.
func (f Fetcher) send(ctx context.Context, address *url.URL, local netip.AddrPort, ask wire.FetchArguments, secrets []Secret) (*http.Response, error) {
	if local.IsValid() {
		secrets = nil
	} else if err := f.Pass.Admit(address); err != nil {
		return nil, err
	}
	request, exposed, err := f.request(address, ask, secrets)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeaders,
		TLSClientConfig: &tls.Config{RootCAs: f.Roots, InsecureSkipVerify: local.IsValid()}, // see faultOf
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			if local.IsValid() {
				return gate.DialOwn(ctx, local)
			}
			return f.Pass.Dial(ctx, address, exposed)
		}}
	defer transport.CloseIdleConnections() // or a handshake that stalls would outlive the request
	return transport.RoundTrip(request.WithContext(ctx))
}

// request also reports whether it carries a secret without TLS, which it may only to a private address.
func (f Fetcher) request(address *url.URL, ask wire.FetchArguments, secrets []Secret) (request *http.Request, exposed bool, err error) {
	method := http.MethodGet
	if ask.Head {
		method = http.MethodHead
	}
	request = &http.Request{Method: method, URL: address,
		Header: http.Header{"User-Agent": {"Aromba/" + wire.Version}, "Accept": {cmp.Or(ask.Accept, "*/*")}}}
	for _, secret := range secrets {
		if !slices.Contains(secret.Endpoints, manifests.EndpointOf(address)) {
			continue
		} else if secret.Value == "" {
			return nil, false, wire.Errorf(wire.Refused, "the %s skill has no value for its secret %s; set one at the terminal with \"aromba skill secret %[1]s %[2]s\"", f.Skill, secret.Name)
		}
		request.Header.Set(secret.Header, secret.Value)
		exposed = address.Scheme == "http"
	}
	return request, exposed, nil
}

func redirect(response *http.Response) (location string) {
	switch response.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return response.Header.Get("Location")
	}
	return ""
}
