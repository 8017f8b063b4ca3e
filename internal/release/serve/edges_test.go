package serve

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	site, now := publish.Site(t.TempDir()), time.Unix(0, 0)
	h, err := New(site, filepath.Join(t.TempDir(), "totals"), func() time.Time { return now }, nil)
	if err != nil {
		t.Fatal(err)
	}
	h.tally.nights = make([]Night, maxNights-1)
	edge.Try(t, maxNights, "cut", func(size int) error {
		now = now.Add(day)
		err := h.tally.turn(now)
		return edge.Cut(len(h.tally.nights) < size, err)
	})
	edge.Try(t, reportsPerSecond, "cut", func(size int) error {
		for h.limiter.AllowN(now, 1) {
		}
		now = now.Add(time.Second)
		return edge.Times(size, func() error {
			answer := httptest.NewRecorder()
			report, _ := json.Marshal(release.Report{Step: 1, Trigger: "decoy", Version: "1.0.0", Install: strings.Repeat("0", 32)})
			h.report(answer, httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(report)))
			return edge.Cut(answer.Code != http.StatusNoContent, nil)
		})
	})
	synctest.Test(t, func(t *testing.T) {
		h.changed = make(chan struct{})
		edge.Try(t, MaxPolls, "cut", func(size int) error {
			for len(h.polls) < size-1 {
				h.polls <- struct{}{}
			}
			began := time.Now()
			h.poll(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/?seen="+release.Mark(nil), nil))
			return edge.Cut(time.Since(began) == 0, nil)
		})
	})
}
