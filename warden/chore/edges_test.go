package chore

import (
	"fmt"
	"strings"
	"testing"

	"aromba/cage"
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

// It passes cage.stepsPerFile too.
func TestEdgesOfChanges(t *testing.T) {
	y := newYard(t, "/var/tmp")
	y.job.MaxFiles = 1
	edge.Try(t, 100, "cut", func(size int) error {
		return edge.Cut(y.run(fmt.Sprintf("chmod 600 $(yes file | head -n %d)", size)).Stopped == cage.TooManyFiles, nil)
	})
	y.rehearsal = true
	// The overlay needs a little for itself.
	for size, isFull := range map[int]bool{cage.OverlaySize - 1<<20: false, cage.OverlaySize + 1: true} {
		var text Text
		text.Rehearsal(y.job, y.run(fmt.Sprintf("head -c %d /dev/zero > big", size)))
		if strings.Contains(text.String(), "can write only 256 MiB") != isFull {
			t.Errorf("of %d bytes the card says: %s", size, &text)
		}
	}
}
