package scheduler

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"aromba/internal/wire"
	"aromba/worker/alerts"
	"aromba/worker/store"
)

// A watcher's fields are guarded by the scheduler's mutex.
type watcher struct {
	alerts.Source `json:"-"`
	// These outlast a restart. Last is when its latest run began, and Well when one last succeeded.
	Saved struct {
		Name       string
		Last, Well time.Time `json:",omitzero"`
	}
	// turn is held while it runs.
	turn sync.Mutex
}

func (w *watcher) every() time.Duration { return time.Duration(w.Every) * time.Second }

// draw gives a length under most, which is always the same for these names on this server.
func (s *Scheduler) draw(most time.Duration, names ...string) time.Duration {
	sum := sha256.Sum256(fmt.Append(nil, s.salt, names))
	return time.Duration(binary.BigEndian.Uint64(sum[:]) % uint64(most))
}

// phase is when in each minute a skill has its round.
func (s *Scheduler) phase(skillID string) time.Duration { return s.draw(time.Minute, skillID) }

// isDue cuts time into stretches of the watcher's Every, and gives it one run in each. However many
// have passed or been taken back, that makes one run. Their ends lie halfway between two rounds.
func (s *Scheduler) isDue(w *watcher, now time.Time) bool {
	shift := s.phase(w.SkillID) + time.Minute/2 + s.draw(w.every(), w.SkillID, w.Name).Truncate(time.Minute)
	stretch := func(moment time.Time) time.Time { return moment.Add(-shift).Truncate(w.every()) }
	last := w.Saved.Last
	return last.After(now) || !stretch(now).Equal(stretch(last)) && now.Sub(last) >= w.every()/2
}

// Follow reads which watchers are on now.
func (s *Scheduler) Follow(ctx context.Context) error {
	s.following.Lock()
	defer s.following.Unlock()
	skills, err := s.toolbox.Skills(ctx)
	if err != nil {
		return err
	}
	defer s.store.Save()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before, sources := s.rosters, []alerts.Source{}
	s.rosters = map[string][]*watcher{}
	for _, skill := range skills {
		for _, offered := range watchersOf(skill, before[skill.ID]) {
			w := &watcher{}
			if at := slices.IndexFunc(before[skill.ID], func(w *watcher) bool { return w.Saved.Name == offered.Name }); at >= 0 {
				w = before[skill.ID][at]
			}
			w.Source = alerts.Source{SkillID: skill.ID, Skill: skill.Name, Ours: skill.Ours, Watcher: offered}
			w.Saved.Name = offered.Name
			s.rosters[skill.ID] = append(s.rosters[skill.ID], w)
			sources = append(sources, w.Source)
		}
	}
	for id := range before {
		if s.rosters[id] == nil {
			s.store.Forget(store.Runs, id)
		}
	}
	s.Desk.Follow(sources, skills)
	s.History.Follow(skills)
	return nil
}

func watchersOf(skill wire.Skill, before []*watcher) (watchers []wire.Watcher) {
	switch {
	case skill.Draft:
	case skill.On:
		return skill.Offer.Watchers
	case skill.Digest == "":
		// Its files are damaged, which the owner did not choose. Its watchers stay, so that their failure is told.
		for _, w := range before {
			watchers = append(watchers, wire.Watcher{Name: w.Saved.Name, Summary: "its skill is damaged", Every: 60})
		}
	}
	return watchers
}

func (s *Scheduler) run(w *watcher) {
	began := s.now()
	s.mutex.Lock()
	source := w.Source
	s.mutex.Unlock()
	effects, failure := s.toolbox.Watch(s.life, source.Skill, source.Name, s.Desk.Alerting(source))
	if s.toolbox.Halted(s.life) != nil {
		return // what it saw of refusals is no news of the server
	}
	if failure != nil {
		// The owner may just have turned the skill off, which is no failure.
		s.Follow(s.life)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.life.Err() != nil || !slices.Contains(s.rosters[source.SkillID], w) {
		return
	}
	w.Saved.Last = began
	if failure == nil {
		w.Saved.Well = began
	}
	s.History.Record(wire.Skill{ID: source.SkillID, Name: source.Skill, Ours: source.Ours}, effects.Metrics)
	s.Desk.Observe(source, effects.Alerts, failure)
}

// settle ends a round.
func (s *Scheduler) settle(skill alerts.Source) {
	s.mutex.Lock()
	if roster := s.rosters[skill.SkillID]; roster != nil {
		s.store.Keep(store.Runs, skill.SkillID, roster)
	}
	s.mutex.Unlock()
	s.Desk.Tell(skill.SkillID)
	s.store.Save()
	s.History.Thin()
	s.toolbox.Rest(skill.Skill)
}

// Check runs every watcher now, and returns how many there are once all have ended.
func (s *Scheduler) Check(ctx context.Context) (count int, err error) {
	if err := cmp.Or(s.toolbox.Halted(ctx), s.Follow(ctx)); err != nil {
		return 0, err
	}
	var rounds sync.WaitGroup
	s.mutex.Lock()
	for _, roster := range s.rosters {
		skill := roster[0].Source
		rounds.Go(func() { s.round(skill, roster, true) })
		count += len(roster)
	}
	s.mutex.Unlock()
	done, end := context.WithCancel(ctx)
	go func() {
		defer end()
		rounds.Wait()
	}()
	<-done.Done()
	return count, ctx.Err()
}

// Digest answers [wire.Digest].
func (s *Scheduler) Digest(ctx context.Context, since time.Time) (wire.AlertDigest, error) {
	err := s.Follow(ctx)
	digest, now := s.Desk.Digest(since), s.now()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, w := range slices.Concat(slices.Collect(maps.Values(s.rosters))...) {
		// What is due after a start has had no chance yet.
		overdue := min(now.Sub(w.Saved.Last), time.Since(s.started)) > 2*w.every()+longestRun
		digest.Watchers++
		if overdue || !w.Saved.Well.Equal(w.Saved.Last) {
			digest.Stalled = append(digest.Stalled, w.Skill+" "+w.Name)
		}
		if w.Saved.Well.After(digest.LastRun) {
			digest.LastRun = w.Saved.Well
		}
	}
	slices.Sort(digest.Stalled)
	return digest, err
}
