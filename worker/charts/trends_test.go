package charts

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestATrendHasThePeakOfEachColumn(t *testing.T) {
	b := newBed(t)
	const hour = time.Hour
	measured := map[time.Time]float64{}
	steps := slices.Concat(slices.Repeat([]time.Duration{12 * day}, 32), []time.Duration{20 * hour, 20 * hour, 3 * day, time.Minute, 7 * time.Minute, 2 * hour, time.Minute})
	for i, step := range steps {
		b.time = b.time.Add(step)
		value := float64(i * 37 % 100)
		measured[b.time] = value
		b.Record(system, []wire.Metric{{Name: "disk", Subject: "/", Value: value}, {Name: "load", Value: 1}})
		b.Record(wire.Skill{ID: "stranger", Name: "stranger"}, []wire.Metric{{Name: "disk", Value: 1}})
		// What waits to be saved counts too.
		if i%2 == 1 {
			b.store.Save()
			b.Thin()
		}
		for _, over := range wire.Ranges {
			want := wire.Trend{Metric: "disk", Subject: "/", Peaks: slices.Repeat([]float64{-1}, over.Columns), Last: value, Measured: b.time.Truncate(time.Minute)}
			for at, value := range measured {
				width := int64(over.Width.Seconds())
				if column := over.Columns - 1 - int(b.time.Unix()/width-at.Unix()/width); column >= 0 {
					want.Peaks[column] = max(want.Peaks[column], value)
				}
			}
			got, err := b.Trends(t.Context(), over)
			if diff := cmp.Diff([]wire.Trend{want}, got); diff != "" || err != nil {
				t.Fatalf("the %s at step %d: %v\n%s", over.Name, i, err, diff)
			}
		}
	}
	old, err := b.store.Peaks(t.Context(), hour, time.Time{}, b.time.Add(-60*day), 1)
	if testbed.Must(t, err); len(old) > 0 {
		t.Errorf("the week keeps %d columns from before its seven measured days", len(old))
	}
}
