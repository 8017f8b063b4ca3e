package fetch

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

func TestEdges(t *testing.T) {
	w := newTown(t)
	origin := w.serve("localhost", time.Time{}, func(out http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("header"))
		out.Header().Set("A", edge.Letters(size))
		edge.Redirects(out, r)
	})
	origin = strings.Replace(origin, "localhost", "127.0.0.1", 1)
	fetch := func(ask wire.FetchArguments) error { _, _, err := w.Fetch(t.Context(), ask); return err }
	edge.Try(t, maxRedirects, "5 redirects", func(size int) error { return fetch(wire.FetchArguments{URL: fmt.Sprint(origin, "/", size)}) })
	edge.Try(t, maxAddress, "2048 bytes", func(size int) error {
		return fetch(wire.FetchArguments{URL: origin + "/" + edge.Letters(size-len(origin)-1)})
	})
	edge.Try(t, maxAccept, "256 bytes", func(size int) error { return fetch(wire.FetchArguments{URL: origin, Accept: edge.Letters(size)}) })
	testbed.Must(t, fetch(wire.FetchArguments{URL: fmt.Sprint(origin, "/?header=", maxHeaders-200)}))
	testbed.Has(t, fmt.Sprint(fetch(wire.FetchArguments{URL: fmt.Sprint(origin, "/?header=", maxHeaders)})), "exceeded 65536 bytes")
}
