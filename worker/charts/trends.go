package charts

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"aromba/internal/wire"
	"aromba/worker/store"
)

// trends has the columns of each range that was asked for. Points lie in order of time, so reading one
// series takes reading all. Since a column keeps only its peak, a second look need only add what is new.
type trends struct {
	mutex  sync.Mutex
	ranges map[wire.Range]*columns
}

type columns struct {
	read time.Time
	// peaks goes by series, and then by a column's number since 1970.
	peaks map[int64]map[int64]float64
	last  map[int64]store.Point
}

// Trends returns the history of the [wire.Charted] metrics, over a range that ends now.
func (h *History) Trends(ctx context.Context, over wire.Range) ([]wire.Trend, error) {
	wanted := map[int64]series{}
	h.mutex.Lock()
	for _, own := range h.shelves {
		for _, s := range own.Series {
			if slices.Contains(wire.Charted, own.Prefix+s.Name) {
				wanted[s.ID] = *s
			}
		}
	}
	h.mutex.Unlock()

	h.trends.mutex.Lock()
	defer h.trends.mutex.Unlock()
	now, width := h.now().Round(0), int64(over.Width.Seconds())
	first := now.Unix()/width - int64(over.Columns) + 1
	known := h.trends.ranges[over]
	// After a day, what is new may have been thinned into the past.
	if known == nil || now.Before(known.read) || now.Sub(known.read) > day {
		known = &columns{peaks: map[int64]map[int64]float64{}, last: map[int64]store.Point{}}
	}
	points, err := h.store.Points(ctx, time.Unix(max(first*width, known.read.Add(-2*time.Minute).Unix()), 0), now, slices.Collect(maps.Keys(wanted))...)
	if err != nil {
		return nil, err
	}
	for _, point := range points {
		if known.peaks[point.Series] == nil {
			known.peaks[point.Series] = map[int64]float64{}
		}
		peaks := known.peaks[point.Series]
		peaks[point.Time/width], known.last[point.Series] = max(peaks[point.Time/width], point.Value), point
	}
	known.read, h.trends.ranges[over] = now, known

	var all []wire.Trend
	for id, peaks := range known.peaks {
		maps.DeleteFunc(peaks, func(column int64, _ float64) bool { return column < first })
		if s, still := wanted[id]; still && len(peaks) > 0 {
			trend := wire.Trend{Metric: s.Name, Subject: s.Subject, Peaks: slices.Repeat([]float64{-1}, over.Columns),
				Last: known.last[id].Value, Measured: time.Unix(known.last[id].Time, 0)}
			for column, peak := range peaks {
				trend.Peaks[column-first] = peak
			}
			all = append(all, trend)
		}
	}
	slices.SortFunc(all, func(a, b wire.Trend) int { return cmp.Or(cmp.Compare(b.Last, a.Last), cmp.Compare(a.Subject, b.Subject)) })
	return all, nil
}
