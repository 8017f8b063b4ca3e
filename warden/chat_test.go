package warden

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"aromba/internal/link"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/state"
)

var ada, mal = link.Person{ID: 11, Name: "Ada"}, link.Person{ID: 66, Name: "Mal"}

// A switchboard is a relay that passes on whatever it likes.
type switchboard struct {
	testbed.ScriptedLink
	t     *testing.T
	taps  int
	posts []link.Post
}

// until acknowledges and keeps the posts that come, up to a frame that is wanted.
func (s *switchboard) until(wanted func(link.Up) bool) link.Up {
	s.t.Helper()
	for {
		frame := s.Next()
		if frame.Post != nil {
			s.posts = append(s.posts, *frame.Post)
			s.Send(link.Down{Posted: frame.Post.ID})
		}
		if wanted(frame) {
			return frame
		}
	}
}

func (s *switchboard) post(words string) link.Post {
	s.t.Helper()
	return *s.until(func(frame link.Up) bool { return frame.Post != nil && strings.Contains(frame.Post.Text, words) }).Post
}

func (s *switchboard) tap(tap link.Tap) (toast string) {
	s.t.Helper()
	s.taps++
	tap.ID = fmt.Sprint(s.taps)
	s.Send(link.Down{Tap: &tap})
	return s.until(func(frame link.Up) bool { return frame.Toast != nil && frame.Toast.Tap == tap.ID }).Toast.Text
}

func TestTheWardenDoesNotTakeTheRelaysWord(t *testing.T) {
	t.Parallel()
	d, relay := newDesk(t), testbed.NewScriptedRelay(t)
	d.Run("1234\n", "pin")
	d.Run("\n", "pair", "--relay", relay.URL)
	s := &switchboard{ScriptedLink: relay.Accept(testbed.WardenToken), t: t}
	if s.Next().Standing == nil {
		t.Fatal("the first frame is no standing")
	}
	chat := func(owner link.Person) link.Down { return link.Down{Chat: &link.Chat{Owner: owner, Group: "Ops"}} }

	// A post waits for an owner, and is repeated on a new link until it is acknowledged.
	d.Chat("/run mark")
	s.Send(chat(link.Person{}))
	if testbed.Has(t, s.tap(link.Tap{Key: "x", Data: "choose 0"}), "approvers"); len(s.posts) > 0 {
		t.Errorf("a chat with no owner got %v", s.posts)
	}
	s.Send(chat(ada))
	card := *s.Next().Post
	s.CloseNow()
	s.ScriptedLink = relay.Accept(testbed.WardenToken)
	if s.Send(chat(ada)); s.post("").ID != card.ID {
		t.Error("the post was not repeated")
	}

	// The owner is named once.
	run := link.Tap{ID: "run", Key: card.Key, Data: card.Buttons[0][0].Data, By: mal}
	s.Send(chat(mal), link.Down{Order: &link.Order{Number: 1, Name: "panic", By: mal}})
	testbed.Has(t, s.tap(run), "Only this server's approvers")
	status := d.Run("", "status")
	testbed.Has(t, status, `Paired with "Ada"`, `names "Mal" (id 66) as the owner`)
	// That was the third denial, and a stranger's /panic is no Cut.
	testbed.Has(t, status, "1 of 4, Slow")
	d.Run("", "resume")
	s.Send(chat(ada))
	run.By = ada
	for _, data := range []string{"", "choose -1", "choose 9", "choose 0 ", "OK"} {
		s.tap(link.Tap{Key: card.Key, Data: data, By: ada})
	}
	if d.marks() != "" {
		t.Fatal("the chore ran")
	}
	s.Send(link.Down{Tap: &run}, link.Down{Tap: &run})
	s.post("is done")
	if testbed.Has(t, s.tap(run), "has been answered"); d.marks() != "plain" {
		t.Errorf("the chore left %q", d.marks())
	}

	// A card of the terminal's is not shown, and its id would not help.
	asked, err := last(d, wire.Security, wire.None{})
	testbed.Must(t, err)
	pick := wire.Pick{Card: asked.ID}
	ticket, err := wire.TryPIN.Send(t.Context(), d.client, wire.Digits{Pick: pick, Digits: "1234"})
	testbed.Must(t, err)
	terminals, err := last(d, wire.AnswerCard, wire.Answer{Pick: pick, Ticket: ticket})
	testbed.Must(t, err)
	testbed.Has(t, s.tap(link.Tap{Key: terminals.ID, Data: "choose 0", By: ada}), "only at the terminal")
	s.Send(link.Down{Order: &link.Order{Number: 2, Name: "cards", By: ada}})
	s.post("No card is waiting")

	// A digit counts once, however often the relay repeats its tap.
	d.Chat("/chores on mark green")
	card = s.post("Make mark green")
	s.Send(link.Down{Tap: &link.Tap{ID: "yes", Key: card.Key, Data: card.Buttons[0][0].Data, By: ada}})
	keypad := s.post("Tap it in")
	one := link.Tap{ID: "digit", Key: card.Key, Data: keypad.Buttons[0][0].Data, By: ada}
	s.Send(link.Down{Tap: &one}, link.Down{Tap: &one})
	if dots := s.tap(one); dots != "●●" {
		t.Errorf("two digits gave %q", dots)
	}

	d.Chat("/fence /srv/" + testbed.WardenToken + "/" + testbed.WorkerToken)
	s.post("Fence /srv/[redacted]/[redacted]?")
	testbed.HasNot(t, fmt.Sprint(s.posts), "Scan this")
}

func TestAnOwnerWhoComesTooLateIsRefused(t *testing.T) {
	t.Parallel()
	bed, relay := testbed.New(t).Start(), testbed.NewScriptedRelay(t)
	bed.Run("\n", "pair", "--relay", relay.URL)
	relay.Accept(testbed.WardenToken).Next()
	testbed.Must(t, bed.Stop(syscall.SIGTERM))
	saved, err := state.Load(bed.Home.WardenState())
	testbed.Must(t, err)
	_, err = saved.Edit(bed.Home.WardenState(), func(s *state.State) { s.Pairing.Until = s.Pairing.Until.AddDate(-1, 0, 0) })
	testbed.Must(t, err, bed.Up())
	s := &switchboard{ScriptedLink: relay.Accept(testbed.WardenToken), t: t}
	s.Send(link.Down{Chat: &link.Chat{Owner: mal}})
	testbed.Has(t, s.tap(link.Tap{Data: "choose 0", By: mal})+bed.Run("", "pair"), "Only this server's approvers", "the code expired")
}
