package programs

import (
	"io"
	"testing"

	"aromba/internal/testbed/edge"
)

type endless struct{}

func (endless) Read(into []byte) (int, error) { return len(into), nil }

func TestEdges(t *testing.T) {
	edge.Try(t, maxOutput, errTooMuch.Error(), func(size int) error {
		return edge.Of(io.Copy(io.Discard, &capped{source: io.LimitReader(endless{}, int64(size)), left: maxOutput}))
	})
}
