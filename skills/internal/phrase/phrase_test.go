package phrase

import (
	"testing"

	"github.com/dustin/go-humanize"
)

func TestAnAmountIsWrittenAsOnACard(t *testing.T) {
	for bytes := int64(1001); bytes < 1e18; bytes += bytes/97 + 1 {
		if got, want := Amount(bytes), humanize.Bytes(uint64(bytes)); got != want {
			t.Errorf("%d bytes are %s, and %s on a card", bytes, got, want)
		}
	}
}
