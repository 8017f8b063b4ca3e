package charts

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestTrendsThatAreAddedToMatchFreshOnes(t *testing.T) {
	b := newBed(t)
	const hour = time.Hour
	steps := slices.Concat(slices.Repeat([]time.Duration{12 * day}, 32), []time.Duration{20 * hour, 20 * hour, 3 * day, time.Minute, 0, 7 * time.Minute, -hour, 2 * hour})
	for i, step := range steps {
		b.time = b.time.Add(step)
		b.Record(system, []wire.Metric{{Name: "disk", Subject: "/", Value: float64(i)}, {Name: "cpu", Value: 100 - float64(i)}, {Name: "load", Value: 1}})
		b.Record(wire.Skill{ID: "stranger", Name: "stranger"}, []wire.Metric{{Name: "disk", Value: 1}})
		b.store.Save()
		b.Thin()
		fresh, err := Open(t.Context(), b.store, b.now)
		testbed.Must(t, err)
		for _, over := range wire.Ranges {
			want, freshError := fresh.Trends(t.Context(), over)
			got, err := b.Trends(t.Context(), over)
			testbed.Must(t, freshError, err)
			if diff := cmp.Diff(want, got); diff != "" || len(got) != 2 {
				t.Fatalf("the %s has %d trends at step %d:\n%s", over.Name, len(got), i, diff)
			}
		}
	}
	year, _ := b.Trends(t.Context(), wire.Ranges[len(wire.Ranges)-1])
	if disk := year[1]; disk.Last != 39 || slices.Max(disk.Peaks[:6]) <= 0 {
		t.Errorf("the disk's year is %+v", disk)
	}
}
