package warden

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"aromba/internal/release"
	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/state"
)

// A house is a Warden inside the test's own process, whose clock is looked at without a wait. Its
// release has no skill but one, whose chores each work in a folder of their own.
type house struct {
	*testbed.Bed
	t         *testing.T
	stop      func()
	publisher release.Settings
}

func newHouse(t *testing.T) *house {
	h := &house{Bed: testbed.New(t), t: t, stop: func() {}}
	usualSettling, usualLook := settling, lookEvery
	t.Cleanup(func() { h.stop(); settling, lookEvery, surveyTop = usualSettling, usualLook, "/" })
	settling, lookEvery, surveyTop = 0, 20*time.Millisecond, h.Folder
	testbed.Must(t, os.RemoveAll(h.Release.Skills()), testbed.AddSkill(h.Release, "house", fmt.Sprintf(`[permissions]
writes = [%q]
[settings.level]
kind = "number"
default = 90
[settings.word]
kind = "text"
[settings.folder]
kind = "path"`, h.Folder), ""))
	for name, colour := range map[string]string{"green": "green", "yellow": "yellow", "red": "red", "broken": "green", "grave": "green", "idle": "green"} {
		script := fmt.Sprintf("#!/bin/sh\n# name: %s\n# summary: For tests\n# safety: %s\n# verb: clean\n# network: no\n# touches: %s/%[1]s\n# schedule: 0 0 29 2 *\n"+
			"# max_changes: 2000\ncd %[3]s/%[1]s && rm -f old* && [ ! -e fault ]\n", name, colour, h.Folder)
		testbed.Must(t, os.Mkdir(filepath.Join(h.Folder, name), 0o755), testbed.AddChore(h.Release, "house", name, script))
	}
	h.start(func(s *state.State) {
		// It is about noon there, so the day does not end during the test.
		s.Zone, s.Receipts.At = testbed.Noon.String(), "01:00"
	})
	return h
}

func (h *house) saved() *state.State {
	// The file that is read may be wiped meanwhile, if a save has made it the spare.
	var saved *state.State
	testbed.Await(h.t, "the state is read", func() (read bool) {
		saved, _ = state.Load(h.Home.WardenState())
		return saved != nil
	})
	return saved
}

// start starts the Warden anew, with an edit of what it had saved.
func (h *house) start(edit func(*state.State)) {
	h.stop()
	testbed.Must(h.t, h.Settle())
	_, err := h.saved().Edit(h.Home.WardenState(), edit)
	testbed.Must(h.t, err)
	ctx, stop := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- Run(ctx, h.Home, h.Release, Start{Publisher: h.publisher}, func() { close(ready) }) }()
	select {
	case <-ready:
		h.stop = sync.OnceFunc(func() { stop(); <-ended })
	case err := <-ended:
		stop()
		h.t.Fatal(err)
	}
}

// makeDue gives chores something to remove, and has them last run long ago. The idle one is due after them all.
func (h *house) makeDue(names ...string) {
	h.start(func(s *state.State) {
		s.Timetable = map[string]time.Time{"idle": time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)}
		for _, name := range names {
			testbed.Write(h.t, h.Folder, name+"/old", strings.Repeat("x", 4096))
			s.Timetable[name] = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
		}
	})
}

func (h *house) awaitIdle() {
	testbed.Await(h.t, "all that was due has been seen to", func() bool { return h.saved().Timetable["idle"].Year() > 2021 })
}

// night lets chores fall due, and checks which of them have then really run.
func (h *house) night(due, ran string) {
	h.t.Helper()
	h.makeDue(strings.Fields(due)...)
	h.awaitIdle()
	if got := slices.DeleteFunc(strings.Fields(due), h.hasOld); strings.Join(got, " ") != ran {
		h.t.Fatalf("of %q, %q ran:\n%s", due, got, h.Run("", "log"))
	}
}

func (h *house) hasOld(name string) bool {
	_, err := os.Stat(filepath.Join(h.Folder, name, "old"))
	return err == nil
}

func (h *house) morning() {
	h.start(func(s *state.State) { s.Receipts.Day = "2001-01-01" })
	testbed.Await(h.t, "a receipt is written", func() bool { return h.saved().Receipts.Day != "2001-01-01" })
}

func (h *house) count(action string) (count int) {
	for _, line := range h.Journal() {
		if line.Action == action {
			count++
		}
	}
	return count
}

func TestOnlyAYesRaisesAGreenChoresCap(t *testing.T) {
	h := newHouse(t)
	litter := func() {
		for i := range manifests.DefaultMaxFiles {
			testbed.Write(t, h.Folder, fmt.Sprint("green/old", i), "")
		}
	}
	h.night("green", "")
	h.morning()
	testbed.Await(t, "the receipt is shown", func() bool { return h.Chat() != "" })
	h.night("green", "green")

	litter()
	h.night("green", "")
	testbed.Has(t, h.Chat("/cards", "yes"), "Run green?", "2,000 files or 20 GB, which is more than the usual cap", "removed 1,001 files", "is done")
	litter()
	h.night("green", "green")
}

// An earlier version did not note whether a receipt or a yes had introduced a chore.
func TestAChoreSeenBeforeAnUpgradeKeepsToTheUsualCap(t *testing.T) {
	h := newHouse(t)
	h.night("green", "")
	h.start(func(s *state.State) {
		was := s.Chores["green"]
		s.Chores["green"] = state.Chore{Script: was.Script, Ours: was.Ours, On: was.On, Colour: was.Colour, Seen: was.Rehearsed.Digest}
	})
	h.night("green", "green")
	for i := range manifests.DefaultMaxFiles {
		testbed.Write(t, h.Folder, fmt.Sprint("green/old", i), "")
	}
	h.night("green", "")
}

// Otherwise each reboot would keep saved files up to an hour longer, and hourly ones for ever.
func TestTheUptimeIsSavedAtAStop(t *testing.T) {
	h := newHouse(t)
	file := filepath.Join(h.Home.Undo(), "uptime.json")
	testbed.Await(t, "it is saved at the start", func() bool { return os.Remove(file) == nil })
	h.stop()
	if _, err := os.Stat(file); err != nil {
		t.Error(err)
	}
}

func TestChoresByTheClock(t *testing.T) {
	h := newHouse(t)
	h.Run("1234\n", "pin")
	h.Run("", "fence", h.Folder+"/grave/fenced")
	testbed.Write(t, h.Folder, "broken/fault", "")

	// Nothing has been seen, and what is not green is off.
	h.night("green yellow red broken grave", "")
	said := h.Chat()
	testbed.Has(t, said, "A dry run of broken", "only the receipt will mention it")
	testbed.HasNot(t, said, "green", "yellow", " red", "grave", "idle")
	h.Try("9999\n", "chore", "run", "grave", "--yes")
	h.Try("", "run", "mkfs /dev/sda")

	// A receipt that nobody has seen lets nothing run, and the next takes its place.
	h.morning()
	h.night("green broken", "")
	h.morning()
	testbed.Await(t, "the receipt is shown", func() bool { said = h.Chat(); return said != "" })
	testbed.Has(t, said, "green would have removed 1 file (4.1 kB)", "/chores off green", "grave\n┃     it needs the PIN", "broken\n┃     it cannot run",
		"The PIN was asked for once", "The PIN was missed once", "Denied 1 request", "/security sets one up")
	if testbed.HasNot(t, said, "idle", "all quiet"); strings.Count(said, "Receipt for") != 1 || h.Chat() != "" {
		t.Errorf("a terminal was not shown just one receipt, once:\n%s", said)
	}

	// Having been seen does not let the Worker start it, and nor does being due.
	testbed.Has(t, h.Chat("/run green", "no"), "Run green?")
	h.Run("", "chore", "on", "yellow")
	h.Run("", "chore", "on", "red")
	h.night("green yellow red broken", "green")
	said = h.Chat("/cards", "", "no")
	testbed.Has(t, said, "Run yellow?", "Run red?")
	testbed.HasNot(t, said, "green", "broken")
	h.Run("", "chore", "run", "yellow", "--yes")
	h.night("yellow", "yellow")
	testbed.Has(t, h.Chat(), "Run 3, yellow, is done", "[1] Undo")
	said = h.Chat("/receipt")
	testbed.Has(t, said, "3 runs", "4.1 kB held for /undo 1")
	testbed.HasNot(t, said, "PIN", "Denied", "would have")

	// What falls due during a panic waits for its end.
	h.Chat("/panic")
	h.makeDue("green")
	testbed.Has(t, h.Run("", "receipt"), "is cut off")
	if !h.hasOld("green") || h.count("chore.start") != 3 {
		t.Error("a chore ran during a panic")
	}
	h.Run("", "resume")
	if h.awaitIdle(); h.hasOld("green") || h.count("chore.start") != 4 || h.count("receipt.write") != 2 {
		t.Errorf("there was not one more run, and no more receipts:\n%s", h.Run("", "log"))
	}
}

func TestAReceiptCountsOnceTelegramHasIt(t *testing.T) {
	h := newHouse(t)
	phone := testbed.NewPhone(t, "").Pair(h.Bed)
	h.night("green", "")
	before := phone.Ask("/receipt", "green would have")
	phone.RemoveBot(phone.User)
	h.morning()
	h.night("green", "")
	phone.AddBot(phone.User)
	receipt := phone.After(before, "green would have")
	testbed.Await(t, "the Warden knows", func() bool { return h.saved().Receipts.Reached == 1 })
	phone.Press(receipt, "Set up a new code")
	phone.After(receipt, "authenticator app, then")
	h.night("green", "green")
	testbed.HasNot(t, h.Chat(), "Receipt")

	h.morning()
	next := phone.After(receipt, "1 run")
	testbed.Has(t, next.Text, "/fence")
	if all := slices.DeleteFunc(phone.FromBot(), func(m faketelegram.Message) bool { return !strings.Contains(m.Text, "Receipt for") }); len(all) != 3 || len(next.Buttons) > 0 {
		t.Errorf("the chat has %v", all)
	}
}

func TestNothingStartsSoonAfterAStart(t *testing.T) {
	h := newHouse(t)
	h.stop()
	settling = time.Hour
	h.makeDue("green")
	s := &siege{Bed: h.Bed, t: t}
	conn := s.as(worker)
	asks := func(name string, arguments any) wire.Reply { return s.ask(conn, "", name, arguments) }

	// The Worker proposes, and only a card changes anything.
	for _, setting := range []string{"word", "folder"} {
		if reply := asks("skill.set.propose", wire.Setting{Skill: "house", Name: setting, Values: []string{"/srv"}}); !refused(reply, "only a number") {
			t.Errorf("%s was answered with %+v", setting, reply)
		}
	}
	if reply := asks("skill.set.propose", wire.Setting{Skill: "house", Name: "level", Values: []string{"1\nYes"}}); reply.Error == nil {
		t.Error("text passed for a number")
	}
	asks("skill.set.propose", wire.Setting{Skill: "house", Name: "level", Values: []string{"80"}})
	asks("zone.propose", wire.TimeZone{Name: "kathmandu"})
	if saved := h.saved(); saved.Zone == "Asia/Kathmandu" || len(saved.Skills["house"].Settings) > 0 {
		t.Errorf("a proposal changed the state: %+v", saved)
	}
	testbed.Has(t, h.Chat("/cards", "yes", "yes"), "level of the house skill from 90 to 80?", "Set level", "The time zone is Asia/Kathmandu")
	asks("skill.set.propose", wire.Setting{Skill: "house", Name: "level"})
	testbed.Has(t, h.Chat("/cards", "yes"), "from 80 to 90 (its default)?", "Set level")
	testbed.Has(t, string(asks("zone", wire.None{}).Data)+h.Run("", "timezone"), `"Asia/Kathmandu"`, "is Asia/Kathmandu")

	testbed.Write(t, h.Folder, "red/old", "")
	h.Run("", "chore", "run", "red", "--yes")
	zone, _ := time.LoadLocation("Asia/Kathmandu")
	runs, err := wire.Runs.Send(t.Context(), wire.NewClient(h.Home.WardenForRoot()), wire.None{})
	testbed.Must(t, err)
	testbed.Has(t, h.Chat("/undo"), runs[0].Started.In(zone).Format("2 Jan 15:04"))
	testbed.Has(t, h.Run("", "timezone", "server")+h.Run("", "receipt", "--at", "7:30")+h.Run("", "receipt", "--off"), "server's own", "at 07:30", "No receipt")
	if h.count("chore.due") > 0 {
		t.Error("the clock was looked at too soon")
	}
}

func TestAFaultCostsOnlyItsWork(t *testing.T) {
	// This call lacks all that a rehearsal needs.
	if card := (&call{}).rehearse(chore.Job{Chore: &chore.Chore{Chore: &manifests.Chore{Name: "any"}}}, true, nil); !card.Failed || !strings.Contains(card.Text, "please report") {
		t.Errorf("it gave %+v", card)
	}
}
