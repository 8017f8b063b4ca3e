package warden

import (
	"os"
	"strings"
	"testing"
	"time"

	"aromba/internal/release"
	"aromba/internal/testbed"
	"aromba/internal/versions"
	"aromba/internal/wire"
	"aromba/warden/state"
)

// newUpdatedHouse runs as version 1.0.1 of a home that keeps its releases, and has a stand-in for the one before.
func newUpdatedHouse(t *testing.T, publisher release.Settings) *house {
	h := newHouse(t)
	h.stop()
	lookEvery, h.publisher = time.Minute, publisher
	switchTo := func(version string) {
		h.Release = h.Home.Release(version)
		testbed.Must(t, versions.Switch(h.Home, version), RenewBaseline(t.Context(), h.Home, h.Release))
	}
	programs := string(h.Release)
	testbed.Write(t, string(h.Home.Release("1.0.0")), "aromba-warden", "a stand-in")
	switchTo("1.0.0")
	testbed.Must(t, os.Rename(programs, string(h.Home.Release("1.0.1"))))
	switchTo("1.0.1")
	h.start(func(*state.State) {})
	return h
}

func TestOnlyAnInstallChangesTheReleaseHost(t *testing.T) {
	first, second := testbed.NewPublisher(t), testbed.NewPublisher(t)
	listed := func(p *testbed.Publisher) string { return strings.Split(p.Host, "/")[2] }
	h := newUpdatedHouse(t, first.Settings)

	h.publisher.Host = second.Host
	h.start(func(s *state.State) { s.Updates.Running = "1.0.0" })
	h.Try("", "update", "--check")
	hosts := h.Run("", "network")
	if testbed.Has(t, hosts, listed(first)); strings.Contains(hosts, listed(second)) || len(second.Requests()) > 0 {
		t.Fatalf("the new build's host was asked for %q, and the list is:\n%s", second.Requests(), hosts)
	}
	testbed.Await(t, "the owner is told", func() bool { return strings.Contains(h.Chat(), "another release host, "+second.Host) })

	h.stop()
	testbed.Must(t, NoteInstall(h.Home))
	h.start(func(*state.State) {})
	testbed.Has(t, h.Run("", "network"), listed(second))
}

func TestBothReleasesAreChecked(t *testing.T) {
	h := newUpdatedHouse(t, testbed.NewPublisher(t).Settings)
	s := &siege{Bed: h.Bed, t: t}
	h.Run("", "integrity")
	// Its Warden runs as root after each stop.
	testbed.Write(t, string(h.Home.Previous()), "aromba-warden", "another")
	if said, _ := h.Try("", "integrity"); !strings.Contains(said, `1.0.0 is not what was installed: "aromba-warden" was changed`) || s.step() != wire.Cut {
		t.Errorf("at %s, a changed previous release gave:\n%s", s.step(), said)
	}
	diagnosis, _ := h.Try("", "doctor")
	testbed.Has(t, diagnosis, "kept for a rollback is not what was installed")
	testbed.Must(t, os.RemoveAll(string(h.Home.Release("1.0.0"))))
	h.Run("", "resume")

	testbed.Write(t, string(h.Release), "aromba-extra", "unsigned")
	if said, status := h.Try("", "integrity", "accept"); status != 1 || !strings.Contains(said, "install it again") || s.step() != wire.Cut {
		t.Errorf("at %s, accepting a change of a signed release gave:\n%s", s.step(), said)
	}
	h.publisher = release.Settings{}
	h.start(func(*state.State) {})
	testbed.Has(t, h.Run("", "integrity", "accept"), "Nothing differs")
}

func TestAnInstallTakesADisarmBackToCut(t *testing.T) {
	h := newHouse(t)
	h.stop()
	_, err := h.saved().Edit(h.Home.WardenState(), func(s *state.State) { s.Ladder.Step = wire.Disarm })
	if testbed.Must(t, err, NoteInstall(h.Home)); h.saved().Ladder.Step != wire.Cut {
		t.Errorf("an install has led to %s", h.saved().Ladder.Step)
	}
}
