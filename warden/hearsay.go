package warden

import (
	"context"
	"fmt"
	"slices"
	"time"

	"aromba/internal/wire"
)

// The dashboard cannot reach the Worker, so the Warden asks for it. The Worker may have been taken
// over: its answer is cut to size, and of its errors nothing is passed on, not even the kind.
const (
	maxHearsay  = 1 << 20
	hearsayTime = 5 * time.Second

	maxListedAlerts = 40
	maxListedNames  = 40
)

func hear[Arguments, Data any](c *call, request wire.Request[Arguments, Data], arguments Arguments) (_ Data, heard bool) {
	ctx, stop := context.WithTimeout(c.ctx, hearsayTime)
	defer stop()
	worker := wire.NewClient(c.home.WorkerForRoot())
	defer worker.Close()
	worker.MaxReply = maxHearsay
	data, err := request.Send(ctx, worker, arguments)
	return data, err == nil
}

func atMost[Item any](most int, items []Item) []Item { return items[:min(most, len(items))] }

// shorten redacts first, so that no cut leaves half a secret.
func (c *call) shorten(most int, texts ...*string) {
	for _, text := range texts {
		clean, _ := c.redactor.String(*text)
		*text = fmt.Sprintf("%.*s", most, clean)
	}
}

func (c *call) shortenNames(names []string) []string {
	names = atMost(maxListedNames, names)
	for i := range names {
		c.shorten(60, &names[i])
	}
	return names
}

func (c *call) showHealth(ask wire.RangeName) (wire.Health, error) {
	over, err := ask.Find()
	if err != nil {
		return wire.Health{}, err
	}
	told, heard := hear(c, wire.ShowHealth, ask)
	if !heard {
		return wire.Health{Away: true}, nil
	}
	health := wire.Health{Alerts: told.Alerts, Unlisted: max(0, len(told.Alerts.Open)-maxListedAlerts), Spending: told.Spending}
	health.Alerts.Open, health.Alerts.Stalled = atMost(maxListedAlerts, told.Alerts.Open), c.shortenNames(told.Alerts.Stalled)
	for i := range health.Alerts.Open {
		alert := &health.Alerts.Open[i]
		c.shorten(60, &alert.Skill, &alert.Watcher, &alert.Subject)
		c.shorten(300, &alert.Text)
	}
	for _, metric := range wire.Charted {
		sound := slices.DeleteFunc(slices.Clone(told.Trends), func(trend wire.Trend) bool { return trend.Metric != metric || len(trend.Peaks) != over.Columns })
		for _, trend := range atMost(wire.MaxTrends, sound) {
			c.shorten(60, &trend.Subject)
			health.Trends = append(health.Trends, trend)
		}
	}
	return health, nil
}

func (c *call) showTurns(ask wire.Skip) (wire.TurnPage, error) {
	page, heard := hear(c, wire.ShowTurns, wire.Skip{Skip: max(0, ask.Skip)})
	if !heard {
		return wire.TurnPage{Away: true}, nil
	}
	page.Turns = atMost(wire.TurnsPerPage, page.Turns)
	for i := range page.Turns {
		turn := &page.Turns[i]
		turn.Models, turn.Tools = c.shortenNames(atMost(2, turn.Models)), atMost(maxListedNames, turn.Tools)
		c.shorten(40, &turn.End, &turn.Product)
		for i := range turn.Tools {
			// A word or two of a question can be an argument.
			turn.Tools[i].Arguments = nil
			c.shorten(60, &turn.Tools[i].Name)
		}
	}
	return page, nil
}
