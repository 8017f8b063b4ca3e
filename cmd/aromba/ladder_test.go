package main

import (
	"strings"
	"sync"
	"syscall"
	"testing"

	"aromba/internal/testbed"
)

// plainKey has no shape that redaction knows.
const plainKey = "mq7Lw2vXr9TzK4hB8dNcY3"

func TestPanicCutsAndOnlyTheTerminalResumes(t *testing.T) {
	p := newPaired(t, "")
	phone, asked, over := p.phone, make(chan struct{}, 1), make(chan struct{})
	model := testbed.NewModel(func(testbed.ModelRequest) map[string]any {
		asked <- struct{}{}
		<-over
		return testbed.Says("Back again")
	})
	defer model.Close()
	answer := sync.OnceFunc(func() { close(over) })
	defer answer()
	p.Run(plainKey+"\n", "key", "--url", model.URL)
	p.shell("echo a > a")
	before := p.sum()
	p.add("rm a; mkdir waiting; if " + p.realRun() + "; then sleep 100; fi")
	open := phone.Ask("/fence /srv/x", "Fence /srv/x?")
	phone.Press(phone.Ask("/run work", "Run work?"), "Run")
	testbed.Await(t, "the run is halfway", func() bool { return p.has("waiting") })
	question := phone.Say(phone.User, "how is it?")
	<-asked
	if holders(p.Bed, plainKey) == "" || memoryHolds(t, p.Worker(), plainKey) == nil {
		t.Fatal("the key cannot be found even before the Cut")
	}

	testbed.Has(t, phone.Ask("/panic", "3 of 4: Cut.").Text, "Nothing is being watched", "aromba resume")
	phone.After(question, "is cut off")
	phone.Closed(open, "Withdrawn")
	result := phone.After(question, "did not finish")
	phone.Ask("/disk", "%")
	if files := holders(p.Bed, plainKey); files != "" {
		t.Errorf("the key is still in %s", files)
	}
	for _, process := range append(testbed.Children(p.Warden()), p.Warden()) {
		if memoryHolds(t, process, plainKey) != nil {
			t.Errorf("%s still has the key in memory", testbed.ProcessField(process, "status", "Name"))
		}
	}

	testbed.Must(t, p.Stop(syscall.SIGTERM), p.Up())
	testbed.Has(t, p.Run("", "status"), "3 of 4, Cut. /panic was sent")
	testbed.Has(t, phone.Press(result, "Undo"), "is cut off")
	for _, message := range []string{"and now?", "/run work", "/resume", "/check"} {
		phone.Ask(message, "is cut off")
	}
	testbed.Has(t, phone.Ask("/status", "is cut off").Text, "Memory")
	if len(model.Requests()) != 1 || p.has("a") {
		t.Error("the model was reached, or a tap was obeyed")
	}
	if p.Run("", "undo"); p.sum() != before {
		t.Error("the terminal could not undo the run that was stopped")
	}
	phone.Closed(result, "did not finish")

	answer()
	p.Run(plainKey+"\n", "resume")
	phone.Ask("and now?", "Back again")
	testbed.Has(t, model.Requests()[1].Authorization, plainKey)
	testbed.Has(t, p.Chat("/PANIC now", "/run work"), "┃ Safety step 3", "is cut off")
	phone.After(result, "/panic was sent at the terminal.")
}

func TestFreezeFromThePhoneStopsARunAndLeavesItsUndo(t *testing.T) {
	p := newPaired(t, "")
	phone := p.phone
	p.shell("echo a > a")
	before := p.sum()
	p.add("rm a; mkdir waiting; if " + p.realRun() + "; then sleep 100; fi")
	phone.Press(phone.Ask("/run work", "Run work?"), "Run")
	testbed.Await(t, "the run is halfway", func() bool { return p.has("waiting") })
	phone.Ask("/run mkfs /dev/null", "Denied")
	phone.Ask("/run mkfs /dev/null", "Denied")
	slow := phone.Ask("/run mkfs /dev/null", "1 of 4: Slow.")
	phone.Press(slow, "Freeze")
	testbed.Has(t, phone.After(slow, "2 of 4: Freeze.").Text, "Nothing is being watched")
	phone.Press(phone.After(slow, "did not finish"), "Undo")
	testbed.Await(t, "the run is undone", func() bool { return !p.has("waiting") && p.sum() == before })

	last := phone.Ask("/run work", "is frozen")
	testbed.Await(t, "the Warden knows that the chat was told", func() bool {
		return strings.Contains(p.Run("", "status", "--json"), `"told": 2`)
	})
	p.Stop(syscall.SIGKILL)
	p.Start()
	// The Warden's messages keep their order, so a repeat would come before this.
	marker := phone.Ask("/approvers", "is frozen")
	again := phone.Ask("/resume", "2 of 4: Freeze.")
	if first := phone.After(last, "2 of 4: Freeze."); first.ID < marker.ID {
		t.Errorf("the restart repeated %v", first)
	}
	phone.Press(again, "Resume")
	phone.After(last, "Resumed.")
	phone.Ask("/run work", "Run work?")
}

func TestDisarmLastsUntilTheTerminalSaysOtherwise(t *testing.T) {
	p := newPaired(t, "")
	model := testbed.NewModel(func(testbed.ModelRequest) map[string]any { return testbed.Says("Hello") })
	defer model.Close()
	p.Run(plainKey+"\n", "key", "--url", model.URL)
	p.Run("", "fence", p.tree)
	last := p.phone.Ask("/fence", p.tree)

	testbed.Has(t, p.Run("", "panic"), "4 of 4: Disarm", "aromba resume")
	testbed.Must(t, p.Stop(0))
	if p.phone.After(last, "4 of 4: Disarm"); holders(p.Bed, plainKey) != "" {
		t.Error("the key is still in a file")
	}
	for _, start := range []string{"try", "up"} { // "up" would not end if it could start
		if said, status := p.Try("", start); status == 0 || !strings.Contains(said, "it was disarmed") {
			t.Fatalf("aromba %s ended with %d: %s", start, status, said)
		}
	}
	p.Run(plainKey+"\n", "resume")
	testbed.Has(t, p.Start().Chat("/fence", "hello?"), p.tree, "Hello")
	testbed.HasNot(t, p.phone.After(last, "Resumed at the terminal.").Text, "is watched")
	testbed.Has(t, p.Run("", "log"), "Disarm: disarm", "rearm")
}
