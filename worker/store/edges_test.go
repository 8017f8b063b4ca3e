package store

import (
	"testing"
	"time"

	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxUnsaved, "cut", func(size int) error {
		var s Store
		for series := range int64(size) {
			s.AddPoint(series, time.Now(), 1, false)
		}
		return edge.Cut(s.points[0].Series > 0, nil)
	})
}
