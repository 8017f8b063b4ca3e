//go:build system

package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/internal/relay/telegram"
	"aromba/internal/testbed"
	"aromba/internal/testbed/faketelegram"
)

// A ledger is what the owner has asked for, and what the chat has said of it.
type ledger struct {
	all  []*errand
	open []*errand
	// bySent has each errand under its message's id, and under those of its cards.
	bySent map[int]*errand
	// read is the id of the last message that was read, and waiting has those whose buttons are to be tapped.
	read    int
	waiting map[int]string
	// said counts what may be said only once.
	said map[string]int

	undoable     []*errand
	fences, rung []string
	mayBeUnsaved bool
}

func newLedger() ledger {
	return ledger{bySent: map[int]*errand{}, waiting: map[int]string{}, said: map[string]int{}}
}

// An errand is one wish of the owner's. All but the plainest carry their number, as in "n17".
type errand struct {
	kind, name string
	// answer is in the Worker's reply, unless a card is due.
	answer string
	sent   time.Time
	// The soak's counts when it was sent.
	upsets, wardenStarts, relayKills int

	cards          int
	approved, done bool
	// result has a run's Undo button.
	result faketelegram.Message
	// A reminder is unsaved if its answer said so. It may ring twice if a Worker died that could not note the first time.
	unsaved, mayRingTwice bool
}

var errands = []act{
	{"questions", func(s *soak) { s.ask("question", "@aromba_test_bot NAME", "Heard NAME") }},
	{"questions that take a tool", func(s *soak) { s.ask("question", "@aromba_test_bot NAME disk", "Looked for NAME") }},
	{"bursts of five messages", func(s *soak) {
		for range 5 {
			s.ask("slip", "/NAME", "no command /NAME")
		}
	}},
	{"skills' commands", func(s *soak) { s.ask("command", "/disk", "%") }},
	{"watchers asked for", func(s *soak) { s.ask("command", "/check", "Ran 3 watchers") }},
	{"counting runs", func(s *soak) { s.ask("count", "/run count n=NUMBER", "") }},
	{"counting runs", func(s *soak) { s.ask("count", "/run count n=NUMBER", "") }},
	{"deleting runs", func(s *soak) {
		number := strconv.Itoa(len(s.all))
		testbed.Write(s.t, s.tree, "file"+number, number)
		s.ask("bin", "/run bin n=NUMBER", "")
	}},
	{"undos", (*soak).tapUndo},
	{"fences", func(s *soak) { s.ask("fence", "/fence "+s.Folder+"/fenced/NAME", "") }},
	{"reminders", func(s *soak) {
		for _, number := range s.rung {
			s.ask("command", "/reminders delete "+number, "reminder "+number)
		}
		s.rung = nil
		s.ask("reminder", "/remind in 1 minute to NAME", "added reminder")
	}},
	{"terminal commands", (*soak).useTerminal},
}

func soakModel(request testbed.ModelRequest) map[string]any {
	role, content := request.Last()
	if role == "tool" {
		names := errandName.FindAllString(request.Messages[len(request.Messages)-3].Content, 1)
		return testbed.Says("Looked for " + strings.Join(names, ""))
	} else if strings.HasSuffix(content, " disk") {
		return testbed.Calls("system_disk", "")
	}
	return testbed.Says("Heard " + content)
}

func (s *soak) begin(kind string) *errand {
	e := &errand{kind: kind, name: fmt.Sprint("n", len(s.all)), sent: time.Now(), upsets: s.upsets, wardenStarts: s.wardenStarts, relayKills: s.relayKills}
	s.all, s.open = append(s.all, e), append(s.open, e)
	return e
}

func (s *soak) ask(kind, text, answer string) {
	e := s.begin(kind)
	named := strings.NewReplacer("NAME", e.name, "NUMBER", e.name[1:])
	message := s.phone.Say(s.phone.User, named.Replace(text), faketelegram.At(time.Now()))
	e.answer, s.bySent[message.ID] = named.Replace(answer), e
	s.counts["messages sent"]++
	s.note("> %d (%s) %s", message.ID, e.name, message.Text)
}

// tapUndo leaves the newest few, so that a run waits through some faults.
func (s *soak) tapUndo() {
	if len(s.undoable) > 2 {
		run := s.undoable[0]
		card, _ := s.phone.Message(run.result.ID)
		if s.undoable = s.undoable[1:]; len(card.Buttons) > 0 {
			e := s.begin("undo")
			e.upsets = run.upsets // word that a date has ended its buttons may be on its way
			e.answer, s.bySent[card.ID], s.waiting[card.ID] = runNumber.FindString(card.Text)+" is undone", e, "Undo"
			s.note("(%s) awaits %q", e.name, e.answer)
		}
	}
}

// useTerminal lifts the fences that the chat has confirmed, which fails if one is lost.
func (s *soak) useTerminal() {
	s.Run("", [][]string{{"status"}, {"log", "verify"}, {"undo", "--list"}, {"chore", "list"}, {"log", "-n", "50"}}[s.random.IntN(5)]...)
	for ; len(s.fences) > 0 && s.fullFor == 0; s.fences = s.fences[1:] {
		if said, status := s.Try("", "fence", "remove", s.Folder+"/fenced/"+s.fences[0]); status != 0 {
			s.fail(s.fences[0], "a fence is lost: %s", said)
		}
	}
}

// forgetUnsaved is for a Worker about to die. On a full disk it goes on in memory.
func (s *soak) forgetUnsaved() {
	for _, e := range s.all {
		e.mayRingTwice = e.mayRingTwice || s.mayBeUnsaved
	}
	s.mayBeUnsaved = s.fullFor > 0
}

// await reads the chat and taps, until something holds. It ends the soak at an errand that nothing is said of.
func (s *soak) await(what string, holds func() bool) {
	s.t.Helper()
	const patience = 4 * time.Minute
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		for _, message := range s.phone.FromBotAfter(s.read) {
			s.read = message.ID
			s.hear(message)
		}
		if s.tapWaiting(); len(s.open) > 0 && time.Since(s.open[0].sent) > patience {
			s.fail(s.open[0].name, "%s (%s) is lost", s.open[0].name, s.open[0].kind)
			s.t.FailNow()
		} else if holds() {
			return
		} else if time.Since(began) > patience {
			s.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// tapWaiting taps twice on every third card.
func (s *soak) tapWaiting() {
	for id, label := range s.waiting {
		card, _ := s.phone.Message(id)
		e := s.bySent[id]
		if s.tap(card, label) {
			s.note("tap on %d: %s", id, label)
			if s.counts["taps"]++; id%3 == 0 {
				s.counts["taps made twice"]++
				s.taps[id].Replay()
			}
			if e != nil {
				e.approved = true
			}
		} else if last, tapped := s.taps[id]; !tapped {
			delete(s.waiting, id)
		} else if toast, answered := last.Answer(); answered && !strings.Contains(toast.Text, "tap again") || len(card.Buttons) == 0 {
			s.note("toast on %d: %s", id, toast.Text)
			if delete(s.waiting, id); e != nil && mishap.MatchString(toast.Text) {
				s.excuse(e, toast.Text)
			}
		}
	}
}

var (
	errandName = regexp.MustCompile(`\bn ?=? ?\d+\b`)
	runNumber  = regexp.MustCompile(`Run \d+`)
	reminded   = regexp.MustCompile(`^Reminder (\d+), for`)
	// mishap finds the words for a card or a request that a fault has ended.
	mishap = regexp.MustCompile(`(?i)restarted since|has expired|24 hours old|stopped before it could|cut short|interrupted|stopping|no space|no room|disk is full`)
)

func (s *soak) named(text string) *errand {
	number, err := strconv.Atoi(strings.TrimLeft(errandName.FindString(text), "n= "))
	if err != nil || number >= len(s.all) {
		return nil
	}
	return s.all[number]
}

func (s *soak) hear(message faketelegram.Message) {
	text, e, repliedTo := message.Text, s.named(message.Text), s.bySent[message.ReplyTo]
	s.note("< %d (to %d) %.300q %v", message.ID, message.ReplyTo, text, message.Buttons)
	_, stillStands := message.Button("Send it")
	switch wardens := strings.HasPrefix(text, telegram.Mark); {
	case stillStands:
		s.waiting[message.ID] = "Send it"
	case !wardens && reminded.MatchString(text):
		s.said["rang "+e.name]++
		s.rung = append(s.rung, reminded.FindStringSubmatch(text)[1])
	case !wardens && repliedTo != nil && !message.Silent:
		s.said["answer to "+repliedTo.name]++
		repliedTo.unsaved = strings.Contains(text, "cannot be saved")
		if repliedTo.answer != "" && strings.Contains(text, repliedTo.answer) {
			s.finish(repliedTo)
		} else {
			s.excuse(repliedTo, text)
		}
	case wardens && strings.Contains(text, " is undone"):
		s.said[text]++
		for _, undo := range slices.Clone(s.open) {
			if undo.kind == "undo" && strings.Contains(text, undo.answer) {
				s.finish(undo)
			}
		}
	case wardens && strings.Contains(text, "Receipt"):
	case wardens && e != nil && (strings.Contains(text, ", is done") || strings.Contains(text, "Fenced ")):
		if s.said["result of "+e.name]++; e.done {
			break
		} else if s.finish(e); e.kind == "bin" {
			e.result, s.undoable = message, append(s.undoable, e)
		} else if e.kind == "fence" {
			s.fences = append(s.fences, e.name)
		}
	case wardens && e != nil && strings.Contains(text, "?") && !runNumber.MatchString(text):
		s.answerCard(e, message)
	case mishap.MatchString(text) && repliedTo != nil:
		s.excuse(repliedTo, text)
	case mishap.MatchString(text) && wardens:
		// It does not say which one it is about.
		for _, e := range slices.Clone(s.open) {
			if (e.answer == "" || e.kind == "undo") && s.wasUpset(e) {
				s.excuse(e, text)
			}
		}
	}
}

// answerCard says yes, but not to a second card for what is done, as a restart of the Warden can bring.
func (s *soak) answerCard(e *errand, card faketelegram.Message) {
	s.bySent[card.ID] = e
	if e.cards++; e.cards > 1+s.wardenStarts-e.wardenStarts+s.relayKills-e.relayKills {
		s.fail(e.name, "%s has had %d cards", e.name, e.cards)
	}
	label := map[bool]string{true: "Fence", false: "Run"}[e.kind == "fence"]
	if _, offered := card.Button(label); !offered && mishap.MatchString(card.Text) {
		s.excuse(e, card.Text)
	} else if e.cards == 1 || !e.done && !slices.Contains(s.runs(), e.name[1:]) {
		s.waiting[card.ID] = label
	}
}

func (s *soak) finish(e *errand) {
	e.done, s.open = true, slices.DeleteFunc(s.open, func(open *errand) bool { return open == e })
}

func (s *soak) wasUpset(e *errand) bool { return s.upsets > e.upsets || s.fullFor > 0 }

// excuse takes the word that an errand has failed, if a fault can have caused that.
func (s *soak) excuse(e *errand, words string) {
	if at := slices.Index(s.open, e); at >= 0 {
		if !s.wasUpset(e) {
			s.fail(e.name, "%s (%s) failed for no reason: %s", e.name, e.kind, words)
		}
		s.open = slices.Delete(s.open, at, at+1)
		s.counts[fmt.Sprintf("told that it failed (%s)", strings.ToLower(mishap.FindString(words)))]++
		s.note("%s has failed", e.name)
	}
}
