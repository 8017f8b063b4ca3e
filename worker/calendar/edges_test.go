package calendar

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

func TestEdges(t *testing.T) {
	b := newBed(t)
	edge.Try(t, maxChanges, "one turn may change 5", func(size int) error {
		turn := asked("tidy my reminders")
		return edge.Times(size, func() error {
			return edge.Says(b.use(turn, "remind", `{"when":"2027-01-08T09:00:00","title":"x"}`), "one turn")
		})
	})
	edge.Try(t, maxRedirects, "over 5 times", func(size int) error {
		here := &http.Request{URL: &url.URL{Scheme: "https", Host: "a.test"}, Header: http.Header{}}
		return mayFollow(here, slices.Repeat([]*http.Request{here}, size))
	})
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		defer theirs.Close()
		b.Dial = func(context.Context, string) (net.Conn, error) { return ours, nil }
		began := time.Now()
		_, _, err := b.fetch(t.Context(), "http://localhost/a.ics")
		if testbed.Has(t, fmt.Sprint(err), "took over 60 seconds"); time.Since(began) != maxFetchTime {
			t.Errorf("it ended after %s", time.Since(began))
		}
	})
	agendaOf := func(day string) error { return edge.Of(b.Agenda(t.Context(), wire.Days{From: day, To: day})) }
	testbed.Must(t, agendaOf("1900-01-01"), agendaOf("2199-12-31"))
	for _, day := range []string{"1899-12-31", "2200-01-01"} {
		testbed.Has(t, fmt.Sprint(agendaOf(day)), "2199")
	}
	edge.Try(t, maxDaily, "too often", func(size int) error {
		b.addFile("work", fmt.Sprint("SUMMARY:Tick|DTSTART:20270120T010000|RRULE:FREQ=MINUTELY;COUNT=", size))
		return edge.Says(b.agendaOf("2027-01-20"), "too often")
	})
}
