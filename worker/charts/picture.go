package charts

import (
	"image"
	"image/color"
	"math"
	"time"
)

// A phone shows the picture at half this size.
const (
	width      = 720
	plotHeight = 300
	margin     = 20
	rowHeight  = 38
)

var (
	ink   = color.RGBA{0x22, 0x26, 0x2b, 0xff}
	faint = color.RGBA{0x5f, 0x67, 0x70, 0xff}
	grid  = color.RGBA{0xdd, 0xe1, 0xe5, 0xff}
	// These stay apart for the colour-blind.
	lineColours = [maxLines]color.RGBA{{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
		{0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}}
)

// Picture draws the chart as a PNG. An empty chart has none.
func (c Chart) Picture() []byte {
	if c.Empty() {
		return nil
	}
	plot := image.Rect(0, margin+rowHeight+margin, width-margin, margin+rowHeight+margin+plotHeight)
	paper := newCanvas(width, plot.Max.Y+rowHeight*(1+len(c.lines))+margin)
	paper.write(paper.fit(c.title(), width-2*margin), margin, margin+rowHeight/2, ink)

	levels := c.levels()
	low, high := levels[0], levels[len(levels)-1]
	y := func(value float64) float64 { return float64(plot.Max.Y) - share(value, low, high)*plotHeight }
	label := number
	if c.Unit == "%" {
		label = c.amount
	}
	for _, level := range levels {
		plot.Min.X = max(plot.Min.X, margin+paper.measure(label(level))+12)
	}
	for _, level := range levels {
		row := int(y(level))
		paper.fill(image.Rect(plot.Min.X, row-1, plot.Max.X, row+1), grid)
		paper.write(label(level), plot.Min.X-12-paper.measure(label(level)), row, faint)
	}
	moments, layout := c.moments()
	for _, moment := range moments {
		column := plot.Min.X + int(moment.Sub(c.From).Seconds()/c.Until.Sub(c.From).Seconds()*float64(plot.Dx()))
		label := moment.Format(layout)
		paper.fill(image.Rect(column-1, plot.Min.Y, column+1, plot.Max.Y+6), grid)
		paper.write(label, min(column-paper.measure(label)/2, width-4-paper.measure(label)), plot.Max.Y+rowHeight/2+6, faint)
	}

	// The highest is drawn last, and so on top.
	for i := len(c.lines) - 1; i >= 0; i-- {
		var paths [][]spot
		for _, stretch := range c.stretches(c.lines[i], plot.Dx()/2) {
			var path []spot
			for _, p := range stretch {
				path = append(path, spot{float64(plot.Min.X + 2*p.column), y(p.value)})
			}
			paths = append(paths, path)
		}
		paper.trace(paths, lineColours[i])
		c.explain(paper, c.lines[i], plot.Max.Y+rowHeight*(i+1)+rowHeight/2+8, lineColours[i])
	}
	return paper.encode()
}

// explain writes a line's row of the legend.
func (c Chart) explain(paper *canvas, l line, row int, colour color.RGBA) {
	_, high := l.bounds()
	figures := paper.fit("last "+c.amount(l.last())+", peak "+c.amount(high), width/2+60)
	left := width - margin - paper.measure(figures)
	paper.fill(image.Rect(margin, row-5, margin+28, row+5), colour)
	if l.subject == "" {
		l.subject = c.Metric
	}
	paper.write(paper.fit(l.subject, left-2*margin-40), margin+40, row, ink)
	paper.write(figures, left, row, faint)
}

// levels are the round values that the grid marks. They take in zero, so that a small change looks small.
func (c Chart) levels() (levels []float64) {
	var low, high float64
	for _, l := range c.lines {
		least, most := l.bounds()
		low, high = min(low, least), max(high, most)
	}
	if c.Unit == "%" && low == 0 && high > 20 && high <= 100 {
		return []float64{0, 25, 50, 75, 100}
	}
	rough := high/4 - low/4
	if rough < 1e-300 || rough > 1e300 {
		return []float64{low, max(high, 1)}
	}
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			break
		}
	}
	for at := math.Floor(low / step); at <= math.Ceil(high/step); at++ {
		levels = append(levels, at*step)
	}
	return levels
}

// moments are the round times that the grid marks, by the owner's clock, and how to write them.
func (c Chart) moments() (moments []time.Time, layout string) {
	const most = 5
	year, month, date := c.From.Date()
	rough, zone := c.Until.Sub(c.From)/most, c.From.Location()
	layout = "Jan"
	nth := func(n int) time.Time {
		return time.Date(year, time.Month(1+n*int(rough/(30*day)+1)), 1, 0, 0, 0, 0, zone)
	}
	for _, step := range []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour,
		6 * time.Hour, 12 * time.Hour, day, 2 * day, 4 * day, 7 * day, 14 * day} {
		if step >= rough {
			layout = layoutFor(step)
			nth = func(n int) time.Time { return time.Date(year, month, date, 0, n*int(step.Minutes()), 0, 0, zone) }
			break
		}
	}
	for n := 0; !nth(n).After(c.Until); n++ {
		if !nth(n).Before(c.From) {
			moments = append(moments, nth(n))
		}
	}
	return moments, layout
}

func layoutFor(step time.Duration) string {
	switch {
	case step < 12*time.Hour:
		return "15:04"
	case step < day:
		return "Mon 15h"
	}
	return "2 Jan"
}
