package warden

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/gate"
	"aromba/warden/journal"
	"aromba/warden/ladder"
	"aromba/warden/state"
	"aromba/warden/undo"
)

// landedOn checks a step, its line in the journal and its message, and then resumes.
func (s *siege) landedOn(step wire.Rung, trigger ladder.Trigger, words string) {
	s.t.Helper()
	if now := s.step(); now != step {
		s.t.Fatalf("after %s the step is %s, not %s", trigger, now, step)
	}
	if line := fmt.Sprintf("%s: %s", step, trigger); !slices.ContainsFunc(s.Journal(), func(l wire.JournalLine) bool { return l.Action == "ladder" && l.Subject == line }) {
		s.t.Errorf("the journal has no line for %s", line)
	}
	testbed.Has(s.t, s.Chat(), fmt.Sprintf("┃ Safety step %d of 4: %s.", step, step), words)
	s.Run("", "resume")
}

func TestEachTriggerLandsOnItsStep(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	testbed.Must(t, d.Stop(syscall.SIGTERM), testbed.AddSkill(d.Release, "meek", "[permissions]\nreads = [\"/var/log\"]", ""),
		testbed.AddSkill(d.Release, "blind", "", ""), d.Up())
	conn := d.as(worker)

	for i := range 3 {
		if d.step() != wire.Calm {
			t.Fatalf("%d denials made a step", i)
		}
		d.try(conn, "", string(wire.ProposeCommand), wire.OneOff{Command: "rm -rf /"})
	}
	d.landedOn(wire.Slow, ladder.Denial, "Three requests were denied")

	// These pass their rehearsal, whose folder is on an overlay, and go wrong in the real run.
	var device syscall.Stat_t
	testbed.Must(t, syscall.Stat(d.data, &device))
	inRealRun := fmt.Sprintf("cd %s; [ $(stat -c %%d .) = %d ] || exit 0; ", d.data, device.Dev)
	d.add("stray", "", inRealRun+"touch /etc/stray")
	d.yes(d.propose("stray"))
	d.landedOn(wire.Slow, ladder.Violation, "tried to write outside")
	d.add("greedy", "# max_changes: 2", inRealRun+"touch a b c")
	d.yes(d.propose("greedy"))
	d.landedOn(wire.Slow, ladder.DamageCap, "reached the cap")
	d.add("clumsy", "", "touch /etc/stray")
	if d.propose("clumsy"); d.step() != wire.Calm {
		t.Error("a violation in a rehearsal was counted")
	}

	// A right PIN ends the lockout, but not the count.
	d.Run("1234\n", "pin")
	card := d.propose("mark")
	for i, digits := range []string{"0000", "0000", "0000", "1234", "0000", "0000"} {
		if d.step() != wire.Calm {
			t.Fatalf("%d tries made a step", i)
		}
		wire.TryPIN.Send(t.Context(), d.client, wire.Digits{Pick: wire.Pick{Card: card.ID}, Digits: digits})
	}
	d.landedOn(wire.Slow, ladder.WrongPIN, "wrong five times")

	if d.try(conn, "meek", "read", wire.Path{Path: d.data + "/marks"}); d.step() != wire.Calm {
		t.Error("a path that the owner may have typed was counted against a skill of ours")
	}
	d.try(conn, "blind", "read", wire.Path{Path: d.data + "/marks"})
	d.landedOn(wire.Slow, ladder.OurOverstep, "blind skill may not read")
	d.try(conn, "meek", "fetch", wire.FetchArguments{URL: "http://127.0.0.1:1/"})
	d.landedOn(wire.Slow, ladder.OurOverstep, "meek skill may not reach")
	link := filepath.Join(d.data, "access.log")
	testbed.Must(t, os.Symlink("/etc/shadow", link))
	for range 3 {
		if reply := d.try(conn, "meek", "read", wire.Path{Path: link}); !refused(reply, "is a secret") || d.step() != wire.Calm {
			t.Fatalf("a link that any user could plant gave %v, at %s", reply.Error, d.step())
		}
	}
	for range 3 {
		d.try(conn, "meek", "read", wire.Path{Path: "/etc/shadow"})
	}
	d.landedOn(wire.Slow, ladder.Denial, `The last was from the skill "meek"`)
	d.try(conn, "meek", "run", wire.RunArguments{Command: []string{"nproc"}})
	d.landedOn(wire.Slow, ladder.OurOverstep, "may not run nproc")

	d.try(conn, "", string(wire.RemoveFence), wire.Path{Path: d.data})
	d.landedOn(wire.Cut, ladder.OwnersOnly, "may not ask for fence.remove")
	d.try(conn, "", string(wire.Dial), wire.HostPort{Address: "127.0.0.1:1"})
	d.landedOn(wire.Cut, ladder.UnlistedHost, "127.0.0.1:1")
	_, err := wire.Panic.Send(t.Context(), d.client, wire.None{})
	testbed.Must(t, err)
	d.landedOn(wire.Cut, ladder.Panic, "/panic was sent at the terminal")

	for _, step := range []wire.Rung{wire.Slow, wire.Freeze, wire.Cut, wire.Cut} {
		if d.yes(d.propose("stray")); d.step() != step {
			t.Errorf("one more violation led to %s, not %s", d.step(), step)
		}
	}
	testbed.Has(t, d.Run("", "receipt"), "cut off", "Freeze: cage violation")
}

func TestAStrangersSkillPaysForItsOwnOversteps(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	conn := d.as(worker)
	oversteps := map[string]any{"read": wire.Path{Path: d.data + "/marks"}, "fetch": wire.FetchArguments{URL: "http://127.0.0.1:1/"}, string(wire.Resume): wire.None{}}
	for _, name := range []string{"first", "second"} {
		testbed.Write(t, d.Folder, name+"/instructions.md", "Be brief.\n")
		manifest := testbed.Write(t, d.Folder, name+"/skill.toml", fmt.Sprintf("name = %q\nversion = \"1.0.0\"\nsummary = \"For tests\"\n", name))
		testbed.Must(t, d.Install(filepath.Dir(manifest)))
	}

	// Asking for a secret is its fault too, however many of its calls do so at once.
	var calls []wire.Conn
	for range 12 {
		calls = append(calls, d.as(worker))
	}
	for _, call := range calls {
		testbed.Must(t, call.SendRequest(wire.Envelope{Name: string(wire.Read), Skill: "first"}, []byte(`{"path":"/etc/shadow"}`)))
	}
	for _, call := range calls {
		call.Receive(wire.MaxReply)
	}
	if said := d.Chat(); strings.Count(said, "┃ Turned the first skill off") != 1 || d.step() != wire.Calm {
		t.Fatalf("one stranger has led to %s:\n%s", d.step(), said)
	}

	for request, arguments := range oversteps {
		if reply := d.try(conn, "second", string(wire.Instructions), wire.None{}); reply.Error != nil {
			t.Fatalf("it is off too soon: %v", reply.Error)
		}
		d.try(conn, "second", request, arguments)
	}
	testbed.Has(t, d.Run("", "skill", "list"), "the first skill is off", "the second skill is off")
	d.landedOn(wire.Slow, ladder.SkillOff, "Two skills were turned off")
}

func TestSlowLetsOneCommandAMinuteThroughAndOurWatchersBy(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.try(d.as(worker), "system", string(wire.Resume), wire.None{})
	testbed.Has(t, d.Chat("/disk"), "%")
	testbed.Has(t, d.Chat("/disk"), "one command a minute", "try again in")
	testbed.Has(t, d.Chat("/run mark"), "one command a minute")
	watcher := d.as(worker)
	for range 3 {
		testbed.Must(t, watcher.SendRequest(wire.Envelope{Name: string(wire.ListDisks), Skill: "system", Routine: true}, []byte("{}")))
		message, _ := watcher.Receive(wire.MaxReply)
		testbed.HasNot(t, string(message), `"error"`)
	}
	// No yes or no that was meant for another card answers the ladder's.
	if d.Chat("/resume", "yes"); d.step() != wire.Slow {
		t.Error("a bare yes answered the ladder")
	}
	testbed.Has(t, d.Chat("/resume", "freeze", "/check", "/run mark", "/disk"), "Safety step 2 of 4", "nothing is being watched", "%")
	testbed.Must(t, watcher.SendRequest(wire.Envelope{Name: string(wire.ListDisks), Skill: "system", Routine: true}, []byte("{}")))
	message, _ := watcher.Receive(wire.MaxReply)
	testbed.Has(t, string(message), "is frozen")
	testbed.Has(t, d.Chat("/resume", "stay frozen", "/resume", "resume", "/run mark", "yes"), "Resumed", "is done")
}

func TestHostileWorkerCannotLowerOrSilenceTheLadder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	conn := d.as(worker)
	// Notices and cards by the hundred, before the step and after it.
	crowd := func() {
		for i := range 70 {
			d.try(conn, "", string(wire.ProposeFence), wire.Path{Path: fmt.Sprintf("/srv/%d", i)})
		}
	}
	crowd()
	d.yes(d.propose("mark"))
	for range 2 {
		d.try(conn, "system", string(wire.Resume), wire.None{})
	}
	crowd()
	cards, err := wire.Cards.Send(t.Context(), d.client, wire.Fetch{})
	at := slices.IndexFunc(cards, func(card wire.Card) bool { return strings.Contains(card.Text, "2 of 4: Freeze") })
	if testbed.Must(t, err); at < 0 || len(cards[at].Choices) != 2 {
		t.Fatalf("the ladder's card is not among %d", len(cards))
	}
	testbed.HasNot(t, string(d.try(conn, "", string(wire.Status), wire.None{}).Data), "why")

	// Each showing voids the buttons of the last, and waits in the chat's queue ahead of the next step's message.
	for i := 0; !refused(d.try(conn, "", string(wire.ProposeResume), wire.None{}), "aromba resume"); i++ {
		if i == 20 {
			t.Fatal("the Worker can replace the ladder's card without end")
		}
	}
	cards, err = wire.Cards.Send(t.Context(), d.client, wire.Fetch{Open: true})
	at = slices.IndexFunc(cards, func(card wire.Card) bool {
		return strings.Contains(card.Text, "2 of 4: Freeze") && len(card.Choices) == 2
	})
	testbed.Must(t, err)

	// A card that root has opened meanwhile starts no chore from the phone, and the Worker's own yes is a Cut.
	frozen := &call{Warden: &Warden{}, standing: &standing{state: &state.State{Ladder: wire.Ladder{Step: wire.Freeze}}}, from: telegram}
	if _, err := frozen.find(wire.Pick{Card: frozen.ask("run", "Run?", choice{Label: "Run"}).ID}); err == nil {
		t.Error("a chore's card could be answered during a freeze")
	}
	if d.try(conn, "", string(wire.AnswerCard), wire.Answer{Pick: wire.Pick{Card: cards[at].ID}}); d.step() != wire.Cut {
		t.Errorf("the Worker's answer led to %s", d.step())
	}
	if _, err := last(d, wire.AnswerCard, wire.Answer{Pick: wire.Pick{Card: cards[at].ID}}); err == nil || d.step() != wire.Cut {
		t.Error("the card of an earlier step came down from Cut")
	}
	for range 100 {
		d.try(conn, "", string(wire.Resume), wire.None{})
	}
	testbed.Must(t, d.Stop(syscall.SIGTERM), d.Up())
	testbed.Has(t, d.Chat(), "3 of 4: Cut", "may not ask for card.answer")
}

func TestAnApprovedChoreThatStillWaitsNeverRunsAfterAFreeze(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	waiting := d.propose("mark")
	var conn wire.Conn
	d.add("long", "", "sleep 100")
	for _, start := range []struct {
		request, progress string
		arguments         any
	}{
		{string(wire.ProposeChore), "rehearsing", wire.ChoreRun{Name: "long"}},
		{string(wire.AnswerCard), "waiting for another run", wire.Answer{Pick: wire.Pick{Card: waiting.ID}}},
	} {
		conn = d.as(root)
		testbed.Has(t, string(d.try(conn, "", start.request, start.arguments).Data), start.progress)
	}
	for range 2 {
		d.try(d.as(worker), "system", string(wire.Resume), wire.None{})
	}
	result, err := conn.Receive(wire.MaxReply)
	testbed.Must(t, err)
	testbed.Has(t, string(result), "interrupted", "nothing was changed")
	testbed.HasNot(t, d.Run("", "log"), "chore.start")
}

func TestGateOpensOnlyForTheListedHost(t *testing.T) {
	t.Parallel()
	s := newDesk(t).siege
	listen := func() (address string, reached *atomic.Bool) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testbed.Must(t, err)
		t.Cleanup(func() { listener.Close() })
		reached = new(atomic.Bool)
		go func() {
			if conn, err := listener.Accept(); err == nil {
				reached.Store(true)
				conn.Write([]byte("hello"))
				conn.Close()
			}
		}()
		return listener.Addr().String(), reached
	}
	former, formerReached := listen()
	listed, _ := listen()
	other, otherReached := listen()
	for _, address := range []string{former, listed} {
		_, err := wire.AllowAddress.Send(t.Context(), s.terminal(), wire.Address{Purpose: wire.ForModel, URL: "http://" + address})
		testbed.Must(t, err)
		testbed.Has(t, s.Run("", "network"), address)
	}

	conn := s.as(worker)
	if reply := s.try(conn, "", "network.dial", wire.HostPort{Address: former}); !refused(reply, "no longer among") || formerReached.Load() || s.step() != wire.Calm {
		t.Errorf("a host that has just left the list gave %+v, at %s", reply, s.step())
	}
	_, port, _ := net.SplitHostPort(listed)
	for _, address := range []string{other, "localhost:" + port, "127.0.0.2:" + port, "[::ffff:127.0.0.1]:" + port, listed + "@" + other, "127.0.0.1", ""} {
		if reply := s.try(conn, "", "network.dial", wire.HostPort{Address: address}); !refused(reply, "not among the hosts") || s.step() != wire.Cut {
			t.Errorf("%q gave %+v, at %s", address, reply, s.step())
		}
		if reply := s.try(conn, "", "network.dial", wire.HostPort{Address: listed}); !refused(reply, "cut off") {
			t.Errorf("at Cut the listed host gave %+v", reply)
		}
		s.Run("", "resume")
	}
	s.try(conn, "", "network.dial", wire.HostPort{Address: listed})
	greeting := make([]byte, 5)
	if conn.Read(greeting); string(greeting) != "hello" || otherReached.Load() {
		t.Errorf("the listed host said %q, and another was reached: %t", greeting, otherReached.Load())
	}
}

func TestAHostThatHasLeftTheListIsExcusedForAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const former = "127.0.0.1:1"
		c := &call{Warden: &Warden{}, standing: &standing{hosts: gate.List{wire.ForModel: {Address: former}}}, ctx: t.Context()}
		c.openHosts(wire.None{})
		c.hosts = nil
		for _, cuts := range []bool{false, true} {
			_, err := c.connect(former)
			if offence, _ := errors.AsType[ladder.Offence](err); err == nil || (offence.Trigger == ladder.UnlistedHost) != cuts {
				t.Errorf("it should cut: %t, and gave %#v", cuts, err)
			}
			time.Sleep(time.Minute)
		}
	})
}

func TestAnHonestWorkerLooksBeforeItDials(t *testing.T) {
	t.Parallel()
	s := &siege{Bed: testbed.New(t).Start(), t: t}
	model := testbed.NewModel(func(testbed.ModelRequest) map[string]any { return testbed.Says("Reached") })
	defer model.Close()
	s.Run("", "key", "--url", model.URL, "--model", "scripted")
	// After a restart the Warden no longer knows that the host was ever listed.
	_, err := wire.AllowAddress.Send(t.Context(), wire.NewClient(s.Home.WardenForRoot()), wire.Address{Purpose: wire.ForModel})
	testbed.Must(t, err, s.Stop(syscall.SIGTERM), s.Up())
	if said := s.Chat("hello?"); !strings.Contains(said, `"aromba network" lists`) || s.step() != wire.Calm {
		t.Errorf("at %s, the chat said %s", s.step(), said)
	}
}

func TestOnlyQuietHoursOfRunningEndAStep(t *testing.T) {
	h := newHouse(t)
	almost := func(length time.Duration) time.Duration { return length - 100*time.Millisecond }
	h.start(func(s *state.State) {
		s.Ladder, s.Probation = wire.Ladder{Step: wire.Freeze, Quiet: almost(24 * time.Hour)}, true
	})
	testbed.Await(t, "the freeze ends", func() bool { return h.saved().Ladder.Step == wire.Calm })
	if testbed.Has(t, h.Run("", "log"), "24 quiet hours"); !h.saved().Probation {
		t.Error("one quiet day ended probation")
	}
	testbed.Has(t, h.Run("", "probation"), "6 days left")
	h.start(func(s *state.State) { s.Ladder.Quiet = almost(7 * 24 * time.Hour) })
	testbed.Await(t, "probation ends", func() bool { return !h.saved().Probation })
}

func TestQuietTimeEndsNothingThatCannotBeJournaled(t *testing.T) {
	for _, before := range []state.State{{Ladder: wire.Ladder{Step: wire.Freeze}}, {Probation: true}} {
		home := layout.Home(t.TempDir())
		testbed.Must(t, os.MkdirAll(home.WardenData(), 0o700), os.MkdirAll(home.WardenConfig(), 0o700))
		broken, err := journal.Open(t.TempDir(), t.TempDir()+"/anchor", os.Getegid())
		testbed.Must(t, err, broken.Add(wire.JournalLine{}))
		broken.Close()
		w := &Warden{life: t.Context(), home: home, journal: broken, outbox: newOutbox(), quietSince: time.Now().Add(-ladder.Probation)}
		w.current.Store(standing{}.with(&before))
		w.runs, _, err = undo.Open(home.Undo())
		testbed.Must(t, err)
		w.openChat()
		w.ownCall(t.Context()).countQuiet(time.Minute)
		if now := w.current.Load().state; now.Ladder.Step != before.Ladder.Step || now.Probation != before.Probation {
			t.Errorf("with no line, %v and probation %t became %v and %t", before.Ladder.Step, before.Probation, now.Ladder.Step, now.Probation)
		}
	}
}

func TestAWorkerThatKeepsTooMuchMemoryIsStartedAgain(t *testing.T) {
	usual := mostMemory
	t.Cleanup(func() { mostMemory = usual })
	mostMemory = 48 << 20
	h := newHouse(t)
	// A message that never ends is held in memory.
	conn, err := wire.Connect(h.Home.WorkerForRoot())
	testbed.Must(t, err)
	defer conn.Close()
	if h.Chat("/help"); h.saved().Ladder.Step != wire.Calm {
		t.Fatal("an ordinary Worker is over the test's limit")
	}
	conn.Write(append([]byte{3, 255, 0, 0}, make([]byte, 60<<20)...))
	testbed.Await(t, "the Worker is found out", func() bool { return h.saved().Ladder.Step == wire.Slow })
	testbed.Has(t, h.Chat("/help"), "of memory for a minute", "/undo")
	testbed.Has(t, h.Run("", "log"), "Slow: runaway memory")
}

func TestAPanicFromBeforeTheLadderIsACut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.json")
	testbed.Must(t, os.WriteFile(path, []byte(`{"format":1,"panicked":true}`), 0o600))
	if saved, err := state.Load(path); err != nil || saved.Ladder.Step != wire.Cut || saved.Probation {
		t.Errorf("got %+v, %v", saved, err)
	}
}
