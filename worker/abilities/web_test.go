package abilities

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"aromba/internal/testbed"
)

func TestOnlyPlainPagesOfListedSitesAreRead(t *testing.T) {
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target, moved := map[string]string{"/moved": "/page", "/away": "https://other.test/", "/plain": "http://" + r.Host + "/page", "/asking": "/page?a", "/circle": "/circle"}[r.URL.Path]
		switch {
		case moved:
			http.Redirect(w, r, target, http.StatusFound)
		case r.URL.Path == "/page":
			io.WriteString(w, "<p>the words"+r.Referer())
		case r.URL.Path == "/picture":
			w.Header().Set("Content-Type", "image/png")
		case r.URL.Path == "/bomb":
			w.Header().Set("Content-Type", "text/plain")
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			packed.Write(make([]byte, 2*maxPage))
			packed.Close()
		default:
			http.NotFound(w, r)
		}
	}))
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.StartTLS()
	defer site.Close()
	host := site.Listener.Addr().String()
	w := newWeb(func(_ context.Context, address string) (net.Conn, error) {
		if address != host {
			t.Errorf("the Warden was asked for %s", address)
		}
		return net.Dial("tcp", host)
	})
	get := func(address string) string {
		text, err := w.get(t.Context(), []string{host}, address)
		return fmt.Sprint(text, "|", err)
	}
	testbed.Has(t, get(site.URL+"/page"), "certificate")
	w.TLSClientConfig = site.Client().Transport.(*http.Transport).TLSClientConfig
	for address, want := range map[string]string{
		host + "/page#part":                       "the words|<nil>",
		site.URL + "/moved":                       "the words|<nil>",
		site.URL + "/away":                        "redirects to an address that is refused: only these sites",
		site.URL + "/plain":                       "redirects to an address that is refused: only these sites",
		site.URL + "/asking":                      "no query",
		site.URL + "/circle":                      "redirects over 5 times",
		site.URL + "/picture":                     "not text",
		site.URL + "/bomb":                        "over 2 MiB",
		site.URL + "/absent":                      "answered 404",
		site.URL + "/page?":                       "no query",
		site.URL + "/page;a=b":                    "plain path",
		site.URL + "/pa%67e":                      "plain path",
		site.URL + "/" + strings.Repeat("a", 49):  "plain path",
		site.URL + strings.Repeat("/abcdefg", 16): "plain path",
		"https://words@" + host + "/page":         "only these sites",
		"https://" + host + "@other.test/":        "only these sites",
		"file:///etc/passwd":                      "only these sites",
		"https://[":                               "not an address",
	} {
		testbed.Has(t, get(address), want)
	}
}

// It passes maxPageTime.
func TestEdgesASiteThatStallsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		defer theirs.Close()
		w := newWeb(func(context.Context, string) (net.Conn, error) { return ours, nil })
		_, err := w.get(t.Context(), []string{"docs.test:443"}, "docs.test")
		testbed.Has(t, fmt.Sprint(err), "took over 20s")
	})
}

func TestAPageBecomesItsWords(t *testing.T) {
	page := "<title>T</title><script>a<b</script><nav><a href=/x>Menu</a></nav><h1>Buffers</h1><!-- p --><p>Sets <b>the</b>\nsize &amp; count" +
		"<table><tr><td>a<td>b</table><pre>one\ntwo</pre>" + strings.Repeat("<div>filler", 5000) + "<dt>Proxy_Pass<dd>Names a server"
	text := pageText(page)
	if got := passage(text, ""); !strings.HasPrefix(got, "Buffers\nSets the size & count\na b\none\ntwo\nfiller\n") || len(got) > maxPassage+50 {
		t.Errorf("it begins %.100q, and has %d bytes", got, len(got))
	}
	if got := passage(text, "proxy_pass"); got != "Proxy_Pass\nNames a server\n" {
		t.Errorf("found %q", got)
	}
	testbed.Has(t, passage(text, "absent"), "does not mention")
}
