package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"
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

// maxUnsaved bounds the memory that a full disk costs: 1.6 MB, and over two days of a usual server.
const maxUnsaved = 50_000

// AddPoint adds a measurement to a series.
func (s *Store) AddPoint(series int64, at time.Time, value float64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	span := ages[0].span
	s.points = last(maxUnsaved, append(s.points, Point{series, at.Unix() / span * span, span, value}))
}

const keepingPeaks = " ON CONFLICT DO UPDATE SET value = max(value, excluded.value)"

func writePoints(tx *sql.Tx, points []Point) error {
	insert, err := tx.Prepare("INSERT INTO points VALUES (?, ?, ?, ?)" + keepingPeaks)
	for i := 0; i < len(points) && err == nil; i++ {
		_, err = insert.Exec(points[i].Span, points[i].Time, points[i].Series, points[i].Value)
	}
	return err
}

// Points returns those of some series from one time to another, oldest first.
func (s *Store) Points(ctx context.Context, from, until time.Time, series ...int64) (points []Point, err error) {
	arguments := []any{ages[0].span, ages[1].span, ages[2].span, from.Unix(), until.Unix()}
	for _, one := range series {
		arguments = append(arguments, one)
	}
	s.saving.Lock()
	defer s.saving.Unlock()
	// Naming the spans lets SQLite go straight to the time in each.
	rows, err := s.db.QueryContext(ctx, "SELECT series, time, span, value FROM points WHERE span IN (?, ?, ?) AND time BETWEEN ? AND ? AND series IN (0"+
		strings.Repeat(", ?", len(series))+")", arguments...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var point Point
		if err := rows.Scan(&point.Series, &point.Time, &point.Span, &point.Value); err != nil {
			return nil, err
		}
		points = append(points, point)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, point := range s.points {
		if slices.Contains(series, point.Series) && point.Time >= from.Unix() && point.Time <= until.Unix() {
			points = append(points, point)
		}
	}
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.Time, b.Time) })
	return points, rows.Err()
}

// Thin gives the points that have come of age a longer span, and drops the oldest.
func (s *Store) Thin(now time.Time) error {
	return s.inTransaction(func(tx *sql.Tx) error {
		for i, age := range ages {
			before := now.Unix() - age.kept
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
