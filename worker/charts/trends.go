package charts

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"aromba/internal/wire"
)

func (s *shelf) hasTrend(of *series) bool { return slices.Contains(wire.Charted, s.Prefix+of.Name) }

// Trends returns the history of the [wire.Charted] metrics, over a range that ends now.
func (h *History) Trends(ctx context.Context, over wire.Range) (all []wire.Trend, err error) {
	trends := map[int64]*wire.Trend{}
	h.mutex.Lock()
	for _, own := range h.shelves {
		for _, s := range own.Series {
			if own.hasTrend(s) {
				trends[s.ID] = &wire.Trend{Metric: s.Name, Subject: s.Subject, Peaks: slices.Repeat([]float64{-1}, over.Columns)}
			}
		}
	}
	h.mutex.Unlock()

	now, width, wanted := h.now(), int64(over.Width.Seconds()), slices.Collect(maps.Keys(trends))
	first := now.Unix()/width - int64(over.Columns) + 1
	peaks, err := h.store.Peaks(ctx, over.Width, time.Unix(first*width, 0), now, wanted...)
	for _, point := range peaks {
		trend, column := trends[point.Series], point.Time/width-first
		trend.Peaks[column] = max(trend.Peaks[column], point.Value)
	}
	latest, latestError := h.store.Points(ctx, now.Add(-wire.LongestSilence), now, wanted...)
	for _, point := range latest {
		trends[point.Series].Last, trends[point.Series].Measured = point.Value, time.Unix(point.Time, 0)
	}
	for _, trend := range trends {
		if slices.Max(trend.Peaks) >= 0 {
			all = append(all, *trend)
		}
	}
	slices.SortFunc(all, func(a, b wire.Trend) int {
		return cmp.Or(cmp.Compare(b.Last, a.Last), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Metric, b.Metric))
	})
	return all, errors.Join(err, latestError)
}
