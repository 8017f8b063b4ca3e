// Package alerts turns what watchers report into what the owner is told: an incident once, when it
// has held for a while, and its end once, when it has stayed away.
//
// [Desk.Observe] only moves incidents on. [Desk.Tell] compares each with what the owner last heard,
// so whatever holds a message back (quiet hours, a snooze, a rate) needs no queue of its own.
package alerts

import (
	"context"
	"slices"
	"sync"
	"time"

	"aromba/internal/wire"
	"aromba/worker/store"
)

// A Source is a watcher, with what its alerts need to know of its skill.
type Source struct {
	SkillID, Skill string
	Ours           bool `json:",omitempty"`
	wire.Watcher
}

func (s Source) is(other Source) bool { return s.SkillID == other.SkillID && s.Name == other.Name }

// A topic is what an incident is about. Each has one at a time that is not over.
type topic struct {
	Source
	Subject string
	// Own is set for what is said about a watcher rather than by it, so that no watcher can claim it.
	Own bool `json:",omitempty"`
}

func (t topic) is(other topic) bool {
	return t.Source.is(other.Source) && t.Subject == other.Subject && t.Own == other.Own
}

// A ledger is all that outlasts a restart. It is one record, so that an incident and its message are saved together.
type ledger struct {
	LastNumber int64
	Incidents  []*incident
	Mutes      []mute
	Quiet      Quiet
	// Rings has when each allowance was used in the last hour.
	Rings map[string][]time.Time
	// Missed counts, by skill, the events that were dropped before they could be told.
	Missed map[string]int
	// Raised and Recovered have a week's Unix times.
	Raised, Recovered []int64

	// Chat stands for the pairing that Outbox is for. It is empty if there is none.
	Chat   string
	Outbox []Message
	// Unheard has what was announced with no chat, and waits for a terminal.
	Unheard []Message `json:",omitempty"`
}

// A Desk is safe for concurrent use.
type Desk struct {
	store *store.Store
	clock func() time.Time

	mutex sync.Mutex
	ledger
	// now is the time of the change that is being made.
	now time.Time
	// notices are the newest messages, for terminals. noticed counts all since the start.
	notices []string
	noticed int64
	// news is closed, and replaced, when there is a new message.
	news chan struct{}
}

// Open returns the desk as it was left. clock gives the time in the owner's zone.
func Open(ctx context.Context, database *store.Store, clock func() time.Time) (*Desk, error) {
	d := &Desk{store: database, clock: clock, news: make(chan struct{})}
	d.ledger = ledger{Rings: map[string][]time.Time{}, Missed: map[string]int{}}
	return d, database.Recall(ctx, store.Alerts, "", &d.ledger)
}

// look locks the desk until release is called.
func (d *Desk) look() (release func()) {
	now := d.clock()
	d.mutex.Lock()
	d.now = now
	return d.mutex.Unlock
}

// hold is look for a change, which release hands to the store.
func (d *Desk) hold() (release func()) {
	unlock := d.look()
	return func() {
		d.keep()
		unlock()
	}
}

// holdAndSave is hold for a change that must be on disk when release returns.
func (d *Desk) holdAndSave() (release func()) {
	keep := d.hold()
	return func() {
		keep()
		d.store.Save()
	}
}

// keep encodes every skill's incidents, so what comes each minute for each skill calls it only after a change.
func (d *Desk) keep() { d.store.Keep(store.Alerts, "", d.ledger) }

// since is how long ago something was. A clock that is set back must not make a wait endless.
func (d *Desk) since(then time.Time) time.Duration { return d.now.Sub(then).Abs() }

// Follow closes the alerts of the watchers that are no longer on, and forgets all about skills that are gone.
func (d *Desk) Follow(sources []Source, skills []wire.Skill) {
	defer d.hold()()
	d.Incidents = slices.DeleteFunc(d.Incidents, func(i *incident) bool {
		gone := !slices.ContainsFunc(sources, i.Source.is)
		if gone && i.isOpen() && i.Rung > unrung {
			d.close(i, unwatched)
			d.notice(d.heading(i) + "\n" + unwatched)
		}
		return gone
	})
	d.Mutes = slices.DeleteFunc(d.Mutes, func(m mute) bool {
		return !slices.ContainsFunc(skills, func(skill wire.Skill) bool { return skill.ID == m.SkillID })
	})
}

const unwatched = "Its watcher is off or gone, so whether this is over is not known."

const (
	week = 7 * 24 * time.Hour
	// maxTallied is far more than a week has, short of a hostile skill.
	maxTallied = 1000
)

func (d *Desk) tally(times *[]int64) {
	*times = slices.DeleteFunc(*times, func(then int64) bool { return d.since(time.Unix(then, 0)) > week })
	*times = append((*times)[max(0, len(*times)+1-maxTallied):], d.now.Unix())
}

func only[Item any](items []Item, wanted func(Item) bool) []Item {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !wanted(item) })
}
