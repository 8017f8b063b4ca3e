// Package calendar has the owner's calendars and their own reminders. Addresses and titles stay here: the
// Warden learns a calendar's name and its host, and nothing else.
//
//   - sources.go, fetch.go and copies.go: adding a calendar, and keeping a good copy of it
//   - agenda.go: what takes place when
//   - reminders.go, ringing.go, wish.go and when.go: the owner's own items, and the words for their times
//   - tools.go and titles.go: what the model may do with all that
package calendar

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/worker/assistant"
	"aromba/worker/await"
	"aromba/worker/gate"
	"aromba/worker/store"
)

const (
	copiesRecord    store.Kind = "calendars"
	remindersRecord store.Kind = "reminders"
	shownRecord     store.Kind = "titles"
)

// Parts are what the calendars work with.
type Parts struct {
	Store *store.Store
	// File holds the addresses, which Hide hears whenever they change, for the Redactor to know.
	File     string
	Hide     func(secrets []string)
	Redactor func() *redact.Redactor
	Dial     gate.Dial
	Skills   func(context.Context) ([]wire.Skill, error)
	// Halted says why nothing may be done unasked, if that is so.
	Halted func(context.Context) error
	// Announce tells the owner. It keeps a record in the Store, and does not save.
	Announce func(subject, text string)
	// Now is the time in the owner's zone.
	Now func() time.Time
}

// A Calendar is all of the owner's together. It is safe for concurrent use.
type Calendar struct {
	Parts
	// changing is held from the start of a fetch to its copy's being kept, and for a removal.
	changing sync.Mutex
	// These wake the two loops of Run.
	toFetch, toRing await.Bell

	mutex     sync.Mutex
	addresses map[string]address
	copies    map[string]lastCopy
	own       reminders
	// shown has the latest titles that the model was given.
	shown   []string
	changes assistant.Allowance
}

// Open returns the calendars as they were left.
func Open(ctx context.Context, parts Parts) (*Calendar, error) {
	c := &Calendar{Parts: parts, toFetch: await.NewBell(), toRing: await.NewBell(), copies: map[string]lastCopy{}}
	c.loadAddresses()
	return c, errors.Join(
		c.Store.Recall(ctx, copiesRecord, "", &c.copies),
		c.Store.Recall(ctx, remindersRecord, "", &c.own),
		c.Store.Recall(ctx, shownRecord, "", &c.shown),
	)
}

// Run refreshes the calendars and sends the reminders until ctx ends. With none of either, it sleeps.
func (c *Calendar) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { repeat(ctx, c.toFetch, c.refreshDue) })
	repeat(ctx, c.toRing, c.ring)
	loops.Wait()
}

// Changed says that the skill's switch or the owner's zone may have changed.
func (c *Calendar) Changed() {
	c.toFetch.Ring()
	c.toRing.Ring()
}

// repeat does work again when it is woken, or after the wait that it returns, unless that is zero.
func repeat(ctx context.Context, woken await.Bell, work func(context.Context) time.Duration) {
	for ctx.Err() == nil {
		var alarm <-chan time.Time
		if wait := work(ctx); wait > 0 {
			alarm = time.After(wait)
		}
		select {
		case <-alarm:
		case <-woken:
		case <-ctx.Done():
		}
	}
}

// on returns why the calendars cannot be used, if their skill is off.
func (c *Calendar) on(ctx context.Context) error {
	skills, err := c.Skills(ctx)
	if err == nil && !slices.ContainsFunc(skills, func(skill wire.Skill) bool { return skill.Name == wire.CalendarSkill && skill.On }) {
		err = wire.Errorf(wire.Refused, `the calendar skill is off; "aromba skill on calendar" turns it on`)
	}
	return err
}

func (c *Calendar) clean(text string) string {
	text, _ = c.Redactor().String(text)
	return text
}
