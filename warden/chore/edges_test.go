package chore

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"aromba/cage"
	"aromba/internal/testbed"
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

func TestEdgesOfTime(t *testing.T) {
	y := newYard(t, "/var/tmp")
	y.rehearsal, y.job.Timeout = true, time.Hour
	edge.Lowered(&rehearsalTime, time.Second, func() {
		var text Text
		text.Rehearsal(y.job, y.run("sleep 60"))
		testbed.Has(t, text.String(), "a rehearsal ends after 1s")
		testbed.HasNot(t, text.String(), "was stopped", "status")
	})
	edge.Lowered(&searchTime, 0, func() {
		y.job.Script = []byte("true")
		testbed.Has(t, fmt.Sprint(edge.Of(y.runner.Rehearse(t.Context(), y.job))), "the search for secrets", "did not end in time")
	})

	slow := y.write("shown/whisper-cli", "#!/bin/sh\nsleep 60\n")
	job, err := Whisper(map[string][]string{"whisper": {slow}, "model": {y.path("shown/file")}}, nil, "")
	testbed.Must(t, err, os.Chmod(slow, 0o755))
	if job.Timeout != whisperTime {
		t.Errorf("whisper gets %s", job.Timeout)
	}
	edge.Lowered(&job.Timeout, time.Second, func() {
		testbed.Has(t, fmt.Sprint(edge.Of(y.runner.Transcribe(t.Context(), job, nil))), "whisper was stopped after 10 minutes")
	})
}
