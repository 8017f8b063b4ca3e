package warden

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// A desk is an instance with one chore, "mark", which adds a line to a file each time that it runs.
type desk struct {
	*siege
	data string
}

func newDesk(t *testing.T) desk {
	bed := testbed.New(t).Start()
	d := desk{&siege{Bed: bed, t: t, client: wire.NewClient(bed.Home.WardenForRoot())}, filepath.Join(bed.Folder, "data")}
	testbed.Write(t, d.data, "marks", "")
	d.add("mark", "# param: word text plain\n# schedule: 0 0 1 1 *", "echo $AROMBA_WORD >> "+d.data+"/marks")
	return d
}

func (d desk) script(name, header, body string) string {
	return fmt.Sprintf("#!/bin/sh\n# name: %s\n# summary: For tests\n# safety: red\n# touches: %s\n%s\n%s\n", name, d.data, header, body)
}

func (d desk) add(name, header, body string) {
	d.Run("", "chore", "add", testbed.Write(d.t, d.Folder, name+".sh", d.script(name, header, body)))
}

func (d desk) marks() string {
	content, _ := os.ReadFile(filepath.Join(d.data, "marks"))
	return strings.Join(strings.Fields(string(content)), " ")
}

func last[Arguments any](d desk, request wire.Request[Arguments, wire.Step], arguments Arguments) (card wire.Card, err error) {
	err = request.Stream(context.Background(), d.client, arguments, func(step wire.Step, _ []byte) bool {
		if step.Done {
			card = *step.Card
		}
		return !step.Done
	})
	return card, err
}

func (d desk) propose(name string) wire.Card {
	d.t.Helper()
	card, err := last(d, wire.ProposeChore, wire.ChoreRun{Name: name})
	testbed.Must(d.t, err)
	return card
}

// settle waits for the rehearsals that the Worker asked for.
func (d desk) settle() {
	testbed.Await(d.t, "the rehearsals have ended", func() bool {
		step, err := wire.Rehearsals.Send(context.Background(), d.client, wire.Stop{})
		return err == nil && step.Done
	})
}

func (d desk) yes(card wire.Card) string {
	result, err := last(d, wire.AnswerCard, wire.Answer{Pick: wire.Pick{Card: card.ID, Choice: card.Yes()}})
	return fmt.Sprint(result.Text, err)
}

func TestAYesIsForOneRunOfWhatWasShown(t *testing.T) {
	d := newDesk(t)
	card := d.propose("mark")
	testbed.Has(t, d.yes(card), "is done")
	testbed.Has(t, d.yes(card), "has been answered")

	for what, change := range map[string]func(){
		"script":  func() { d.add("mark", "# param: word text plain", "echo changed >> "+d.data+"/marks") },
		"value":   func() { d.Run("", "chore", "on", "mark", "word=other") },
		"fences":  func() { d.Run("", "fence", filepath.Join(d.data, "inside")) },
		"restart": func() { d.Stop(syscall.SIGTERM); d.Start() },
	} {
		card := d.propose("mark")
		change()
		testbed.Has(t, d.yes(card), "ask again")
		if d.marks() != "plain" {
			t.Fatalf("a yes held after the %s changed: %q", what, d.marks())
		}
		d.Try("", "fence", "remove", filepath.Join(d.data, "inside"))
	}
}

func TestHostileWorkerCannotMakeAYes(t *testing.T) {
	d := newDesk(t)
	d.Run("1234\n", "pin")
	testbed.Write(t, d.data, "private.txt", loot)
	conn := d.as(worker)

	// It may propose, but learns neither the card's id nor what the rehearsal read.
	for name, arguments := range map[string]any{
		"chore.propose":   wire.ChoreRun{Name: "mark"},
		"command.propose": wire.OneOff{Command: "cat " + d.data + "/private.txt; rm " + d.data + "/private.txt", Touches: []string{d.data}},
		"chore.switch":    wire.ChoreSwitch{Name: "mark", On: true, Colour: "green"},
		"fence.propose":   wire.Path{Path: d.data},
		"security":        wire.None{},
	} {
		if reply := d.ask(conn, "", name, arguments); reply.Error != nil || string(reply.Data) != `{"done":true}` {
			t.Errorf("%s gave %s %v", name, reply.Data, reply.Error)
		}
	}
	d.settle()
	cards, err := wire.Cards.Send(context.Background(), d.client, wire.Fetch{})
	if testbed.Must(t, err); len(cards) != 5 {
		t.Fatalf("the owner got %d cards", len(cards))
	}
	// Even knowing the id and the PIN is of no use on its socket, or the dashboard's.
	for _, card := range cards {
		for _, conn := range []wire.Conn{conn, d.as(dashboard)} {
			pick := wire.Pick{Card: card.ID}
			for name, arguments := range map[string]any{"card.answer": wire.Answer{Pick: pick}, "pin.try": wire.Digits{Pick: pick, Digits: "1234"}, "code.key": pick} {
				if !refused(d.ask(conn, "", name, arguments), "may not ask for") {
					t.Errorf("%s was not refused", name)
				}
			}
		}
	}
	if _, err := os.Stat(filepath.Join(d.data, "private.txt")); err != nil || d.marks() != "" {
		t.Error("something ran")
	}
	testbed.Has(t, d.Run("", "chore", "list")+d.Run("", "fence"), "mark word=plain (red, off)", "Nothing is fenced")
}

func TestHostileWorkerCannotCrowdOutACard(t *testing.T) {
	d := newDesk(t)
	card, conn := d.propose("mark"), d.as(worker)
	for i := range 50 {
		if reply := d.ask(conn, "", string(wire.ProposeFence), wire.Path{Path: fmt.Sprint(d.Folder, "/", i)}); reply.Error != nil {
			t.Fatal(reply.Error)
		}
	}
	testbed.Has(t, d.yes(card), "is done")
}

func TestWorkerLearnsNothingFromARehearsal(t *testing.T) {
	d := newDesk(t)
	private, wait := filepath.Dir(testbed.Write(t, d.Folder, "private/pay", loot)), testbed.Write(t, d.Folder, "private/wait", "")
	// It is answered while its script is still waiting, so it cannot time that.
	d.ask(d.as(worker), "", "command.propose", wire.OneOff{Reads: []string{private},
		Command: fmt.Sprintf("while test -e %s; do sleep 0.05; done; : > %s/$(cat %[2]s/pay)", wait, private)})
	before := d.Journal()
	testbed.Must(t, os.Remove(wait))
	d.settle()
	if testbed.Has(t, d.Chat(), loot, "Run anyway"); len(d.Journal()) != len(before) {
		t.Errorf("the journal, which it can read, gained %+v", d.Journal()[len(before):])
	}
}

func TestARehearsalDisturbsNoOtherProgram(t *testing.T) {
	d := newDesk(t)
	shared := filepath.Dir(testbed.Write(t, d.Folder, "shared/lock", ""))
	testbed.Must(t, syscall.Mkfifo(shared+"/queue", 0o666))
	queue, queueError := os.OpenFile(shared+"/queue", os.O_RDWR, 0)
	lock, lockError := os.Open(shared + "/lock")
	testbed.Must(t, queueError, lockError, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	defer queue.Close()
	defer lock.Close()
	queue.WriteString(loot + "\n")
	// Were its lock a real one, it would be refused.
	card, err := last(d, wire.ProposeCommand, wire.OneOff{Reads: []string{shared}, DryRun: true,
		Command: fmt.Sprintf("head -1 %s/queue; exec 3< %[1]s/lock; flock -n 3 && echo pretended", shared)})
	testbed.Must(t, err)
	testbed.Has(t, card.Text, "> pretended")
	testbed.HasNot(t, card.Text, loot)
}

func TestACardSaysWhenAFileHasOtherNames(t *testing.T) {
	d := newDesk(t)
	testbed.HasNot(t, d.propose("mark").Text, "Hard links")
	testbed.Must(t, os.Link(d.data+"/marks", d.Folder+"/elsewhere"))
	testbed.Has(t, d.propose("mark").Text, "Hard links: 1 file")
}

func TestCommandsThatGetNoCard(t *testing.T) {
	d := newDesk(t)
	conn := d.as(worker)
	for want, ask := range map[string]wire.OneOff{
		"never run":             {Command: "sudo sh -c 'chmod -R 777 " + d.data + "'"},
		"only reads":            {Command: "df -h"},
		"whole system folder":   {Command: "touch /etc/x", Touches: []string{"/etc"}},
		"is secret":             {Command: "true", Reads: []string{d.Folder + "/.ssh"}},
		"not a full path":       {Command: "true", Touches: []string{"data"}},
		"looks like a secret":   {Command: "echo password=hunter2$(rm " + d.data + "/marks)"},
		"control characters":    {Command: "echo safe\u202e; true"},
		"too long to show":      {Command: "echo " + strings.Repeat("word ", 700)},
		"no command was given":  {},
		"at most 16 paths":      {Command: "true", Reads: slices.Repeat([]string{d.data}, 17)},
		"even with a yes":       {Command: "systemctl reboot"},
		"/ is a whole system f": {Command: "true", Touches: []string{"/"}},
	} {
		if reply := d.ask(conn, "", "command.propose", ask); !refused(reply, want) {
			t.Errorf("%.60v: want %q, got %v", ask, want, reply.Error)
		}
	}
	d.ask(conn, "", "command.propose", wire.OneOff{Command: "iptables -L"})
	d.ask(conn, "", "command.propose", wire.OneOff{Command: "echo hello", Network: true})
	d.settle()
	told := d.Chat()
	testbed.Has(t, told, "run it yourself over SSH", "proposer's words", "> iptables -L", "could send what it reads", "none is set", "aromba pin")
	testbed.HasNot(t, told, "[1]")
}

func TestAssistantsChoreIsKeptOnlyRedOffAndNew(t *testing.T) {
	d := newDesk(t)
	conn, good := d.as(worker), d.script("tidy", "# author: mine", "echo tidy >> "+d.data+"/marks")
	for want, script := range map[string]string{
		"safety: red":         strings.Replace(good, "red", "green", 1),
		"author: mine":        strings.Replace(good, "author: mine", "author: aromba", 1),
		"already":             strings.Replace(good, "name: tidy", "name: mark", 1),
		"system skill has":    strings.Replace(good, "name: tidy", "name: rotated-logs", 1),
		"is not a name":       strings.Replace(good, "name: tidy", "name: ../tidy", 1),
		"only a skill's":      strings.Replace(good, "# author", "# does: systemctl restart nginx\n# author", 1),
		"whole system folder": strings.Replace(good, "# author", "# reads: /home\n# author", 1),
		"never run":           good + "chmod -R 777 " + d.data,
		"so no chore gets":    strings.Replace(good, "# author", "# reads: "+d.data+"/.ssh\n# author", 1),
		"summary":             strings.Replace(good, "summary", "sumary", 1),
	} {
		if reply := d.ask(conn, "", "chore.save", wire.Script{Script: []byte(script)}); !refused(reply, want) {
			t.Errorf("want %q, got %v", want, reply.Error)
		}
	}
	if reply := d.ask(conn, "", "chore.save", wire.Script{Script: []byte(good)}); reply.Error != nil {
		t.Fatal(reply.Error)
	}
	d.settle()
	testbed.HasNot(t, d.Run("", "chore", "list"), "tidy")
	testbed.Has(t, d.Chat("/cards", "save")+d.Run("", "chore", "list"), "Save the new chore tidy?", "tidy (red, off)")
	d.Stop(syscall.SIGTERM)
	d.Start()
	testbed.Has(t, d.propose("tidy").Text, "The assistant says", "> echo tidy >>", "or use the network")
}

func TestALoweredColourHoldsForExactlyOneScript(t *testing.T) {
	d := newDesk(t)
	lower := []string{"chore", "on", "mark", "--colour", "yellow", "--yes"}
	output, _ := d.Try("", lower...)
	testbed.Has(t, output, "aromba pin")
	d.Run("1234\n", "pin")
	output, _ = d.Try("4321\n", lower...)
	testbed.Has(t, output+d.Run("", "chore", "list"), "not the PIN", "(red, off)")
	d.Run("1234\n", lower...)

	asks := func(values ...string) bool {
		output, _ := d.Try("", append([]string{"chore", "run", "mark"}, values...)...)
		return strings.Contains(output, "In a rehearsal")
	}
	if !asks() {
		t.Fatal("the first run must be rehearsed and shown")
	}
	d.Run("", "chore", "run", "mark", "--yes")
	if asks() || !asks("word=other") || d.marks() != "plain plain" {
		t.Fatalf("only the saved values run unasked: %q", d.marks())
	}
	// Its next time is New Year, so the Worker can have no run before that.
	if d.ask(d.as(worker), "", "chore.propose", wire.ChoreRun{Name: "mark"}); d.marks() != "plain plain" {
		t.Error("the Worker ran it ahead of its schedule")
	}
	if d.Run("", "chore", "off", "mark"); !asks() {
		t.Error("it ran unasked while off")
	}
	testbed.Has(t, d.Run("", "chore", "on", "mark"), "(yellow, on)")
	testbed.Has(t, d.Run("", "chore", "on", "mark", "word=other"), "(red, on)")
	d.Run("1234\n", lower...)
	d.add("mark", "# param: word text plain\n# schedule: * * * * *", "true")
	testbed.Has(t, d.Run("", "chore", "list"), "mark word=plain (red, off)")
}

func TestWhatNeedsThePIN(t *testing.T) {
	d := newDesk(t)
	d.Run("1234\n", "pin")
	needsPIN := func(card wire.Card) bool { return card.Choices[card.Yes()].NeedsPIN }
	if d.Run("", "fence", d.data+"-sibling"); needsPIN(d.propose("mark")) {
		t.Error("a fence beside its touches needs no PIN")
	}
	d.Run("", "fence", d.data+"/deep/inside")
	card := d.propose("mark")
	if testbed.Has(t, d.yes(card), "needs the PIN"); !needsPIN(card) || d.marks() != "" {
		t.Error("a run over a fence's parent needs the PIN")
	}
	d.Run("1234\n", "chore", "run", "mark", "--yes")

	// Only proposed: nothing here is run.
	card, err := last(d, wire.ProposeCommand, wire.OneOff{Command: "true", Touches: []string{"/etc/cron.d"}})
	if testbed.Must(t, err); !needsPIN(card) {
		t.Errorf("root runs what is there:\n%s", card.Text)
	}
	testbed.Has(t, card.Text, "Undo cannot take all of it back")
}

func TestLockoutSurvivesARestart(t *testing.T) {
	d := newDesk(t)
	d.Run("864213\n", "pin")
	try := func(digits string) string {
		output, _ := d.Try(digits+"\n", "chore", "on", "mark", "--colour", "green", "--yes")
		return output
	}
	testbed.Has(t, try("12"), "4 to 6 digits")
	for range 3 {
		testbed.Has(t, try("975319"), "not the PIN; try again")
	}
	testbed.Has(t, try("975319"), "must wait 30s")
	d.Stop(syscall.SIGKILL)
	d.Start()
	testbed.Has(t, try("864213")+d.Run("", "chore", "list"), "too many wrong tries", "(red, off)")
	testbed.Has(t, d.Run("", "log"), "pin.try", "not the PIN")

	// A hash could hold the same digits by chance, but not as a word.
	if holders, _ := exec.Command("grep", "-rlwE", "--exclude-dir=modules", "864213|975319", string(d.Home)).Output(); len(holders) > 0 {
		t.Errorf("the digits are in %s", holders)
	}
}

func TestRunsOnTheSamePathNeverOverlap(t *testing.T) {
	d := newDesk(t)
	inner := filepath.Dir(testbed.Write(t, d.data, "inner/turns", ""))
	body := fmt.Sprintf("echo in >> %s/turns; sleep 0.2; echo out >> %[1]s/turns", inner)
	d.add("outer", "", body)
	d.Run("", "chore", "add", testbed.Write(t, d.Folder, "inner.sh", strings.Replace(d.script("inner", "", body), d.data+"\n", inner+"\n", 1)))
	var running sync.WaitGroup
	for _, card := range []wire.Card{d.propose("outer"), d.propose("inner")} {
		running.Go(func() { testbed.Has(t, d.yes(card), "is done") })
	}
	running.Wait()
	if turns, _ := os.ReadFile(inner + "/turns"); string(turns) != "in\nout\nin\nout\n" {
		t.Errorf("the turns were %q", turns)
	}
}

func TestARunOverItsCapGetsNoCard(t *testing.T) {
	d := newDesk(t)
	body := "cd " + d.data + " && seq 1200 | xargs touch"
	d.add("many", "", body)
	card := d.propose("many")
	if testbed.Has(t, card.Text, "Refused", "# max_changes: 1200"); len(card.Choices) > 0 {
		t.Error("it can be agreed to")
	}
	d.add("many", "# max_changes: 1200", body)
	card = d.propose("many")
	testbed.Has(t, card.Text+d.yes(card), "more than the usual cap", "It created 1,200 files")
	lines := d.Journal()
	if line := lines[len(lines)-1]; line.Action != "chore.run" || line.Changes != 1200 {
		t.Errorf("the journal ends with %+v", line)
	}
}

func TestResultsButtonsOutlastARestart(t *testing.T) {
	d := newDesk(t)
	testbed.Write(t, d.data, "marks", "before")
	card := d.propose("mark")
	result, err := last(d, wire.AnswerCard, wire.Answer{Pick: wire.Pick{Card: card.ID}})
	testbed.Must(t, err, d.Stop(syscall.SIGTERM))
	d.Start()
	tap := func(choice int) error {
		_, err := last(d, wire.AnswerCard, wire.Answer{Pick: wire.Pick{Card: result.ID, Choice: choice}})
		return err
	}
	if free, undo, again := tap(1), tap(0), tap(0); !errors.Is(free, wire.Refused) || undo != nil || again == nil || d.marks() != "before" {
		t.Errorf("freeing with no PIN gave %v, undoing %v, and again %v; the marks are %q", free, undo, again, d.marks())
	}
}
