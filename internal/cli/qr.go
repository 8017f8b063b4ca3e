package cli

import (
	"fmt"
	"image/color"
	"strings"

	"github.com/boombuler/barcode/qr"
)

func showQR(screen *screen, text string) error {
	code, err := qr.Encode(text, qr.L, qr.Auto)
	if err != nil {
		return err
	}
	const margin = 4
	size := code.Bounds().Dx()
	light := func(x, y int) int {
		if x >= 0 && y >= 0 && x < size && y < size && color.GrayModel.Convert(code.At(x, y)).(color.Gray).Y < 128 {
			return 0
		}
		return 1
	}
	// A character is two rows high. The colours are set, since a camera needs dark on light.
	for y := -margin; y < size+margin; y += 2 {
		var row strings.Builder
		for x := -margin; x < size+margin; x++ {
			row.WriteRune([]rune(" ▄▀█")[2*light(x, y)+light(x, y+1)])
		}
		if screen.interactive() {
			fmt.Fprintf(screen, "\x1b[97;40m%s\x1b[0m\n", &row)
		} else {
			fmt.Fprintln(screen, &row)
		}
	}
	return nil
}
