package chore

import (
	"testing"

	"aromba/internal/testbed/edge"
	"aromba/manifests"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxProposed, "3000 bytes", func(size int) error { return edge.Of(New(&manifests.Chore{Script: make([]byte, size)}, Assistants)) })
	var turns Turns
	for range maxRunning - 1 {
		turns.try(&turn{})
	}
	edge.Try(t, maxRunning, "cut", func(int) error { return edge.Cut(turns.try(&turn{}) != nil, nil) })
}
