package credential

import (
	"testing"

	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	password := func(size int) error { return edge.Of(NewPassword("bcdé" + edge.Letters(size-4))) }
	edge.Try(t, LongestPassword, "12 to 256", password)
	edge.Try(t, -ShortestPassword, "12 to 256", func(size int) error { return password(-size) })
}
