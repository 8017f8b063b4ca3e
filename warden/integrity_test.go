package warden

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/integrity"
	"aromba/warden/policy"
	"aromba/warden/state"
)

func replaceIn(t *testing.T, path, old, new string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if !bytes.Contains(content, []byte(old)) {
		t.Fatalf("%s has no %q", path, old)
	}
	testbed.Must(t, err, os.WriteFile(path, bytes.ReplaceAll(content, []byte(old), []byte(new)), 0))
}

func (s *siege) count(action string) (count int) {
	for _, line := range s.Journal() {
		if line.Action == action {
			count++
		}
	}
	return count
}

// failed checks that a failure has cut once, says what differs, and keeps the step until it is mended.
func (s *siege) failed(mend []string, words ...string) {
	s.t.Helper()
	testbed.Await(s.t, "the failure is found", func() bool { return s.step() == wire.Cut })
	shown, status := s.Try("", "integrity")
	steps := s.count("ladder")
	testbed.Has(s.t, shown, words...)
	testbed.Has(s.t, s.Chat(), append(words, "3 of 4: Cut")...)
	refusal, _ := s.Try("", "resume")
	testbed.Has(s.t, refusal, words...)
	if s.Try("", "integrity"); status != 1 || s.step() != wire.Cut || s.count("ladder") != steps {
		s.t.Errorf("the check ended with %d, at %s, after %d more steps", status, s.step(), s.count("ladder")-steps)
	}
	s.Run("", mend...)
	s.Run("", "resume")
	if s.Run("", "integrity"); s.step() != wire.Calm {
		s.t.Fatal("it has stopped again")
	}
}

func TestAnEditOfTheWardensFilesCuts(t *testing.T) {
	t.Parallel()
	s := &siege{Bed: testbed.New(t).Start(), t: t}
	repair, accept := []string{"integrity", "repair"}, []string{"integrity", "accept"}
	whileStopped := func(edit func()) {
		testbed.Must(t, s.Stop(syscall.SIGTERM))
		edit()
		s.Start()
	}
	s.Run("", "fence", "/srv/vault")
	s.Run("key\n", "key", "--url", "http://127.0.0.1:1")
	testbed.Has(t, s.Run("", "integrity"), "Nothing differs", "private home")

	whileStopped(func() { replaceIn(t, s.Home.WardenState(), "/srv/vault", "/srv/other") })
	if testbed.Has(t, s.Run("", "fence"), "/srv/vault"); s.step() != wire.Cut {
		t.Error("the Warden was ready before it had looked at its state")
	}
	steps := s.count("ladder")
	if whileStopped(func() {}); s.count("ladder") != steps {
		t.Error("a restart has tripped it again")
	}
	s.failed(repair, "state.json was edited", `"fences"`, "aromba integrity repair")
	testbed.Has(t, s.Run("", "fence"), "/srv/vault")

	// Not even the terminal's word for an edit lowers the step.
	_, err := wire.Panic.Send(t.Context(), s.terminal(), wire.None{})
	testbed.Must(t, err)
	whileStopped(func() {
		replaceIn(t, s.Home.WardenState(), `"step": 3`, `"step": 0`)
		replaceIn(t, s.Home.WardenState(), "/srv/vault", "/srv/other")
	})
	if s.Run("", accept...); s.step() != wire.Cut {
		t.Errorf("an edit has led to %s", s.step())
	}
	s.Run("", "resume")
	testbed.Has(t, s.Run("", "fence"), "/srv/other")

	// A write of the Warden's own does not cover an edit up.
	replaceIn(t, s.Home.WardenState(), "/srv/other", "/srv/third")
	s.Run("", "fence", "/srv/more")
	s.Try("", "integrity")
	s.failed(repair, "state.json was edited")

	s.Run("key\n", "key", "--url", "http://127.0.0.1:1")
	whileStopped(func() { replaceIn(t, s.Home.NetworkFile(), "127.0.0.1:1", "127.0.0.1:2") })
	testbed.HasNot(t, s.Run("", "network"), "127.0.0.1:2")
	s.failed(accept, "network.toml was edited")
	testbed.Has(t, s.Run("", "network"), "127.0.0.1:2")

	whileStopped(func() { replaceIn(t, s.Home.PolicyFile(), "[[deny]]", "[[allow]]") })
	s.failed(repair, "policy.toml was edited")

	testbed.Write(t, s.Folder, "brief/instructions.md", "Be brief.\n")
	testbed.Must(t, s.Install(filepath.Dir(testbed.Write(t, s.Folder, "brief/skill.toml", "name = \"brief\"\nversion = \"1.0.0\"\nsummary = \"For tests\"\n"))))
	installed, _ := filepath.Glob(s.Home.Skills() + "/*/instructions.md")
	whileStopped(func() { replaceIn(t, installed[0], "brief", "evil") })
	if said, status := s.Try("", accept...); status != 1 {
		t.Errorf("a changed skill was accepted: %s", said)
	}
	s.failed([]string{"skill", "remove", "--yes", "brief"}, `"instructions.md" was changed`, "aromba skill remove brief")

	// None of these is a failure: a new version, a new build in another folder, and a chore of the owner's.
	whileStopped(func() {
		const older = "# An older policy\n"
		saved, err := state.Load(s.Home.WardenState())
		testbed.Must(t, err, os.WriteFile(s.Home.PolicyFile(), []byte(older), 0))
		_, err = saved.Edit(s.Home.WardenState(), func(s *state.State) { s.Integrity.Policy = integrity.Sum([]byte(older)) })
		testbed.Must(t, err, os.Rename(string(s.Release), string(s.Release)+"2"))
		s.Release += "2"
	})
	testbed.Write(t, s.Home.Mine(), "own.sh", "#!/bin/sh\n")
	testbed.Must(t, testbed.AddSkill(s.Release, "added", "", ""))
	s.Run("", "integrity")
	if renewed, _ := os.ReadFile(s.Home.PolicyFile()); string(renewed) != policy.Render() || s.step() != wire.Calm {
		t.Errorf("at %s, the policy is %.40q", s.step(), renewed)
	}
}

func TestTheClockChecksIntegrity(t *testing.T) {
	if lookEvery > time.Minute || looksPerCheck*lookEvery > time.Hour {
		t.Errorf("it looks every %s, and checks at every %dth look", lookEvery, looksPerCheck)
	}
	h := newHouse(t)
	s := &siege{Bed: h.Bed, t: t}
	testbed.Await(t, "the check at the start has ended", func() bool {
		content, _ := os.ReadFile(h.Home.NetworkFile())
		return strings.Contains(string(content), "seal")
	})
	testbed.Must(t, os.Remove(h.Home.PolicyFile()))
	s.failed([]string{"integrity", "repair"}, "policy.toml was edited or removed")
}
