package assistant

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"aromba/internal/providers"
	"aromba/internal/wire"
	"aromba/worker/model"
	"aromba/worker/store"
)

// A day is what has been spent on one of the owner's dates.
type day struct {
	Date  string       `json:"date"`
	Spent wire.Dollars `json:"spent"`
}

// A ledger has the latest day at hand, so that a question waits for no database.
type ledger struct {
	store  *store.Store
	record string
	mutex  sync.Mutex
	latest *day
}

// add returns what has been spent on now's date, with cost. Adding nothing writes nothing.
func (l *ledger) add(ctx context.Context, now time.Time, cost wire.Dollars) (wire.Dollars, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.latest == nil {
		var saved day
		if err := l.store.Recall(ctx, store.Costs, l.record, &saved); err != nil {
			return 0, err
		}
		l.latest = &saved
	}
	if date := now.Format(time.DateOnly); date != l.latest.Date {
		l.latest = &day{Date: date}
	}
	if cost > 0 {
		l.latest.Spent += cost
		l.store.Keep(store.Costs, l.record, l.latest)
	}
	return l.latest.Spent, nil
}

// withinCap returns the models that may be asked. It comes before each request, so the cap is passed by one at most.
func (t *turn) withinCap(ctx context.Context) (wire.Models, error) {
	spent, err := t.ledger.add(ctx, t.Now(), 0)
	if err != nil || spent < t.cap {
		return t.models, err
	}
	if free, exists := freeAmong(t.models); exists {
		return free, nil
	}
	return wire.Models{}, fmt.Errorf("the model has reached its daily cap of %v, so until midnight I only take commands; to raise the cap, send /cost %.0f",
		t.cap, min(math.Ceil(float64(spent))+1, float64(wire.MaxCap)))
}

func freeAmong(models wire.Models) (free wire.Models, exists bool) {
	for _, key := range []wire.ModelKey{models.First, models.Second} {
		if providers.IsFree(key.Model) {
			return wire.Models{First: key}, true
		}
	}
	return free, false
}

// count takes what a request has spent, whether or not it has failed.
func (t *turn) count(ctx context.Context, reply model.Reply) {
	// A provider's figures can be anything, and JSON has no infinity.
	var cost wire.Dollars
	if reply.Cost > 0 {
		cost = min(wire.Dollars(reply.Cost), wire.MaxCap)
	}
	line := &t.line
	line.Steps++
	line.Cost += cost
	line.Input += reply.Input
	line.Cached += reply.Cached
	line.Output += reply.Output
	line.Estimated = line.Estimated || reply.Estimated
	if name := cmp.Or(reply.By.Name, t.models.First.Name); !slices.Contains(line.Models, name) {
		line.Models = append(line.Models, name)
	}
	t.ledger.add(ctx, t.Now(), cost) // only its reading can fail, and then no question is taken
}

// Test answers [wire.TestModel]. It is made at the cap too, since another model may be the way on.
func (a *Assistant) Test(ctx context.Context, key wire.ModelKey) (wire.Trial, error) {
	trial, reply, err := a.Client.Test(ctx, key)
	if reply.Cost > 0 {
		t := &turn{Assistant: a, line: wire.TurnLine{Time: a.Now()}}
		t.count(ctx, reply)
		t.log("test call", "")
	}
	return trial, err
}

// Spending answers [wire.Spent].
func (a *Assistant) Spending(ctx context.Context) (spending wire.Spending, err error) {
	limit, err := wire.Cap.Send(ctx, a.Warden, wire.None{})
	if err == nil {
		spending.Today, err = a.ledger.add(ctx, a.Now(), 0)
	}
	if err == nil {
		spending.Week, err = a.CostSince(ctx, time.Time{})
	}
	spending.Cap = limit.Daily
	return spending, err
}

// CostSince sums the turns from a time on, up to a week back.
func (a *Assistant) CostSince(ctx context.Context, since time.Time) (wire.Dollars, error) {
	a.settle()
	_, cost, err := a.Store.LoggedTurns(ctx, since)
	return wire.Dollars(cost), err
}
