package abilities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/worker/assistant"
	"aromba/worker/gate"
)

const (
	maxPage      = 2 << 20
	maxPageTime  = 20 * time.Second
	maxRedirects = 5
	// A site's access log is all that a path could carry data to. These leave it little.
	maxPath = 120
)

var plainPath = manifests.LazyPattern(`^(/[\w.+~-]{1,48})*/?$`)

type web struct{ *http.Transport }

func newWeb(dial gate.Dial) *web { return &web{gate.Transport(dial)} }

func (a *abilities) readPage(ctx context.Context, turn *assistant.Turn, input struct{ URL, Find string }) (string, error) {
	docs, err := wire.Docs.Send(ctx, a.warden, wire.None{})
	if err != nil || input.URL == "" {
		return sites(docs), err
	}
	if !a.pages.Take(turn, maxPages) {
		return "", usedUp(maxPages, "pages")
	}
	text, err := a.web.get(ctx, docs, input.URL)
	return passage(text, input.Find), err
}

func sites(docs []string) string {
	return "only these sites can be read, by HTTPS: " + cmp.Or(wire.ListDomains(docs), "none")
}

// admit's errors do not repeat the address, which would then be one that the model has read.
func admit(docs []string, address *url.URL) error {
	switch {
	case address.Scheme != "https" || address.User != nil || !slices.Contains(docs, gate.HostPort(address)):
		return errors.New(sites(docs))
	case address.RawQuery != "" || address.ForceQuery || len(address.Path) > maxPath || !plainPath().MatchString(address.EscapedPath()):
		return fmt.Errorf("an address can have no query, and only a plain path of up to %d bytes", maxPath)
	}
	return nil
}

// get returns the text of a page on one of the listed hosts.
func (w *web) get(ctx context.Context, docs []string, address string) (string, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	ctx, stop := context.WithTimeout(ctx, maxPageTime)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", fmt.Errorf("that is not an address; %s", sites(docs))
	} else if err := admit(docs, request.URL); err != nil {
		return "", fmt.Errorf("that page is refused: %w", err)
	}
	client := http.Client{Transport: w.Transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		next.Header.Del("Referer")
		if len(earlier) > maxRedirects {
			return fmt.Errorf("it redirects over %d times", maxRedirects)
		} else if err := admit(docs, next.URL); err != nil {
			return fmt.Errorf("it redirects to an address that is refused: %w", err)
		}
		return nil
	}}
	text, err := readText(client.Do(request))
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("it took over %s", maxPageTime)
	}
	if err != nil {
		return "", fmt.Errorf("that page cannot be read (%w); try another, or answer without it", gate.WithoutAddress(err))
	}
	return text, nil
}

func readText(response *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the site answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	} else if !isHTML && !strings.HasPrefix(kind, "text/") {
		return "", errors.New("it is not text")
	}
	page, err := io.ReadAll(io.LimitReader(response.Body, maxPage+1))
	if len(page) > maxPage {
		return "", fmt.Errorf("it is over %d MiB", maxPage>>20)
	} else if isHTML {
		return pageText(string(page)), err
	}
	return string(page), err
}
