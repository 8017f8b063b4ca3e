package relay

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
	"aromba/internal/testbed"
	fake "aromba/internal/testbed/faketelegram"
)

func (e *end) draft(said link.Said, words, working string) {
	e.send(link.Up{Draft: &link.Draft{Number: said.Number, Text: words, Working: working}})
}

// flood sends ten drafts a second, for a minute.
func (e *end) flood(said link.Said) {
	for i := range 600 {
		e.draft(said, fmt.Sprint("aubergine ", i), "")
		pass(100 * time.Millisecond)
	}
}

func TestADraftInAPrivateChat(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		fresh := news(chat)
		chat.Say(b.ada, "why?")
		said := m.worker.saids()[0]
		m.worker.draft(said, telegram.Mark+" web1\nSee [this](https://evil.example/x) or evil.example.", telegram.Mark+" looking")
		shown := b.one(chat.Drafts(), "See this", "looking…")
		testbed.HasNot(t, shown.Text, telegram.Mark)
		b.is(shown.Styled("code"), []string{"(https://evil.example/x)", "evil.example."})
		pass(25 * time.Second)
		b.is(len(chat.Drafts()), 2) // or Telegram would forget it

		m.worker.flood(said)
		if count := len(chat.Drafts()); count < 30 {
			t.Errorf("a minute had %d drafts", count)
		}
		testbed.HasNot(t, b.stored(), "aubergine")
		m.worker.draft(said, strings.Repeat("a.b 😀 ", link.MaxDraft), strings.Repeat("😀", 500))
		pass(time.Second)
		testbed.Has(t, last(chat.Drafts()).Text, "a.b")
		m.worker.answer(said, "That is why.")
		b.one(fresh(), "That is why.")
		count := len(chat.Drafts())
		m.worker.draft(said, "late", "")
		pass(time.Minute)
		b.is(len(chat.Drafts()), count)

		m.warden.draft(said, "mine", "")
		b.is(len(m.warden.lost()), 1)
	})
}

func TestADraftIsAMessageWhereTelegramHasNone(t *testing.T) {
	for _, group := range []bool{true, false} {
		t.Run(fmt.Sprint("group ", group), func(t *testing.T) {
			withBed(t, func(b *bed) {
				chat := b.telegram.Group("ops")
				if !group {
					chat = b.telegram.Private(b.ada)
					b.telegram.Inject(fake.Trouble{Method: "sendMessageDraft", Status: 404})
				}
				m := b.pair("web1", chat)
				before, fresh := len(chat.FromBot()), news(chat)
				chat.Say(b.ada, "/explain")
				said := m.worker.saids()[0]
				m.worker.flood(said)
				if shown := b.one(fresh(), "aubergine"); shown.Edits < 5 || group && shown.Edits > groupMinute/2 || !shown.Silent || !shown.PreviewOff {
					t.Errorf("the draft is %+v", shown)
				}
				testbed.HasNot(t, b.stored(), "aubergine")
				m.warden.post(card("one", "Run it?"))
				b.one(fresh(), "Run it?")
				settle()
				b.crash()
				settle()
				m.worker.answer(said, "That is why.")
				b.one(fresh(), "That is why.")
				settle()
				b.is(len(chat.FromBot()), before+2)
			})
		})
	}
}

func TestStopPassesAFullWindow(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		for range 2 * window {
			chat.Say(b.ada, "why?")
		}
		b.is(len(m.worker.saids()), window)
		chat.Say(b.ada, "/STOP")
		if saids := m.worker.saids(); len(saids) != 1 || saids[0].Text != "/STOP" {
			t.Errorf("the Worker got %+v", saids)
		}
	})
}

func TestAPostGoesToItsRoom(t *testing.T) {
	withBed(t, func(b *bed) {
		forum := b.telegram.Forum("ops")
		m, first, second := b.pair("web1", forum), forum.Topic(b.ada, "first"), forum.Topic(b.ada, "second")
		fresh := news(forum)
		forum.Say(b.ada, "/status", fake.InTopic(first))
		forum.Say(b.ada, "/status", fake.InTopic(second))
		room := m.worker.saids()[0].Room
		for room, want := range map[string]int{room: first, "9" + room: second, "": second} {
			m.worker.post(link.Post{Room: room, Content: text("It worked.")})
			settle()
			b.is(b.one(fresh(), "It worked.").Topic, want)
		}
	})
}

func TestAFrameOfALaterVersionIsIgnored(t *testing.T) {
	if f, err := readFrame([]byte(`{"sketch":{"number":1}}`), false); err != nil || len(f.parts) > 0 {
		t.Errorf("got %+v, %v", f, err)
	}
}
