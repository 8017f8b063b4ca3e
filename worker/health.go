package worker

import (
	"context"
	"errors"
	"time"

	"aromba/internal/wire"
)

// health answers [wire.ShowHealth].
func (w *worker) health(ctx context.Context, ask wire.RangeName) (health wire.Health, err error) {
	over, err := ask.Find()
	if err != nil {
		return health, err
	}
	var alertsError, trendsError error
	health.Alerts, alertsError = w.watchers.Digest(ctx, time.Now().Add(-24*time.Hour))
	health.Trends, trendsError = w.watchers.History.Trends(ctx, over)
	health.Spending, _ = w.conversation.Assistant.Spending(ctx) // the rest is worth having without it
	return health, errors.Join(alertsError, trendsError)
}
