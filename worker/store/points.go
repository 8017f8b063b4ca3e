package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
)

// A Point is the highest value that a series had in a span of time, in seconds.
type Point struct {
	Series, Time, Span int64
	Value              float64
}

// An age is how long points are kept at one span, before they are thinned to the next.
type age struct{ span, kept int64 }

const day = 24 * 60 * 60

// ages come to some 4,700 points of a series.
var ages = []age{{60, day + 2*60*60}, {30 * 60, 32 * day}, {6 * 60 * 60, 400 * day}}

// Points lie in order of time, so reading one series takes reading all. A series that has a trend therefore
// also has a point for each column of these ranges. Their widths are no age's span.
var wideRanges = wire.Ranges[1:]

// maxUnsaved bounds the memory that a full disk costs: 2 MB, and over two days of a usual server.
const maxUnsaved = 50_000

type unsavedPoint struct {
	Point
	hasTrend bool
}

// AddPoint adds a measurement to a series.
func (s *Store) AddPoint(series int64, at time.Time, value float64, hasTrend bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	span := ages[0].span
	s.points = last(maxUnsaved, append(s.points, unsavedPoint{Point{series, at.Unix() / span * span, span, value}, hasTrend}))
}

const keepingPeaks = " ON CONFLICT DO UPDATE SET value = max(value, excluded.value)"

func writePoints(tx *sql.Tx, points []unsavedPoint) error {
	insert, err := tx.Prepare("INSERT INTO points VALUES (?, ?, ?, ?)" + keepingPeaks)
	write := func(point unsavedPoint, span int64) {
		if err == nil {
			_, err = insert.Exec(span, point.Time/span*span, point.Series, point.Value)
		}
	}
	for _, point := range points {
		write(point, point.Span)
		if point.hasTrend {
			for _, over := range wideRanges {
				write(point, int64(over.Width.Seconds()))
			}
		}
	}
	return err
}

// Points returns those of some series from one time to another, oldest first.
func (s *Store) Points(ctx context.Context, from, until time.Time, series ...int64) ([]Point, error) {
	return s.pointsOf(ctx, []int64{ages[0].span, ages[1].span, ages[2].span}, from, until, series)
}

// Peaks is [Store.Points] for series that have a trend, at the width of one of [wire.Ranges]. Those that are not saved yet span a minute.
func (s *Store) Peaks(ctx context.Context, width time.Duration, from, until time.Time, series ...int64) ([]Point, error) {
	return s.pointsOf(ctx, []int64{int64(width.Seconds())}, from, until, series)
}

func listOf(numbers []int64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}

func (s *Store) pointsOf(ctx context.Context, spans []int64, from, until time.Time, series []int64) (points []Point, err error) {
	s.saving.Lock()
	defer s.saving.Unlock()
	// Naming the spans lets SQLite go straight to the time in each.
	rows, err := s.db.QueryContext(ctx, "SELECT series, time, span, value FROM points WHERE span IN ("+listOf(spans)+") AND time BETWEEN ? AND ? AND series IN ("+listOf(series)+")",
		from.Unix(), until.Unix())
	points, err = collect(rows, err, func(p *Point) error { return rows.Scan(&p.Series, &p.Time, &p.Span, &p.Value) })
	if err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, point := range s.points {
		if slices.Contains(series, point.Series) && point.Time >= from.Unix() && point.Time <= until.Unix() {
			points = append(points, point.Point)
		}
	}
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.Time, b.Time) })
	return points, nil
}

// measuredDay finds the end of the day that lies so many measured days before a time, or else zero.
const measuredDay = `WITH RECURSIVE days(back, begins) AS (SELECT 0, ?1 / 86400 * 86400 UNION ALL
	SELECT back + 1, (SELECT max(time) FROM points WHERE span IN (?3, ?4, ?5) AND time < begins) / 86400 * 86400 FROM days WHERE back < ?2 AND begins NOT NULL)
	SELECT coalesce(max(begins) + 86400, 0) FROM days WHERE back = ?2`

// Thin gives the points that have come of age a longer span, and drops the oldest. Only days with
// measurements count toward an age, or a clock that is set ahead would take the history away.
func (s *Store) Thin(now time.Time) error {
	return s.inTransaction(func(tx *sql.Tx) error {
		all := slices.Clone(ages)
		for _, over := range wideRanges {
			span := int64(over.Width.Seconds())
			all = append(all, age{span, span * int64(over.Columns)})
		}
		for i, age := range all {
			var before int64
			if err := tx.QueryRow(measuredDay, now.Unix(), age.kept/day, ages[0].span, ages[1].span, ages[2].span).Scan(&before); err != nil {
				return err
			}
			before = min(before, now.Unix()-age.kept)
			if i+1 < len(ages) {
				if _, err := tx.Exec("INSERT INTO points SELECT ?3, time / ?3 * ?3, series, max(value) FROM points WHERE span = ?1 AND time < ?2 GROUP BY 2, 3"+keepingPeaks,
					age.span, before, ages[i+1].span); err != nil {
					return err
				}
			}
			if _, err := tx.Exec("DELETE FROM points WHERE span = ? AND time < ?", age.span, before); err != nil {
				return err
			}
		}
		return nil
	})
}
