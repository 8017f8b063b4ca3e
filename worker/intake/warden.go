package intake

import (
	"context"
	"errors"

	"aromba/internal/wire"
)

// WardenAt returns the [Warden] that a client reaches.
func WardenAt(client *wire.Client) Warden { return warden{client} }

type warden struct{ client *wire.Client }

func (w warden) Holds(ctx context.Context) error {
	step, err := wire.LadderStep.Send(ctx, w.client, wire.None{})
	if err == nil && step >= wire.Freeze {
		err = errors.New(step.Holds())
	}
	return err
}

func (w warden) Occasions(ctx context.Context) ([]wire.Occasion, error) {
	return wire.Occasions.Send(ctx, w.client, wire.None{})
}

func (w warden) OpenPages(ctx context.Context) ([]int, error) {
	return wire.OpenPages.Send(ctx, w.client, wire.None{})
}

func (w warden) Propose(ctx context.Context, job wire.Job) error {
	_, err := wire.ProposePage.Send(ctx, w.client, job)
	return err
}

func (w warden) Announce(ctx context.Context, job wire.Job) error {
	_, err := wire.AnnouncePage.Send(ctx, w.client, job)
	return err
}
