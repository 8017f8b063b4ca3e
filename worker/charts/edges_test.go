package charts

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

func TestEdges(t *testing.T) {
	b := newBed(t)
	edge.Try(t, MaxOurSeries, "cut", func(size int) error {
		for n := range size {
			b.Record(system, []wire.Metric{{Name: "disk", Subject: fmt.Sprint(n)}})
		}
		return edge.Cut(len(b.Metrics()["disk"]) < size, nil)
	})
	edge.Try(t, maxLines, "And 1 more", func(size int) error {
		chart := newBed(t).measure("disk", "%", 2, time.Minute, func(int, int) float64 { return 1 }, strings.Fields(edge.Each(size, "/#", " "))...)
		return edge.Says(chart.Summary(), "more")
	})
}
