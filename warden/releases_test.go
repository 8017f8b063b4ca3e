package warden

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"aead.dev/minisign"

	"aromba/internal/layout"
	"aromba/internal/release"
	"aromba/internal/release/publish"
	"aromba/internal/testbed"
	"aromba/internal/versions"
	"aromba/internal/wire"
	"aromba/warden/journal"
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

func TestARotationIsJournaledBeforeItIsSaved(t *testing.T) {
	p, home := testbed.NewPublisher(t), layout.Home(t.TempDir())
	testbed.Must(t, os.MkdirAll(home.WardenData(), 0o700), os.MkdirAll(home.WardenConfig(), 0o700))
	lines := t.TempDir()
	book, err := journal.Open(lines, home.JournalAnchor(), os.Getegid())
	testbed.Must(t, err)
	w := &Warden{home: home, journal: book}
	w.current.Store(standing{}.with(&state.State{}))
	w.updates.Settings = p.Settings
	rotate := func(number int) []byte {
		text := release.Rotation{Number: number, ReleaseKey: publish.Public(testbed.NewKey()), FreezeKey: p.Settings.FreezeKey}.Text()
		// A freeze that is refused must not cost the rotation its line.
		freeze := release.Freeze{Number: 1, Issued: time.Now()}.Text()
		return release.Notices{Rotation: release.Signed{Text: text, Signature: minisign.Sign(p.Keys[publish.RotationKey], text)},
			Freeze: release.Signed{Text: freeze, Signature: minisign.Sign(testbed.NewKey(), freeze)}}.Text()
	}

	var hearing sync.WaitGroup
	w.changing.Lock() // so that nothing is saved
	hearing.Go(func() { w.hearNotices(rotate(1)) })
	testbed.Await(t, "the line is on disk", func() bool {
		days, _ := filepath.Glob(lines + "/*.jsonl")
		return slices.ContainsFunc(days, func(day string) bool {
			text, _ := os.ReadFile(day)
			return strings.Contains(string(text), `"action":"rotation"`)
		})
	})
	w.changing.Unlock()
	hearing.Wait()

	book.Close()
	w.hearNotices(rotate(2))
	if number := w.current.Load().state.Updates.Memory.Rotation; number != 2 {
		t.Errorf("with no journal, the keys stayed those of rotation %d", number)
	}
}

func TestAnInstallTakesADisarmBackToCut(t *testing.T) {
	h := newHouse(t)
	h.stop()
	_, err := h.saved().Edit(h.Home.WardenState(), func(s *state.State) { s.Ladder.Step = wire.Disarm })
	if testbed.Must(t, err, NoteInstall(h.Home)); h.saved().Ladder.Step != wire.Cut {
		t.Errorf("an install has led to %s", h.saved().Ladder.Step)
	}
}
