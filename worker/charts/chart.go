package charts

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/worker/store"
)

// maxLines is as many as can be told apart on a phone.
const maxLines = 6

// A Chart is the history of one metric.
type Chart struct {
	Metric, Unit string
	// From is later than was asked for if the history is younger.
	From, Until time.Time

	// lines has the highest first, and leftOut counts the rest.
	lines   []line
	leftOut int
}

// A line has at least one point.
type line struct {
	subject string
	points  []store.Point
}

// Empty reports whether nothing was measured in the chart's time.
func (c Chart) Empty() bool { return len(c.lines) == 0 }

func (c *Chart) arrange(period time.Duration) {
	slices.SortFunc(c.lines, func(a, b line) int { return cmp.Or(cmp.Compare(b.last(), a.last()), cmp.Compare(a.subject, b.subject)) })
	if len(c.lines) > maxLines {
		c.lines, c.leftOut = c.lines[:maxLines], len(c.lines)-maxLines
	}
	first := c.Until.Add(-min(period, time.Hour)).Unix()
	for _, l := range c.lines {
		first = min(first, l.points[0].Time)
	}
	c.From = time.Unix(first, 0).In(c.Until.Location())
}

func (l line) last() float64 { return l.points[len(l.points)-1].Value }

func (l line) bounds() (low, high float64) {
	low, high = l.last(), l.last()
	for _, point := range l.points {
		low, high = min(low, point.Value), max(high, point.Value)
	}
	return low, high
}

// A peak is the highest value in one of a chart's columns.
type peak struct {
	column int
	value  float64
}

// stretches lays a line out over some columns, and breaks it wherever measurements are missing.
func (c Chart) stretches(l line, columns int) (stretches [][]peak) {
	usual, length := usualSteps(l.points), max(1, c.Until.Unix()-c.From.Unix())
	for i, point := range l.points {
		here := peak{int(min((point.Time-c.From.Unix())*int64(columns)/length, int64(columns-1))), point.Value}
		if before := l.points[max(0, i-1)]; i == 0 || 2*(point.Time-before.Time) > 5*max(usual[before.Span], usual[point.Span]) {
			stretches = append(stretches, []peak{here})
			continue
		}
		stretch := &stretches[len(stretches)-1]
		if last := &(*stretch)[len(*stretch)-1]; last.column == here.column {
			last.value = max(last.value, here.value)
		} else {
			*stretch = append(*stretch, here)
		}
	}
	return stretches
}

// usualSteps gives, for each span, the median time from a point to the next. A watcher need not measure on every run.
func usualSteps(points []store.Point) map[int64]int64 {
	steps, usual := map[int64][]int64{}, map[int64]int64{}
	for i, point := range points {
		usual[point.Span] = point.Span
		if i > 0 && points[i-1].Span == point.Span {
			steps[point.Span] = append(steps[point.Span], point.Time-points[i-1].Time)
		}
	}
	for span, all := range steps {
		slices.Sort(all)
		usual[span] = max(span, all[(len(all)-1)/2])
	}
	return usual
}

// title says what is shown, and since when.
func (c Chart) title() string {
	since := "2 Jan 15:04"
	if c.Until.Sub(c.From) > 60*day {
		since = "2 Jan 2006"
	}
	return fmt.Sprintf("%s since %s", c.Metric, c.From.Format(since))
}

// Summary has the figures of each line, to go with the picture.
func (c Chart) Summary() string { return c.describe(func(line) string { return "" }) }

// Sparklines is the chart for a terminal.
func (c Chart) Sparklines() string {
	return c.describe(func(l line) string { return c.sparkline(l) + "\n" })
}

func (c Chart) describe(drawn func(line) string) string {
	text := c.title()
	for _, l := range c.lines {
		text += "\n"
		if l.subject != "" {
			text += fmt.Sprintf("\n%.80s\n", l.subject)
		}
		low, high := l.bounds()
		text += drawn(l)
		if number(low) == number(high) {
			text += "steady at " + c.amount(high)
		} else {
			text += fmt.Sprintf("%s to %s, last %s", number(low), c.amount(high), c.amount(l.last()))
		}
	}
	if c.leftOut > 0 {
		text += fmt.Sprintf("\n\nAnd %d more, all lower. Name one to see it.", c.leftOut)
	}
	return text
}

func (c Chart) sparkline(l line) string {
	const columns = 60
	bars, cells := []rune("▁▂▃▄▅▆▇█"), []rune(strings.Repeat(" ", columns))
	low, high := l.bounds()
	for _, stretch := range c.stretches(l, columns) {
		for i, p := range stretch {
			until := p.column + 1
			if i+1 < len(stretch) {
				until = stretch[i+1].column
			}
			for column := p.column; column < until; column++ {
				cells[column] = max(cells[column], bars[int(math.Round(share(p.value, low, high)*7))])
			}
		}
	}
	return "[" + string(cells) + "]"
}

// share says how far a value is from low to high. Halving first keeps the largest numbers finite.
func share(value, low, high float64) float64 {
	if high/2 <= low/2 {
		return 0
	}
	return min(max((value/2-low/2)/(high/2-low/2), 0), 1)
}

func (c Chart) amount(value float64) string {
	if c.Unit == "" || c.Unit == "%" {
		return number(value) + c.Unit
	}
	return fmt.Sprintf("%s %.20s", number(value), c.Unit)
}

// number is short, as in 92.4, 3200 or 1.25M.
func number(value float64) string {
	if size := math.Abs(value); size >= 100 && size < 10_000 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	suffix := ""
	for _, larger := range []string{"k", "M", "G", "T"} {
		if math.Abs(value) >= 999.5 && math.Abs(value) < 999.5e12 {
			value, suffix = value/1000, larger
		}
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + suffix
}
