// Package assistant answers a free question: it lets a model call read-only tools until it can.
//
// A request has the instructions and tools, which stay the same so that a provider can cache them;
// then what is known of the server; then as much of the conversation as the model's window takes.
package assistant

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/worker/await"
	"aromba/worker/model"
	"aromba/worker/store"
	"aromba/worker/toolbox"
)

// Parts are what an assistant works with.
type Parts struct {
	Client *model.Client
	// Models returns the models as they are set now.
	Models  func() wire.Models
	Warden  *wire.Client
	Toolbox *toolbox.Toolbox
	Store   *store.Store
	// Redactor knows the Worker's own secrets, which a provider could put into an answer.
	Redactor func() *redact.Redactor
	// Now is the time in the owner's zone.
	Now func() time.Time
}

// An Assistant takes one turn at a time.
type Assistant struct {
	Hooks
	Parts
	history history
	// ledger has all that is spent, and products the part of it that errands have.
	ledger, products ledger
	stop             atomic.Pointer[context.CancelCauseFunc]

	// floor is held for a turn, and guards the rest.
	floor    await.Floor
	standing standing
	// likely is the skill that was used last, which is loaded while the model thinks.
	likely string
}

// A standing is what follows from the Warden's state.
type standing struct {
	edition wire.Edition
	cap     wire.Dollars
	profile string
	// abilities has those that are offered.
	abilities []Ability
}

// New returns an assistant that goes on with the conversation in its store.
func New(parts Parts) *Assistant {
	return &Assistant{Parts: parts, history: history{store: parts.Store}, floor: await.NewFloor(), likely: "system",
		ledger: ledger{store: parts.Store, record: "day"}, products: ledger{store: parts.Store, record: "products"}}
}

// Close waits until the store has the last turn. No other can begin.
func (a *Assistant) Close() { a.history.mutex.Lock() }

// ErrStopped ends a turn that [Assistant.Stop] reached.
var ErrStopped = errors.New("that question was stopped before it had an answer")

// Stop ends the running turn, and says whether there was one.
func (a *Assistant) Stop() bool {
	stop := a.stop.Load()
	if stop != nil {
		(*stop)(ErrStopped)
	}
	return stop != nil
}

// Forget begins a new conversation, and deletes the old one.
func (a *Assistant) Forget() {
	a.history.forget()
	a.Stop()
	a.Store.Save()
}

// refresh asks the Warden only if its state has changed, which the list of skills has just told.
func (a *Assistant) refresh(ctx context.Context) error {
	edition := a.Toolbox.Edition()
	if edition.Edition != "" && edition == a.standing.edition {
		return nil
	}
	limit, err := wire.Cap.Send(ctx, a.Warden, wire.None{})
	if err != nil {
		return err
	}
	profile, err := wire.Profile.Send(ctx, a.Warden, wire.None{})
	if err != nil {
		return err
	}
	var offered []Ability
	for _, ability := range a.Abilities {
		if ability.Offered == nil || ability.Offered() {
			offered = append(offered, ability)
		}
	}
	a.standing = standing{edition, limit.Daily, profile, append(offered, findTools)}
	return nil
}
