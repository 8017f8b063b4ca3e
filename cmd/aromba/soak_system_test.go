//go:build system

package main

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/testbed"
)

var (
	soakLength = flag.Duration("length", time.Minute, "how long the soak's load lasts")
	soakSeed   = flag.Uint64("seed", 1, "chooses what the soak's owner does, and what breaks when")
)

const (
	soakPace   = 400 * time.Millisecond
	faultEvery = 2 // steps
	homeBytes  = 384 << 20
	oneDay     = 24 * time.Hour
)

// A soak is a storm that goes on, over a server that is put to every use. The seed decides the
// steps of each stretch and their order, but not how many fit, nor just where in a message's way a fault falls.
type soak struct {
	*storm
	ledger
	clock  testbed.Clock
	random *rand.Rand
	began  time.Time
	diary  []string
	counts map[string]int

	// upsets counts the faults that may end a card or fail a request, so long as the owner is told.
	upsets, wardenStarts int
	// fullFor is how many more steps the disk stays full.
	fullFor int
}

// An act is something that the owner does, or that goes wrong.
type act struct {
	name string
	do   func(*soak)
}

var kills = []act{
	{"Warden killed", func(s *soak) { s.restartWarden(syscall.SIGKILL, func() {}) }},
	{"Warden stopped", func(s *soak) { s.restartWarden(syscall.SIGTERM, func() {}) }},
	{"Worker killed", func(s *soak) { s.forgetUnsaved(); s.killWorker() }},
	{"relay killed", func(s *soak) { s.killRelay() }},
	{"relay killed", func(s *soak) { s.killRelay() }},
	{"all killed, and started 45 days ahead", func(s *soak) {
		s.restartWarden(syscall.SIGKILL, func() {
			s.relay.Kill()
			s.setClock(45 * oneDay)
			s.killRelay()
		})
	}},
}

var troubles = []act{
	{"link cut", func(s *soak) { s.cable.Cut() }},
	{"link half cut", func(s *soak) { s.cable.CutNearEnd() }},
	{"disk filled", func(s *soak) {
		s.upsets++
		s.fullFor, s.mayBeUnsaved = 2+s.random.IntN(4), true
		s.fillHome()
	}},
	{"clock set wrong", func(s *soak) {
		wrong := []time.Duration{7 * time.Minute, 5 * time.Hour, 45 * oneDay, 400 * oneDay}
		s.setClock(wrong[s.random.IntN(len(wrong))] * time.Duration(1-2*s.random.IntN(2)))
	}},
	{"clock set right", func(s *soak) { s.setClock(0) }},
}

// A link that goes mute at both ends is given up only after 75 s, so a short soak has none.
var mutedLink = act{"link muted", func(s *soak) { s.cable.Mute() }}

// Processes are killed in the first two fifths only. The rest is one life of each, in which nothing may grow.
func TestSystemSoak(t *testing.T) {
	s := newSoak(t)
	fifth := *soakLength / 5
	s.live(1, 2*fifth, slices.Concat(kills, troubles))
	if *soakLength >= 5*time.Minute {
		s.perform(mutedLink)
	}
	s.live(2, fifth, troubles)
	s.comeToRest()
	before := s.figuresAtRest()
	s.live(3, 2*fifth, troubles)
	s.comeToRest()
	s.checkFlat(before)
	s.await("no process of a cage is left", func() bool { return len(testbed.Naming("bwrap", s.tree)) == 0 })
	s.checkLedger()
}

func newSoak(t *testing.T) *soak {
	w := newWorkshop(t)
	mountSmallDisk(t, string(w.Home), fmt.Sprint("size=", homeBytes))
	t.Cleanup(func() { w.Stop(syscall.SIGTERM) })
	testbed.Must(t, w.Settle())
	spareTheMachine(t, w.Release)
	testbed.Must(t, testbed.AddSkill(w.Release, "metronome", fmt.Sprintf("[permissions]\nwrites = [%q]", w.tree), ""), testbed.AddChore(w.Release, "metronome", "tick", fmt.Sprintf(
		"#!/bin/sh\n# name: tick\n# summary: For tests\n# safety: yellow\n# touches: %s\n# schedule: * * * * *\necho tick >> %[1]s/ticks\n", w.tree)))
	added := figureWriters(w.Bed)
	added["warden"] = "package warden\nfunc init() { settling, lookEvery = 0, 1e9 }\n"
	clock := w.OwnClock(added,
		// No date may start a scan of this machine, and no skill is to blame for a Worker that is killed.
		testbed.Swap{File: "warden/surveys.go", Old: "surveyEvery = 7 *", New: "surveyEvery = 7000 *"},
		testbed.Swap{File: "warden/skills/grant.go", Old: "MaxCrashes = 2", New: "MaxCrashes = 1 << 30"})

	// In a group, each answer names the message that it answers.
	s := &soak{storm: stormOver(w, "Ops"), ledger: newLedger(), clock: clock, began: time.Now(), counts: map[string]int{}}
	t.Cleanup(s.report)
	model := testbed.NewModel(soakModel)
	t.Cleanup(model.Close)
	s.Run("\n", "key", "--url", model.URL)
	s.addChore("bin", "# safety: red\n# param: n int 0", "rm file$AROMBA_N && echo did n$AROMBA_N")
	s.Run("", "chore", "on", "tick", "--yes")
	s.Run("", "chore", "run", "tick", "--yes")
	s.Chat("/check", "/agenda") // which compiles the modules
	s.read, s.began = len(s.phone.Messages()), time.Now()
	return s
}

// spareTheMachine leaves the system skill no chore, which a clock that jumps would start, and only the
// watchers that ask no service of this machine.
func spareTheMachine(t *testing.T, release layout.Release) {
	folder := filepath.Join(release.Skills(), "system")
	var offer map[string]any
	content, err := os.ReadFile(filepath.Join(folder, layout.SkillOffer))
	testbed.Must(t, err, json.Unmarshal(content, &offer))
	offer["watchers"] = slices.DeleteFunc(offer["watchers"].([]any), func(watcher any) bool {
		return !slices.Contains([]any{"disk_space", "memory_use", "cpu_use"}, watcher.(map[string]any)["name"])
	})
	content, err = json.Marshal(offer)
	sums, unread := os.ReadFile(filepath.Join(folder, layout.SkillSums))
	testbed.Must(t, err, unread, os.RemoveAll(filepath.Join(folder, layout.SkillChores)))
	sums = regexp.MustCompile(`(?m)^\w+  (`+layout.SkillChores+`/.*|`+layout.SkillOffer+`)\n`).ReplaceAll(sums, nil)
	testbed.Write(t, folder, layout.SkillOffer, string(content))
	testbed.Write(t, folder, layout.SkillSums, fmt.Sprintf("%s%x  %s\n", sums, sha256.Sum256(content), layout.SkillOffer))
	for _, other := range []string{"apps", "logs", "voice"} {
		testbed.Must(t, os.RemoveAll(filepath.Join(release.Skills(), other)))
	}
}

// deal returns each act once, in a random order, before any comes again.
func (s *soak) deal(acts []act) (next func() act) {
	var order []int
	return func() act {
		if len(order) == 0 {
			order = s.random.Perm(len(acts))
		}
		at := order[0]
		order = order[1:]
		return acts[at]
	}
}

// live goes on for so long at the soak's pace, and on a slow machine until each fault has come twice.
func (s *soak) live(stretch uint64, length time.Duration, faults []act) {
	s.random = rand.New(rand.NewPCG(*soakSeed, stretch))
	errand, fault := s.deal(errands), s.deal(faults)
	for i, began := 0, time.Now(); time.Since(began) < length || i < 2*faultEvery*len(faults); i++ {
		due := began.Add(time.Duration(i) * soakPace)
		s.await("there is room for more", func() bool { return len(s.open) < 12 && time.Now().After(due) })
		if s.fullFor == 1 {
			s.freeHome()
		} else if s.fullFor > 0 {
			s.fillHome() // which takes what the Warden has given up of its reserve
		}
		s.fullFor = max(0, s.fullFor-1)
		s.perform(errand())
		if i%faultEvery == faultEvery-1 {
			// It falls anywhere in the errand's way, and mostly early.
			until := time.Now().Add(time.Duration(s.random.Float64() * s.random.Float64() * float64(soakPace)))
			s.await("a fault is due", func() bool { return time.Now().After(until) })
			s.perform(fault())
		}
	}
}

func (s *soak) perform(a act) {
	s.counts[a.name]++
	s.note("%s", a.name)
	a.do(s)
}

func (s *soak) comeToRest() {
	s.freeHome()
	s.setClock(0)
	s.await("all is answered", func() bool { return len(s.open) == 0 })
}

func (s *soak) restartWarden(signal syscall.Signal, meanwhile func()) {
	s.forgetUnsaved()
	s.upsets++
	s.wardenStarts++
	if err := s.Stop(signal); signal != syscall.SIGKILL {
		testbed.Must(s.t, err)
	}
	meanwhile()
	s.Start()
}

func (s *soak) setClock(ahead time.Duration) {
	if ahead != s.clock.Ahead() {
		s.upsets++
		s.counts["jumps of the clock"]++
		s.note("the clock is %v ahead", ahead)
		s.clock.Set(ahead)
	}
}

func (s *soak) filler() string { return string(s.Home) + "/filler" }

// fillHome takes the last block of the small filesystem, and of no other.
func (s *soak) fillHome() {
	var disk unix.Statfs_t
	if testbed.Must(s.t, unix.Statfs(string(s.Home), &disk)); disk.Type != unix.TMPFS_MAGIC || int64(disk.Blocks)*disk.Bsize != homeBytes {
		s.t.Fatalf("%s is not the filesystem that the soak mounted", s.Home)
	}
	file, err := os.OpenFile(s.filler(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	testbed.Must(s.t, err)
	defer file.Close()
	fill(file)
}

func (s *soak) freeHome() {
	s.note("the disk has room")
	s.upsets++
	s.fullFor = 0
	testbed.Must(s.t, os.RemoveAll(s.filler()))
}

func (s *soak) note(format string, values ...any) {
	s.diary = append(s.diary, fmt.Sprintf("%8.3f ", time.Since(s.began).Seconds())+fmt.Sprintf(format, values...))
}

// fail tells what happened around the first entries of the diary that hold a word.
func (s *soak) fail(word, format string, values ...any) {
	s.t.Helper()
	at := max(0, slices.IndexFunc(s.diary, regexp.MustCompile(regexp.QuoteMeta(word)+`\b`).MatchString))
	s.t.Errorf("%s\n%s", fmt.Sprintf(format, values...), strings.Join(s.diary[max(0, at-10):min(len(s.diary), at+50)], "\n"))
}

func (s *soak) report() {
	var counts strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.counts)) {
		fmt.Fprintf(&counts, "\n%7d %s", s.counts[name], name)
	}
	s.t.Logf("-seed %d -length %v took %v:%s", *soakSeed, *soakLength, time.Since(s.began).Round(time.Second), &counts)
	if s.t.Failed() {
		file, err := os.CreateTemp("", "aromba-soak-*.txt")
		testbed.Must(s.t, err)
		defer file.Close()
		fmt.Fprintln(file, strings.Join(s.diary, "\n"))
		s.t.Logf("all that happened is in %s", file.Name())
	}
}
