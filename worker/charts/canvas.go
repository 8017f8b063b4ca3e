package charts

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

const letterSize = 26

// A canvas has its own font, so that nothing stays in memory between pictures.
type canvas struct {
	*image.RGBA
	face font.Face
}

type spot struct{ x, y float64 }

func newCanvas(width, height int) *canvas {
	// The font is part of the program, so neither of these can fail.
	letters, _ := opentype.Parse(goregular.TTF)
	face, _ := opentype.NewFace(letters, &opentype.FaceOptions{Size: letterSize, DPI: 72})
	c := &canvas{image.NewRGBA(image.Rect(0, 0, width, height)), face}
	c.fill(c.Rect, color.White)
	return c
}

func (c *canvas) fill(area image.Rectangle, colour color.Color) {
	draw.Draw(c.RGBA, area, image.NewUniform(colour), image.Point{}, draw.Src)
}

func (c *canvas) measure(text string) int { return font.MeasureString(c.face, text).Ceil() }

// fit shortens a text in its middle, since paths and addresses tend to differ at their ends.
func (c *canvas) fit(text string, room int) string {
	letters := []rune(text)
	for kept := min(len(letters)/2, 40); kept > 0 && c.measure(text) > room; kept-- {
		text = string(letters[:kept]) + "…" + string(letters[len(letters)-kept:])
	}
	return text
}

// write puts the middle of a text's left edge at a place.
func (c *canvas) write(text string, x, y int, colour color.Color) {
	pen := font.Drawer{Dst: c.RGBA, Src: image.NewUniform(colour), Face: c.face, Dot: fixed.P(x, y+letterSize/3)}
	pen.DrawString(text)
}

// trace draws each path as a line. One of a single spot is a dot.
func (c *canvas) trace(paths [][]spot, colour color.Color) {
	const halfWidth, dot, corners = 2.0, 5.0, 12
	shapes := vector.NewRasterizer(c.Rect.Dx(), c.Rect.Dy())
	// Shapes that overlap must all wind one way, or they would cancel out.
	add := func(outline ...spot) {
		shapes.MoveTo(float32(outline[0].x), float32(outline[0].y))
		for _, corner := range outline[1:] {
			shapes.LineTo(float32(corner.x), float32(corner.y))
		}
		shapes.ClosePath()
	}
	for _, path := range paths {
		radius := halfWidth
		if len(path) == 1 {
			radius = dot
		}
		for i, to := range path {
			var round [corners]spot
			for corner := range round {
				sin, cos := math.Sincos(2 * math.Pi * float64(corner) / corners)
				round[corner] = spot{to.x + radius*cos, to.y + radius*sin}
			}
			add(round[:]...)
			if i > 0 {
				from := path[i-1]
				scale := halfWidth / math.Hypot(to.x-from.x, to.y-from.y)
				x, y := (to.y-from.y)*scale, (from.x-to.x)*scale
				add(spot{from.x + x, from.y + y}, spot{to.x + x, to.y + y}, spot{to.x - x, to.y - y}, spot{from.x - x, from.y - y})
			}
		}
	}
	shapes.Draw(c.RGBA, c.Rect, image.NewUniform(colour), image.Point{})
}

func (c *canvas) encode() []byte {
	var encoded bytes.Buffer
	png.Encode(&encoded, c.RGBA) // a buffer takes every write
	return encoded.Bytes()
}
