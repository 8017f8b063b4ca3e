package tally

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestTheOldPartOfALogIsPassedOver(t *testing.T) {
	shrink(t, &blockSize, 16<<10)
	now := time.Date(2024, 5, 2, 0, 0, 0, 0, time.UTC)
	// lines has one for each minute, with another below it that has no time.
	lines := func(name string, from, until int) (text []byte) {
		for minute := from; minute < until; minute++ {
			text = fmt.Appendf(text, "%s %s %s\nbelow\n", now.Add(time.Duration(minute)*time.Minute).Format(time.RFC3339), strings.Repeat("x", 200), name)
		}
		return text
	}
	for name, test := range map[string]struct {
		parts [][]byte
		want  string
	}{
		"in order":       {[][]byte{lines("a", -2000, 30)}, "a×30 below×30"},
		"all old":        {[][]byte{lines("a", -2000, 0)}, ""},
		"joined":         {[][]byte{lines("a", -1500, 80), lines("b", -200, 10)}, "below×90 a×80 b×10"},
		"clock set back": {[][]byte{lines("a", -2000, 5), lines("b", -55, 10)}, "below×15 b×10 a×5"},
	} {
		var text string
		for _, part := range test.parts {
			text += string(part)
		}
		ask := wire.ScanArguments{Path: testbed.Write(t, t.TempDir(), "log", text), By: []string{"w"}, Filter: wire.Filter{Since: now, Pattern: `(?P<w>\w+)$`}}
		// A scan asks for the time left at each line that it reads, of which there are over 3,500.
		tally, err := try(within(2800), open, ask)
		if err != nil || tally.Partial || tally.Undated || shown(tally) != test.want {
			t.Errorf("%s: found %q and not %q: %+v, %v", name, shown(tally), test.want, tally, err)
		}
		testbed.Must(t, appendTo(ask.Path, string(lines("c", 90, 91))))
		ask.From = tally.Next
		expect(t, count(t, ask), "below×1 c×1", false)
	}
}
