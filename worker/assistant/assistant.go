// Package assistant answers a free question: it lets a model call read-only tools until it can.
//
// A request has the instructions and tools, which stay the same so that a provider can cache them;
// then what is known of the server; then as much of the conversation as the model's window takes.
package assistant

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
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
	floor    chan struct{}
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
	return &Assistant{Parts: parts, history: history{store: parts.Store}, floor: make(chan struct{}, 1), likely: "system",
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

// Answer takes a turn, once the one before it has ended.
func (a *Assistant) Answer(ctx context.Context, question Question) (string, error) {
	if question.Working == nil {
		question.Working = func(string) {}
	}
	question.Working("thinking")
	select {
	case a.floor <- struct{}{}:
		defer func() { <-a.floor }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if at := slices.IndexFunc(question.Skills, func(skill wire.Skill) bool { return skill.On && skill.Name == a.likely }); at >= 0 {
		go a.Toolbox.Load(ctx, question.Skills[at])
	}
	if err := a.refresh(ctx); err != nil {
		return "", err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	a.stop.Store(&stop)
	defer a.stop.Store(nil)

	t := a.begin(ctx, question)
	answer, err := t.run(ctx)
	t.end(answer, err, err != nil && ctx.Err() != nil)
	if err == nil && t.tookOver != "" {
		answer += "\n\n(" + t.tookOver + ")"
	}
	return answer, err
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
	offered := slices.DeleteFunc(slices.Clone(a.Abilities), func(ability Ability) bool { return ability.Offered != nil && !ability.Offered() })
	a.standing = standing{edition, limit.Daily, profile, append(offered, findTools)}
	return nil
}
