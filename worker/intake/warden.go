package intake

import (
	"context"

	"aromba/internal/wire"
)

// A Warden is what the intake asks of the Warden.
type Warden interface {
	Occasions(context.Context) ([]wire.Occasion, error)
	OpenPages(context.Context) ([]int, error)
	Propose(context.Context, wire.Job) error
	Announce(context.Context, wire.Job) error
}

// WardenAt returns the [Warden] that a client reaches.
func WardenAt(client *wire.Client) Warden { return warden{client} }

type warden struct{ client *wire.Client }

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
