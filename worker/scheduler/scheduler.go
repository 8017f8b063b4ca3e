// Package scheduler runs the watchers of the skills that are on, and passes on what they report.
//
// Each skill has a round a minute, at a second of its own. A round starts the watchers that are due
// one after another, so the module is loaded once, and then tells, saves and unloads.
package scheduler

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"aromba/internal/wire"
	"aromba/worker/alerts"
	"aromba/worker/await"
	"aromba/worker/charts"
	"aromba/worker/store"
)

const (
	// quietStart lets a boot settle, and keeps an instance that is started for one command quiet.
	quietStart = time.Minute
	// headStart is how long a watcher may run alone. Side by side, each needs memory of its own.
	headStart = 500 * time.Millisecond
	// maxRounds is how many strangers' skills have a round at once, each with its module in memory.
	// One that has taken longestTurn no longer counts, so that it cannot hold up the others.
	maxRounds, longestTurn = 2, 5 * time.Second
	// longestRun is well past the time that any call may take.
	longestRun = 15 * time.Minute
)

// A Toolbox calls skills.
type Toolbox interface {
	Skills(context.Context) ([]wire.Skill, error)
	Watch(ctx context.Context, skill, watcher string, alerting []string) (wire.Effects, error)
	Rest(skill string)
	// Halted says why nothing may be watched now, if that is so.
	Halted(context.Context) error
}

// A Scheduler is safe for concurrent use.
type Scheduler struct {
	Desk    *alerts.Desk
	History *charts.History

	life    context.Context
	toolbox Toolbox
	store   *store.Store
	now     func() time.Time
	started time.Time
	// salt makes each server's times its own.
	salt uint64
	// news wakes Run to read the list of skills again.
	news    await.Bell
	working sync.WaitGroup
	// rounds has a token for each that counts toward maxRounds.
	rounds chan struct{}

	// following is held from reading that list to using it, so that an old one cannot overtake a new one.
	following sync.Mutex
	mutex     sync.Mutex
	// rosters has the watchers of each skill, by its id.
	rosters map[string][]*watcher
}

// Open returns a scheduler that works for as long as life lasts. now gives the time in the owner's zone.
func Open(life context.Context, toolbox Toolbox, database *store.Store, now func() time.Time) (s *Scheduler, err error) {
	s = &Scheduler{life: life, toolbox: toolbox, store: database, now: now, started: time.Now(),
		salt: rand.Uint64(), news: await.NewBell(), rounds: make(chan struct{}, maxRounds)}
	if s.Desk, err = alerts.Open(life, database, now); err != nil {
		return nil, err
	}
	if s.History, err = charts.Open(life, database, now); err != nil {
		return nil, err
	}
	if s.rosters, err = store.RecallAll[[]*watcher](life, database, store.Runs); err != nil {
		return nil, err
	}
	return s, database.Recall(life, store.Counters, "salt", &s.salt)
}

// Changed says that the skills may have changed.
func (s *Scheduler) Changed() { s.news.Ring() }

// Run starts each skill's rounds until the scheduler's life ends. With no watcher on, it sleeps until there is news.
func (s *Scheduler) Run() {
	defer s.working.Wait()
	await.Pause(s.life, quietStart)
	s.store.Keep(store.Counters, "salt", s.salt)
	// The waits are on the steady clock, so a jump of the other can neither stop the rounds nor crowd them.
	next := map[string]time.Time{}
	for stale := true; s.life.Err() == nil; {
		var alarm <-chan time.Time
		if stale = stale && s.Follow(s.life) != nil; stale {
			alarm = time.After(time.Second)
		} else if soonest := s.startRounds(next); !soonest.IsZero() {
			alarm = time.After(time.Until(soonest))
		}
		select {
		case <-alarm:
		case <-s.news:
			stale = true
		case <-s.life.Done():
		}
	}
}

// startRounds starts those whose time has come, notes when each skill's next is, and returns the soonest.
func (s *Scheduler) startRounds(next map[string]time.Time) (soonest time.Time) {
	now := s.now()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for id := range next {
		if s.rosters[id] == nil {
			delete(next, id)
		}
	}
	for id, roster := range s.rosters {
		wait := time.Minute - (time.Duration(now.UnixNano())-s.phase(id))%time.Minute
		if next[id].IsZero() {
			next[id] = time.Now().Add(wait)
		} else if !time.Now().Before(next[id]) {
			due := slices.DeleteFunc(slices.Clone(roster), func(w *watcher) bool { return !s.isDue(w, now) })
			skill := roster[0].Source
			s.working.Go(func() { s.round(skill, due, false) })
			// A round that came a moment early has still been this minute's.
			if wait < time.Minute/2 {
				wait += time.Minute
			}
			next[id] = time.Now().Add(wait)
		}
		if soonest.IsZero() || next[id].Before(soonest) {
			soonest = next[id]
		}
	}
	return soonest
}

// round runs some of a skill's watchers. One that is still running is left out, unless the owner has asked.
func (s *Scheduler) round(skill alerts.Source, watchers []*watcher, asked bool) {
	if s.toolbox.Halted(s.life) != nil {
		return
	}
	if !skill.Ours && len(watchers) > 0 {
		s.rounds <- struct{}{}
		makeWay := sync.OnceFunc(func() { <-s.rounds })
		defer makeWay()
		defer time.AfterFunc(longestTurn, makeWay).Stop()
	}
	var late []chan struct{}
	for _, w := range watchers {
		if !asked && !w.turn.TryLock() {
			continue
		}
		done := make(chan struct{})
		go func() {
			defer close(done)
			if asked {
				w.turn.Lock()
			}
			defer w.turn.Unlock()
			s.run(w)
		}()
		select {
		case <-done:
		case <-time.After(headStart):
			late = append(late, done)
		}
	}
	s.settle(skill)
	var settling sync.WaitGroup
	for _, done := range late {
		settling.Go(func() {
			<-done
			s.settle(skill)
		})
	}
	settling.Wait()
}
