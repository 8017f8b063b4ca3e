package intake

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"aromba/internal/wire"
	"aromba/worker/store"
)

// maxListed is how many jobs are listed beside those that wait.
const maxListed = 20

// showOwner sees that the oldest pages have a card. A restart, a freeze or a day's end voids one, and it is asked for again.
func (p *product) showOwner(ctx context.Context, waiting []job) (failure error) {
	open, err := p.Warden.OpenPages(ctx)
	if err != nil {
		return err
	}
	for _, j := range waiting {
		var err error
		switch {
		case time.Since(j.row.Taken) > reviewTime:
			err = p.fail(ctx, j, unreviewed)
		case j.Occasion.Name != "":
			err = p.sendUnseen(ctx, j)
		case len(open) < wire.MaxPageCards && !slices.Contains(open, j.row.Number):
			err = p.Warden.Propose(ctx, j.shown())
			open = append(open, j.row.Number)
		}
		if errors.Is(err, wire.Invalid) {
			err = p.fail(ctx, j, unshowable)
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

// sendUnseen lets a page go once the Warden has found its occasion among the owner's, and has told them.
func (p *product) sendUnseen(ctx context.Context, j job) error {
	switch err := p.Warden.Announce(ctx, j.shown()); {
	case errors.Is(err, wire.Missing):
		// The owner has ended or reworded the occasion meanwhile, so they decide.
		defer p.news.Ring()
		j.Occasion = wire.Occasion{}
		return p.move(ctx, j, written)
	case err != nil:
		return err
	}
	j.Outcome = wire.Automatic
	return p.move(ctx, j, answered)
}

func (in *Intake) job(ctx context.Context, number int) (job, error) {
	found, err := in.jobs(ctx, store.Job{Number: number}, 1)
	if err != nil || number <= 0 || len(found) == 0 {
		return job{}, cmp.Or(err, wire.Errorf(wire.Missing, `there is no job %d; "aromba intake review" lists them`, number))
	}
	return found[0], nil
}

// Jobs answers [wire.Jobs].
func (in *Intake) Jobs(ctx context.Context, ask wire.Numbered) ([]wire.Job, error) {
	if ask.Number != 0 {
		j, err := in.job(ctx, ask.Number)
		return []wire.Job{j.shown()}, err
	}
	waiting, err := in.jobs(ctx, store.Job{Stage: written}, wire.MaxProducts*daily)
	latest, unread := in.jobs(ctx, store.Job{}, maxListed)
	shown := []wire.Job{}
	for _, j := range append(waiting, latest...) {
		shown = append(shown, j.shown())
	}
	slices.SortFunc(shown, func(a, b wire.Job) int { return a.Number - b.Number })
	return slices.CompactFunc(shown, func(a, b wire.Job) bool { return a.Number == b.Number }), cmp.Or(err, unread)
}

// Decide answers [wire.DecideJob], with the page's number if it has gone into the library.
// A page that has been sent can still go there.
func (in *Intake) Decide(ctx context.Context, verdict wire.Verdict) (shelved wire.Numbered, err error) {
	in.shelving.Lock()
	defer in.shelving.Unlock()
	j, err := in.job(ctx, verdict.Job)
	if err != nil {
		return shelved, err
	}
	isSent := j.Outcome == wire.Approved || j.Outcome == wire.Automatic
	if j.Outcome != wire.Waiting && !(isSent && verdict.ToLibrary) {
		return shelved, errDecided(verdict.Job)
	}
	if verdict.ToLibrary {
		if shelved.Number, err = in.shelve(ctx, j.Page); err != nil || !verdict.Approve || isSent {
			return shelved, err
		}
	}
	j.Outcome = wire.Rejected
	if verdict.Approve {
		j.Outcome = wire.Approved
	}
	err = in.move(ctx, j, answered)
	// Its card has made room for any product's next.
	for _, p := range in.served() {
		p.news.Ring()
	}
	return shelved, err
}
