package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
)

// A storm is a conversation during which things break.
//
// A Worker that is killed twice inside a skill has that skill turned off, and cannot know that the
// skill was innocent. So nothing that is asked here needs one.
type storm struct {
	paired
	relay      testbed.Relay
	cable      *testbed.Cable
	relayKills int
	// taps has the latest on each card.
	taps map[int]tapped
}

type tapped struct {
	*faketelegram.Tap
	relayKills int
}

func newStorm(t *testing.T, group string) *storm {
	return stormOver(newWorkshop(t), group)
}

func stormOver(w workshop, group string) *storm {
	t := w.t
	s := &storm{paired: paired{w, testbed.NewPhone(t, group)}, cable: testbed.NewCable(t), taps: map[int]tapped{}}
	s.Start()
	s.startRelay()
	t.Cleanup(func() { s.relay.Kill() })
	s.phone.PairWith(s.Bed, s.relay.JoinKey, "--relay", s.cable.URL, "--name", "shop")
	s.addChore("count", "# safety: red\n# param: n int 0", "echo $AROMBA_N >> runs; echo did n$AROMBA_N")
	return s
}

func (s *storm) addChore(name, header, script string) {
	s.Run("", "chore", "add", testbed.Write(s.t, s.Folder, name+".sh", fmt.Sprintf(
		"#!/bin/sh\n# name: %s\n# summary: For tests\n# touches: %s\n%s\ncd %[2]s || exit\n%[4]s\n", name, s.tree, header, script)))
}

func (s *storm) startRelay() {
	var err error
	s.relay, err = testbed.StartRelay(s.Release, s.Folder+"/relay", s.phone.Telegram, "127.0.0.1:0")
	testbed.Must(s.t, err)
	s.cable.LeadTo(strings.TrimPrefix(s.relay.URL, "http://"))
}

func (s *storm) killRelay() {
	s.relay.Kill()
	s.relayKills++
	s.startRelay()
}

func (s *storm) killWorker() {
	testbed.Await(s.t, "a Worker is killed", func() bool {
		worker := s.Worker()
		return worker != 0 && syscall.Kill(worker, syscall.SIGKILL) == nil
	})
}

// breakLinks waits for links to break, and lets no other fault mend them.
func breakLinks(how func(*testbed.Cable)) func(*storm) {
	return func(s *storm) {
		areSound := func() bool { return s.cable.Sound() >= 2 }
		testbed.Await(s.t, "there are two links", areSound)
		how(s.cable)
		testbed.Await(s.t, "both links are back", areSound)
	}
}

var cut, cutNearEnd = breakLinks((*testbed.Cable).Cut), breakLinks((*testbed.Cable).CutNearEnd)

// runs returns what the chore has really written.
func (s *storm) runs() []string {
	written, _ := os.ReadFile(s.tree + "/runs")
	return strings.Fields(string(written))
}

// tap presses a button once, if it is there. A tap is never stored, so one that dies with the relay,
// or is told that nobody answered, is made again.
func (s *storm) tap(card faketelegram.Message, label string) (made bool) {
	button, made := card.Button(label)
	if last, again := s.taps[card.ID]; made && again {
		toast, answered := last.Answer()
		made = strings.Contains(toast.Text, "tap again") || !answered && last.relayKills < s.relayKills
	}
	if made {
		s.taps[card.ID] = tapped{s.phone.TapData(s.phone.User, card, button.Data), s.relayKills}
	}
	return made
}

// step finds what marks an answer, a part of one, a card and a result.
var step = regexp.MustCompile(`(?:Heard|Rest of|no command) /?q\d+|Run count\?|Run \d+, count`)

// steps returns those of the Worker's messages, or of the Warden's.
func steps(messages []faketelegram.Message, wardens bool) (found []string) {
	for _, message := range messages {
		if name := step.FindString(message.Text); name != "" && strings.HasPrefix(message.Text, telegram.Mark) == wardens {
			found = append(found, name+choreValue.FindString(message.Text))
		}
	}
	return found
}

var choreValue = regexp.MustCompile(`\bn ?= ?\d+`)

// weather sends so many messages, and brings each fault about at a random moment among them.
//
// Nothing may be lost, out of order, or done twice. One thing may be shown twice: Telegram cannot be
// asked whether a message arrived, so a relay that is killed during that call sends the one part again.
func weather(t *testing.T, seed uint64, messages int, faults ...func(*storm)) {
	const ahead, runEvery = 12, 20
	s, random := newStorm(t, ""), rand.New(rand.NewPCG(seed, 0))
	model := testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		_, question := request.Last()
		if name, long := strings.CutSuffix(question, " at length"); long {
			return testbed.Says(fmt.Sprintf("Heard %s %s\n\nRest of %[1]s %s", name, strings.Repeat("and on ", 450)))
		}
		return testbed.Says("Heard " + question)
	})
	defer model.Close()
	s.Run("\n", "key", "--url", model.URL)

	due := map[int]func(*storm){}
	for i, at := range random.Perm(messages - ahead)[:len(faults)] {
		due[at+ahead] = faults[i]
	}
	var answers, runs []string
	var shown []faketelegram.Message
	await := func(what string, holds func() bool) {
		t.Helper()
		testbed.Await(t, what, func() bool {
			shown = s.phone.FromBot()
			for _, card := range shown {
				s.tap(card, "Run") // as an owner would who does not notice a second copy
			}
			return holds()
		})
	}
	answered := func() int { return len(slices.Compact(steps(shown, false))) }
	for i := range messages {
		await(fmt.Sprint("there is room for message ", i), func() bool { return answered()+ahead > len(answers) && len(s.runs())+3 > len(runs) })
		text := fmt.Sprint("q", i)
		switch kind := random.IntN(10); {
		case i%runEvery == runEvery/2:
			text, runs = fmt.Sprint("/run count n=", i), append(runs, strconv.Itoa(i))
		case kind < 3:
			text, answers = "/"+text, append(answers, "no command /"+text)
		case kind < 4:
			text, answers = text+" at length", append(answers, "Heard "+text, "Rest of "+text)
		default:
			answers = append(answers, "Heard "+text)
		}
		s.phone.Say(s.phone.User, text, faketelegram.At(time.Now()))
		if fault := due[i]; fault != nil {
			time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond) // so that it falls anywhere in a message's way
			fault(s)
		}
	}
	await("all is answered", func() bool {
		return answered() >= len(answers) && len(slices.Compact(steps(shown, true))) >= 2*len(runs)
	})
	for _, tap := range s.taps {
		s.phone.Toast(tap.Replay())
	}
	s.phone.Ask("/cards", "No card is waiting", faketelegram.At(time.Now()))

	shown = s.phone.FromBot()
	workers, wardens := slices.Compact(steps(shown, false)), slices.Compact(steps(shown, true))
	if !slices.Equal(workers, answers) {
		t.Errorf("the answers were\n%q, not\n%q", workers, answers)
	}
	var cards []string
	for _, name := range wardens {
		if strings.HasPrefix(name, "Run count?") {
			cards = append(cards, name[strings.LastIndexAny(name, "= ")+1:])
		}
	}
	// Runs are in the order of the taps that got through.
	if ran := s.runs(); !slices.Equal(cards, runs) || len(wardens) != 2*len(runs) || !slices.Equal(slices.Sorted(slices.Values(ran)), slices.Sorted(slices.Values(runs))) {
		t.Errorf("for the runs %q, the chore wrote %q, and the Warden showed %q", runs, ran, wardens)
	}
	repeats := len(steps(shown, false)) + len(steps(shown, true)) - len(workers) - len(wardens)
	if t.Logf("%d parts were repeated in %d kills of the relay", repeats, s.relayKills); repeats > s.relayKills {
		t.Error("that is more than one for each")
	}
}

func TestKillsLoseNothing(t *testing.T) {
	weather(t, 1, 60, slices.Repeat([]func(*storm){(*storm).killRelay, (*storm).killWorker, cut, cutNearEnd}, 2)...)
}

func TestAMessageThatComesAgainAsksForNoSecondCard(t *testing.T) {
	w, relay := newWorkshop(t), testbed.NewScriptedRelay(t)
	w.Start().Run("\n", "pair", "--relay", relay.URL)
	ask := func(worker testbed.ScriptedLink, number int64) {
		worker.Send(link.Down{Said: &link.Said{Number: number, Text: "/fence /srv/x"}})
		for worker.Next().Answer == nil {
		}
	}
	ask(relay.Accept(testbed.WorkerToken), 1)
	testbed.Has(t, w.Chat("/cards", "no"), "Fence /srv/x?")
	syscall.Kill(w.Worker(), syscall.SIGKILL)
	next := relay.Accept(testbed.WorkerToken)
	ask(next, 1)
	testbed.HasNot(t, w.Chat("/cards"), "Fence /srv/x?")
	ask(next, 2)
	testbed.Has(t, w.Chat("/cards"), "Fence /srv/x?")
}

func TestACrashOwnsUpToALostResult(t *testing.T) {
	s := newStorm(t, "")
	s.add("if " + s.realRun() + "; then sleep 100; fi")
	card := s.phone.Ask("/run work", "Run work?")
	s.phone.Press(card, "Run")
	s.phone.Closed(card, "Answered: Run")
	s.Stop(syscall.SIGKILL)
	s.Start()
	s.phone.After(card, "stopped before it could send")
}

func TestAnOldCommandIsConfirmedFirst(t *testing.T) {
	s := newStorm(t, "")
	s.relay.Kill()
	long := faketelegram.At(time.Now().Add(-10 * time.Minute))
	first, second := s.phone.Say(s.phone.User, "/run count n=1", long), s.phone.Say(s.phone.User, "/run count n=2", long)
	s.startRelay()
	drop, send := s.phone.After(first, `"/run count n=1", 10 minutes ago`), s.phone.After(second, `"/run count n=2"`)
	if s.phone.Ask("/fence", "Nothing is fenced"); strings.Contains(s.actions("worker"), "chore") {
		t.Errorf("the Worker has already asked for:\n%s", s.actions("worker"))
	}
	s.phone.Press(drop, "Drop it")
	s.phone.Press(send, "Send it")
	s.phone.Press(s.phone.After(send, "Run count?"), "Run")
	if s.phone.After(send, "is done"); !slices.Equal(s.runs(), []string{"2"}) {
		t.Errorf("the chore wrote %q", s.runs())
	}
}
