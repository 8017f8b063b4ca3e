package ladder

import (
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"aromba/internal/wire"
)

func TestNoTriggerLowersAStepAndOnlyTheOwnerPassesCut(t *testing.T) {
	triggers := append(slices.Sorted(maps.Keys(rules)), Violation, DamageCap, Flood, Memory, OurOverstep)
	rapid.Check(t, func(t *rapid.T) {
		var now wire.Ladder
		for _, trigger := range rapid.SliceOf(rapid.SampledFrom(triggers)).Draw(t, "triggers") {
			before := Pass(now, time.Duration(rapid.IntRange(0, 30).Draw(t, "hours"))*time.Hour)
			if before.Step < now.Step && (now.Step >= wire.Cut || before.Quiet < 24*time.Hour) {
				t.Fatalf("%+v came down to %+v", now, before)
			}
			now = Climb(before, trigger, "why")
			if now.Step < before.Step || now.Step == wire.Calm || now.Quiet != 0 || now.Step > max(before.Step, wire.Cut) && trigger != Disarm {
				t.Fatalf("%s led from %+v to %+v", trigger, before, now)
			}
		}
	})
}

func TestOnlyEnoughEventsCloseTogetherCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tally Tally
		for range 100 {
			if time.Sleep(31 * time.Minute); tally.Reaches(Denial, "") {
				t.Fatal("two denials an hour made a step")
			}
		}
		if !tally.Reaches(Denial, "") || tally.Reaches(Denial, "") {
			t.Error("the third denial, and only that, makes a step")
		}
		for _, skill := range []string{"a", "b", "a", "b", "c"} {
			if tally.Reaches(Overstep, skill) {
				t.Error("one skill paid for another's overstep")
			}
		}
		if tally.Clear(); tally.Reaches(Overstep, "a") || !tally.Reaches(Violation, "") {
			t.Error("a count outlasted its clearing, or a violation needed a second")
		}
	})
}

func TestEachCountHasItsNumberAndItsTime(t *testing.T) {
	for trigger, want := range map[Trigger]rule{Denial: {times: 3, within: time.Hour}, WrongPIN: {times: 5, within: time.Hour},
		Overstep: {times: 3, within: time.Hour}, SkillOff: {times: 2, within: 24 * time.Hour}} {
		for pause, counts := range map[time.Duration]bool{want.within - time.Second: true, want.within + time.Second: false} {
			synctest.Test(t, func(t *testing.T) {
				var tally Tally
				for i := 1; i < want.times; i++ {
					if tally.Reaches(trigger, "") {
						t.Errorf("%d %s were enough", i, trigger)
					}
				}
				if time.Sleep(pause); tally.Reaches(trigger, "") != counts {
					t.Errorf("the last of the %s, %s after the others, should count: %t", trigger, pause, counts)
				}
			})
		}
	}
}

func TestPaceLetsOneCommandThroughEachMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pace Pace
		passed := 0
		for passed <= commandRequests && pace.Wait(7) == 0 {
			passed++
		}
		time.Sleep(20 * time.Second)
		if passed != commandRequests || pace.Wait(8) != 40*time.Second {
			t.Errorf("%d requests passed, and the next waits %s", passed, pace.Wait(8))
		}
		time.Sleep(40 * time.Second)
		if pace.Wait(0) != 0 || pace.Wait(0) == 0 {
			t.Error("a request with no number is one command")
		}
	})
}
