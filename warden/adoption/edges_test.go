package adoption

import (
	"fmt"
	"testing"

	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	including := func(includes string) error {
		return edge.Of(convert("", "server { server_name a.test; root /srv/a; "+includes+" }"))
	}
	edge.Try(t, maxIncludes, "100 files", func(size int) error { return including(edge.Each(size, "include none/#*;", "")) })
	edge.Try(t, maxNesting, "8 deep", func(size int) error {
		for depth := 1; depth <= size; depth++ {
			machine[fmt.Sprint("/deep/", depth)], machine[fmt.Sprint("/deep/", depth-1)] = "", fmt.Sprintf("include /deep/%d;", depth)
		}
		return including("include /deep/1;")
	})
}
