package nginx

import (
	"strings"
	"testing"

	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxDepth, "over 32 deep", func(size int) error { return edge.Of(Parse(strings.Repeat("a {", size) + strings.Repeat("}", size))) })
}
