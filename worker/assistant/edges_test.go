package assistant

import (
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
	"aromba/worker/store"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxResult, "cut", func(size int) error {
		result := edge.Letters(size)
		return edge.Cut(!strings.Contains((&call{result: result}).asData(), result), nil)
	})
	edge.Try(t, historyBytes, "cut", func(size int) error { return edge.Cut(len(newest([]memory{{bytes: size - 1}, {bytes: 1}})) < 2, nil) })
	isLogged := func(arguments string) error { return edge.Cut(string(loggable([]byte(arguments))) != arguments, nil) }
	edge.Try(t, maxLoggedText, "cut", func(size int) error { return isLogged(`{"a":"` + edge.Letters(size) + `"}`) })
	edge.Try(t, maxLoggedArguments, "cut", func(size int) error { return isLogged(`{"a":` + strings.Repeat("1", size-6) + `}`) })

	database, err := store.Open(t.TempDir() + "/state.db")
	testbed.Must(t, err)
	defer database.Close()
	a := &Assistant{Parts: Parts{Store: database, Now: func() time.Time { return time.Unix(0, 0) }},
		ledger: ledger{store: database, record: "all"}, products: ledger{store: database, record: "products"}}
	logged, began := 0, time.Now().Add(-time.Hour)
	edge.Try(t, maxListed, "cut", func(size int) error {
		for ; logged < size; logged++ {
			database.LogTurn(began.Add(time.Duration(logged)*time.Second), 0, []byte("{}"))
			if logged%20 == 0 {
				database.Save()
			}
		}
		week, err := a.Log(t.Context())
		return edge.Cut(week.Earlier > 0, err)
	})
	paid := wire.ModelKey{Model: wire.Model{Provider: "openai", URL: "https://openai.example/v1", Name: "gpt-6-luna"}}
	errand := Errand{&turn{Assistant: a, standing: standing{cap: 100}, models: wire.Models{First: paid}}}
	// Each request costs a dollar.
	edge.Try(t, 100*productsShare, "wait until midnight", func(requests int) error {
		a.products.latest = &day{Date: a.Now().Format(time.DateOnly), Spent: wire.Dollars(requests - 1)}
		return edge.Of(errand.withinShare(t.Context()))
	})
}
