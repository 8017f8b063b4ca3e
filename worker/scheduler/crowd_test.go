package scheduler

import (
	"fmt"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestACheckLoadsFewSkillsAtOnce(t *testing.T) {
	withBed(t, func(b *bed) {
		running, most := 0, 0
		count := func(more int) {
			b.lock.Lock()
			defer b.lock.Unlock()
			running += more
			most = max(most, running)
		}
		b.lock.Lock()
		for i := range 20 {
			b.skills = append(b.skills, skill(fmt.Sprint("skill", i), watching("slow", time.Hour)))
		}
		b.reports["slow"] = func() (wire.Effects, error) {
			count(1)
			defer count(-1)
			time.Sleep(2 * headStart)
			return wire.Effects{}, nil
		}
		b.lock.Unlock()
		ran, err := b.Check(b.Context())
		if testbed.Must(b, err); ran != 25 || most != maxRounds {
			b.Errorf("%d watchers ran, %d of them at once", ran, most)
		}

		b.lock.Lock()
		b.reports["slow"] = func() (wire.Effects, error) {
			time.Sleep(time.Minute)
			return wire.Effects{}, nil
		}
		b.lock.Unlock()
		began := time.Now()
		if b.Check(b.Context()); time.Since(began) > time.Minute+20/maxRounds*longestTurn {
			b.Errorf("watchers that hang held up the others, for %v in all", time.Since(began))
		}
	})
}
