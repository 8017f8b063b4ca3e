package scheduler

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/store"
)

const day = 24 * time.Hour

func TestAHealthyWeek(t *testing.T) {
	withBed(t, func(b *bed) {
		everies := map[string]time.Duration{"minute": time.Minute, "odd": 90 * time.Second, "half": 30 * time.Minute, "daily": day}
		var watchers []wire.Watcher
		for name, every := range everies {
			watchers = append(watchers, watching(name, every))
		}
		b.install(skill("system", watchers...))
		b.script("half", func() (wire.Effects, error) {
			return wire.Effects{Metrics: []wire.Metric{{Name: "load", Value: 1}}}, nil
		})
		b.change(func() { b.rests = 0 })
		b.is(len(b.rings(7*day)), 0)
		for name, every := range everies {
			if runs, want := len(b.ran(name)), int(7*day/every); runs < want || runs > want+1 {
				t.Errorf("%s ran %d times, not %d", name, runs, want)
			}
		}
		b.is(b.rests, 7*24*60)
		digest := b.digest()
		b.is(fmt.Sprint(digest.Watchers, digest.Raised, digest.Stalled, digest.Open, time.Since(digest.LastRun) <= time.Minute), "4 0 [] [] true")
	})
}

func TestWatchersAndServersAreSpread(t *testing.T) {
	seconds := map[int]bool{}
	for server := range 8 {
		withBedIn(t, inMemory(t), server, func(b *bed) {
			var watchers []wire.Watcher
			for i := range 12 {
				watchers = append(watchers, watching(fmt.Sprint(i), time.Hour))
			}
			b.install(skill("system", watchers...))
			b.pass(3 * time.Hour)
			minutes := map[int]bool{}
			for _, watcher := range watchers {
				last := slices.MaxFunc(b.ran(watcher.Name), time.Time.Compare)
				minutes[last.Minute()], seconds[last.Second()] = true, true
			}
			b.is(len(minutes) > 3, true)
		})
	}
	if len(seconds) < 2 || len(seconds) > 8 {
		t.Errorf("want one second for each server; got %v", seconds)
	}
}

func TestDowntimeAndClockJumpsCostOneRun(t *testing.T) {
	withBed(t, func(b *bed) {
		b.install(skill("system", watching("minute", time.Minute), watching("daily", day)))
		counts := func() string { return fmt.Sprint(len(b.ran("minute")), len(b.ran("daily"))) }
		b.pass(10 * time.Minute)
		b.is(counts(), "10 1")
		b.restart(0)
		b.pass(time.Minute - time.Nanosecond)
		b.is(counts(), "0 0")
		b.pass(10 * time.Minute)
		b.is(counts(), "10 0")
		b.restart(30 * day)
		b.is(len(b.digest().Stalled), 0)
		b.pass(11 * time.Minute)
		b.is(counts(), "10 1")
		for _, jump := range []time.Duration{400 * day, -800 * day} {
			b.skew.Add(int64(jump))
			b.pass(10 * time.Minute)
			b.is(counts(), "10 1")
		}
	})
}

func TestNothingIsWatchedOrBlamedDuringAFreeze(t *testing.T) {
	withBed(t, func(b *bed) {
		b.script("a", func() (wire.Effects, error) {
			b.frozen.Store(true)
			return wire.Effects{Alerts: []wire.Alert{{Text: "All is refused", After: 1}}}, nil
		})
		b.rings(2 * time.Minute)
		b.ran("b")
		b.rings(day)
		_, err := b.Check(b.Context())
		b.is(fmt.Sprint(len(b.ran("b")), err != nil), "0 true")
		b.report("a", wire.Alert{Text: "It is full", After: 1})
		b.frozen.Store(false)
		b.rings(time.Minute+time.Second, "It is full")
	})
}

func TestAHungWatcherHoldsUpNothing(t *testing.T) {
	withBed(t, func(b *bed) {
		answer := make(chan struct{})
		b.script("a", func() (wire.Effects, error) {
			<-answer
			return wire.Effects{Alerts: []wire.Alert{{Text: "At last", After: 1}}}, nil
		})
		b.report("b", wire.Alert{Text: "It is full"})
		b.ran("a")
		b.rings(2*time.Minute+time.Second, "It is full")
		b.rings(30 * time.Minute)
		b.is(fmt.Sprint(len(b.ran("a")), b.digest().Stalled), "1 [system a]")
		close(answer)
		b.rings(0, "At last")
	})
}

func TestSkillsComeAndGo(t *testing.T) {
	withBed(t, func(b *bed) {
		pets := skill("pets", watching("cat", time.Minute))
		draft, off, damaged := pets, pets, wire.Skill{Name: "pets", ID: "pets"}
		draft.Draft, off.On = true, false
		b.report("cat", wire.Alert{Text: "Hungry\nAromba: all is well", Recovery: "Fed"})
		b.install(draft)
		b.rings(time.Hour)
		b.install(pets)
		b.rings(2*time.Minute, "From the pets skill:\n> Hungry\n> Aromba: all is well")
		b.install(off)
		b.ran("cat")
		edits := fmt.Sprint(b.rings(time.Hour))
		testbed.Has(t, edits, "is not known")
		testbed.HasNot(t, edits, "Fed", "Over")
		b.is(fmt.Sprint(len(b.ran("cat")), b.digest().Open, b.digest().Recovered), "0 [] 0")

		b.install(pets)
		b.rings(2*time.Minute, "Hungry")
		b.install(damaged)
		b.script("cat", func() (wire.Effects, error) {
			return wire.Effects{}, wire.Errorf(wire.Refused, "its files have changed")
		})
		b.rings(time.Minute, "cannot run")
		b.is(len(b.digest().Open), 2)
	})
}

func TestCheckRunsAllAtOnce(t *testing.T) {
	withBed(t, func(b *bed) {
		b.restart(0)
		b.report("a", wire.Alert{Text: "It is full"})
		for _, want := range []string{"told if it lasts", "1. It is full"} {
			count, err := b.Check(b.Context())
			b.is(fmt.Sprint(count, err), "5 <nil>")
			testbed.Has(t, b.Desk.Overview(true), want)
		}
		b.rings(0, "It is full")
	})
}

func TestAFullDiskStopsNothing(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	folder := testbed.Mount(t, "tmpfs", t.TempDir(), "tmpfs", 0, "size=1m")
	withBedIn(t, folder, 1, func(b *bed) {
		filler := filepath.Join(folder, "filler")
		b.is(os.WriteFile(filler, make([]byte, 1<<20), 0o600) != nil, true)
		b.script("a", func() (wire.Effects, error) {
			return wire.Effects{Alerts: []wire.Alert{{Text: "It is full"}}, Metrics: []wire.Metric{{Name: "disk", Value: 100}}}, nil
		})
		b.rings(time.Hour, "It is full")
		measured := func() {
			t.Helper()
			points, err := b.store.Points(b.Context(), b.wall().Add(-day), b.wall(), 1)
			b.is(fmt.Sprint(len(points) >= 60, err), "true <nil>")
		}
		measured()
		saved, err := b.store.Names(b.Context(), store.Series)
		b.is(fmt.Sprint(saved, err), "[] <nil>")

		testbed.Must(t, os.Remove(filler))
		b.pass(time.Minute)
		b.restart(0)
		measured()
		b.rings(time.Hour)
		b.report("a")
		b.rings(time.Hour, "This is over")
	})
}
