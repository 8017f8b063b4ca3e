package phone

import (
	"testing"

	"aromba/internal/link"
	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	var p Phone
	for range maxAsked - 1 {
		p.queue.add(link.Post{}, nil)
	}
	edge.Try(t, maxAsked, "cut", func(int) error {
		defer p.queue.add(link.Post{}, nil)
		return edge.Cut(p.Sheds(), nil)
	})
}
