package excerpt

import (
	"strings"
	"testing"

	"aromba/internal/redact"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxPattern, "1024 bytes", func(size int) error { return edge.Of(NewSieve(wire.Filter{Pattern: edge.Letters(size)}, redact.New())) })
	edge.Try(t, MaxText, "cut", func(size int) error {
		return edge.Cut(sift(t, wire.Filter{}, strings.Repeat("a b c d\n", size/8)+strings.Repeat("\n", size%8)).More, nil)
	})
	edge.Try(t, maxLine, "…", func(size int) error {
		return edge.Says(string(sift(t, wire.Filter{}, strings.Repeat(". ", size)[:size-1]+"\n").Text), "…")
	})
}
