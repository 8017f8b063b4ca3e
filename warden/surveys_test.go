package warden

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/state"
)

// scannedAt restarts the house with another time for its last scan, and waits for the scan that is then due.
func (h *house) scannedAt(last time.Time) {
	h.start(func(s *state.State) { s.Survey.At = last })
	testbed.Await(h.t, "it has scanned", func() bool { return time.Since(h.saved().Survey.At).Abs() < time.Hour })
}

func TestScans(t *testing.T) {
	h := newHouse(t)
	uploads := filepath.Dir(testbed.Write(t, h.Folder, "green/uploads/photo", "x"))
	testbed.Write(t, h.Folder, "green/old", "x")

	// With no clock to start the scan, the chore does, and its card knows the fence.
	h.stop()
	settling = time.Hour
	h.start(func(s *state.State) { s.Survey = state.Survey{} })
	said, _ := h.Try("", "chore", "run", "green", "--yes")
	testbed.Has(t, said, "holds the fence "+uploads, "PIN")
	testbed.Has(t, h.Chat("/help"), "The first scan", uploads+" (a folder named uploads)")
	testbed.HasNot(t, h.Chat("/help"), "The first scan")
	if _, err := os.Stat(h.Folder + "/green/old"); err != nil || !strings.Contains(h.saved().Survey.Profile, "of memory") {
		t.Errorf("the chore ran unasked (%v), or there is no profile: %+v", err, h.saved().Survey)
	}

	// Unprompted, a first scan starts by itself too.
	h.scannedAt(time.Time{})
	testbed.Await(t, "the owner is told", func() bool { return strings.Contains(h.Chat("/help"), "The first scan") })

	h.Run("", "fence", "remove", uploads)
	h.stop()
	settling = 0
	h.scannedAt(time.Now().Add(surveyEvery + time.Hour))
	h.Run("", "scan") // which ends after the weekly one has spoken, if it does
	testbed.HasNot(t, h.Chat("/help"), "The weekly scan", "The scan")

	dump := testbed.Write(t, h.Folder, "redis/dump.rdb", strings.Repeat("x", 300))
	h.scannedAt(time.Now().Add(-7 * 24 * time.Hour))
	testbed.Await(t, "the owner is told", func() bool { said = h.Chat("/help"); return strings.Contains(said, "The weekly scan") })
	testbed.Has(t, said, dump+" (a Redis dump)", "Prod mode is now on", "Redis has data")

	// A chat that is paired later hears what holds now.
	phone := testbed.NewPhone(t, "").Pair(h.Bed)
	said = phone.After(phone.Messages()[0], dump+" (a Redis dump)").Text
	testbed.Has(t, said, "Prod mode is on", "Redis has data")
	testbed.HasNot(t, said, uploads)

	var outcome wire.Survey
	command := h.Command("scan", "--json")
	printed, err := command.Output()
	testbed.Must(t, err, json.Unmarshal(printed, &outcome))
	want := []wire.Holding{{Path: dump, What: "a Redis dump", Fenced: true}, {Path: uploads, What: "a folder named uploads"}}
	if !slices.Equal(outcome.Found, want) || !outcome.Prod.On || outcome.TurnedProdOn || outcome.Files != 3 {
		t.Errorf("%+v", outcome)
	}
}

func TestNoChoreWritesIfTheFirstScanFails(t *testing.T) {
	h := newHouse(t)
	old := testbed.Write(t, h.Folder, "green/old", "x")
	testbed.Must(t, os.Remove(h.Release.Warden()))
	h.start(func(s *state.State) { s.Survey = state.Survey{} })
	said, status := h.Try("", "run", "--yes", "--touches", filepath.Dir(old), "rm "+old)
	if _, err := os.Stat(old); err != nil || status != 1 {
		t.Errorf("it ran: %s", said)
	}
	testbed.Has(t, said, "the scan of this server failed", `"aromba scan" tries again`)
}
