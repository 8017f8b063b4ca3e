package dashboard

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
)

// A chart is drawn in a box that is a unit wide for each step between columns, and 100 high.
type chart struct {
	Title string
	Width int
	// Ticks say when it begins, is half over, and ends.
	Ticks []string
	Lines []line
}

type line struct {
	Subject string
	// Path is the line's, Area is all below it, and Dot is its end.
	Path, Area, Dot string
	Last, Peak      float64
	// Fresh is set if Last still holds.
	Fresh bool
}

var (
	chartTitles = map[string]string{"disk": "Disk", "memory": "Memory", "cpu": "CPU"}
	tickLayouts = map[string]string{"hour": "15:04", "day": "Mon 15:04", "week": "2 Jan", "month": "2 Jan", "year": "Jan 2006"}
)

func chartsOf(trends []wire.Trend, over wire.Range, zone *time.Location) (charts []chart) {
	now, length := time.Now().In(zone), over.Width*time.Duration(over.Columns)
	layout := tickLayouts[over.Name]
	ticks := []string{now.Add(-length).Format(layout), now.Add(-length / 2).Format(layout), "now"}
	for _, metric := range wire.Charted {
		c := chart{Title: chartTitles[metric], Width: over.Columns - 1, Ticks: ticks}
		for _, trend := range trends {
			if trend.Metric == metric {
				c.Lines = append(c.Lines, lineOf(trend, over))
			}
		}
		charts = append(charts, c)
	}
	return charts
}

func lineOf(trend wire.Trend, over wire.Range) line {
	percent := func(value float64) float64 { return min(max(value, 0), 100) }
	var stretches [][]int
	last := 0
	for column, peak := range trend.Peaks {
		if peak < 0 {
			continue
		} else if stretches == nil || time.Duration(column-last-1)*over.Width > wire.LongestSilence {
			stretches = append(stretches, nil)
		}
		stretches[len(stretches)-1] = append(stretches[len(stretches)-1], column)
		last = column
	}
	point := func(column int) string {
		return fmt.Sprintf("%d %.3g", column, math.Floor(10*(100-percent(trend.Peaks[column])))/10)
	}
	var path, area strings.Builder
	for _, columns := range stretches {
		var points []string
		for _, column := range columns {
			points = append(points, point(column))
		}
		// A step of no length shows a lone point as a dot.
		fmt.Fprintf(&path, "M%sh0", strings.Join(points, " "))
		fmt.Fprintf(&area, "M%d 100 %sV100z", columns[0], strings.Join(points, " "))
	}
	return line{Subject: trend.Subject, Path: path.String(), Area: area.String(), Dot: "M" + point(last) + "h0",
		Last: percent(trend.Last), Peak: percent(slices.Max(trend.Peaks)), Fresh: !trend.Measured.IsZero()}
}
