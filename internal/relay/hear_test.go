package relay

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"aromba/internal/link"
	"aromba/internal/testbed"
	fake "aromba/internal/testbed/faketelegram"
)

func TestNothingIsHandledTwiceOrLost(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		next := news(chat)
		// The poll that would confirm the update fails, so Telegram still has it at the crash.
		b.telegram.Inject(fake.Trouble{Method: "getUpdates", Drop: true})
		chat.Say(b.ada, "first")
		first := m.worker.saids()
		b.is(b.telegram.Pending(), 1)
		b.crash()
		settle()
		b.is(m.worker.saids(), first)

		b.telegram.Inject(fake.Trouble{Method: "sendMessage", RetryAfter: 10})
		m.worker.answer(first[0], "answer")
		m.warden.post(link.Post{ID: "once", Content: text("post")})
		b.crash()
		settle()
		m.worker.answer(first[0], "answer")
		m.warden.post(link.Post{ID: "once", Content: text("post")})
		settle()
		b.is(texts(next()), []string{"🛡 web1\npost", "answer"})
		b.is(m.warden.posted(), "[once once]")

		var want []string
		for i := range 3 * window {
			want = append(want, fmt.Sprint("message ", i))
			chat.Say(b.ada, last(want))
		}
		inHand := m.worker.saids()
		b.is(len(inHand), window)
		b.is(inHand[0].Number > first[0].Number, true)
		b.crash()
		settle()
		b.is(m.heard(), want)
		pass(time.Minute)
		testbed.HasNot(b, b.stored(), "message 1", "answer")
	})
}

func TestWhoIsHeard(t *testing.T) {
	withBed(t, func(b *bed) {
		group, bob, eve := b.telegram.Group("Ops"), b.telegram.User("Bob"), b.telegram.User("Eve")
		m := b.pair("web1", group)
		m.warden.send(link.Up{Standing: &link.Standing{Start: "first", Approvers: []link.Person{{ID: bob.ID}}}})
		m.warden.post(card("c1", "Clean up?"))
		shown, next := last(group.FromBot()), news(group)

		elsewhere := b.telegram.Private(b.ada)
		elsewhere.Say(b.ada, "/panic")
		elsewhere.TapData(b.ada, shown, "yes")
		for _, words := range []string{"/panic", "/disk", "/servers", "@aromba_test_bot hello", "web1: /disk", "4321"} {
			group.Say(eve, words)
			group.Say(b.ada, words+" now", fake.Anonymously())
		}
		group.Say(eve, "yes", fake.ReplyTo(shown))
		forwarded := group.Forward(b.ada, shown)
		testbed.Has(b, b.toastOf(must(group.Tap(eve, shown, "Run"))), "Only this server's approvers")
		b.is(b.toastOf(group.TapData(b.ada, forwarded, "yes")), spent)
		settle()
		b.is(fmt.Sprint(m.heard(), m.ordered(), m.warden.taps(), next(), elsewhere.FromBot()), "[] [] [] [] []")
		b.is(len(m.worker.talk()), 1) // "4321 now"

		group.Say(eve, "lunch at quarter past?")
		group.Say(bob, "write to me@aromba_test_bot.example")
		group.Say(bob, "/disk@other_bot")
		group.Forward(bob, fake.Message{From: eve, Text: "/panic"})
		talk := m.worker.talk()
		b.is(len(talk), 4)
		b.is(talk[0].Name+": "+talk[0].Text, "Eve: lunch at quarter past?")
		testbed.HasNot(b, b.stored(), "quarter")

		asked := group.Say(bob, "@Aromba_Test_Bot, is it up?")
		said := m.worker.saids()[0]
		b.is(said.Text+" in "+said.Room, "is it up? in "+talk[0].Room)
		m.worker.answer(said, "It is.")
		b.is(b.one(next(), "It is.").ReplyTo, asked.ID)
		group.Say(bob, "/disk@aromba_test_bot /var")
		group.Say(bob, "why?", fake.ReplyTo(shown))
		group.Say(b.ada, "/Approvers", fake.ReplyTo(asked))
		b.is(m.warden.orders()[0].About, link.Person{ID: bob.ID, Name: "Bob"})
		b.is(m.heard(), []string{"/disk /var", "why?"})

		m.warden.send(link.Up{Standing: &link.Standing{Start: "first"}})
		group.Say(bob, "/disk")
		b.is(m.heard(), "[]")
	})
}

func TestWhatIsNotAQuestion(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		next := news(chat)
		for _, pin := range []string{"907153", " 907 153\n", "web1: 907153", "٩٠٧١"} {
			typed := chat.Say(b.ada, pin)
			testbed.HasNot(b, b.stored(), "907 153", `"907153"`)
			settle()
			_, stays := chat.Message(typed.ID)
			b.is(stays, false)
			b.one(next(), "only on the keypad")
		}
		chat.Edit(chat.Say(b.ada, "123"), "1234567")
		b.one(next(), "An edit is not passed on")
		chat.Say(b.ada, "/start")
		b.is(m.heard(), "[123 /help]")

		chat.Sticker(b.ada)
		chat.Photo(b.ada, "look")
		chat.Voice(b.ada, []byte("opus"))
		chat.Forward(b.ada, fake.Message{From: b.telegram.User("Eve"), Text: "/panic"})
		var got []string
		for _, said := range m.worker.saids() {
			got = append(got, fmt.Sprintf("%s,%s,%t", said.Media, said.Text, said.Forwarded))
		}
		b.is(got, "[sticker,,false photo,look,false voice,,false ,/panic,true]")
		b.is(m.ordered(), "[]")
	})
}

func TestStaleCommandsAreConfirmed(t *testing.T) {
	withBed(t, func(b *bed) {
		group, bob := b.telegram.Group("Ops"), b.telegram.User("Bob")
		m := b.pair("web1", group)
		m.warden.send(link.Up{Standing: &link.Standing{Start: "first", Approvers: []link.Person{{ID: bob.ID}}}})
		m.worker.hangUp()
		m.warden.hangUp()
		next := news(group)
		for _, words := range []string{"/run reboot", "/run clean", "@aromba_test_bot how are you?", "/cards", "/panic"} {
			group.Say(b.ada, words)
		}
		pass(time.Minute)
		b.one(next(), "web1 is not connected")
		pass(staleAfter)
		next()
		m.worker.connect()
		m.warden.connect()
		b.is(m.heard(), "[how are you?]")
		b.is(m.ordered(), "[panic]")
		settle()
		b.crash()
		settle()
		questions := only(next(), fake.Offers("Send it"))
		b.is(len(questions), 3)
		testbed.Has(b, questions[0].Text, `"/run reboot"`, "6 minutes ago")
		testbed.Has(b, b.toastOf(must(group.Tap(bob, questions[0], "Send it"))), "Only whoever sent")
		must(group.Tap(b.ada, questions[0], "Drop it"))
		b.toastOf(must(group.Tap(b.ada, questions[1], "Send it")).Replay())
		b.is(m.heard(), "[/run clean]")
		pass(questionLife + time.Minute)
		b.one(next(), "Nobody answered")
		b.is(m.ordered(), "[]")
		b.is(only(group.FromBot(), fake.Offers("Send it")), "[]")

		// One that waited at Telegram, while the relay was down, is as old.
		group.Say(b.ada, "/run reboot", fake.At(time.Now().Add(-time.Hour)))
		b.one(next(), "Does it still stand?")
		b.is(m.heard(), "[]")
	})
}

func TestPanicIsAheadOfAll(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		for range window + 1 {
			chat.Say(b.ada, "/cards")
		}
		b.is(len(m.warden.orders()), window)
		chat.Say(b.ada, "/PANIC now")
		b.is(m.warden.orders()[0].Name, "panic")
		b.crash()
		settle()
		b.is(m.ordered()[0], "panic")
		b.is(m.heard(), "[]")
	})
}

func TestEdgesAMessageThatKillsTheWorker(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		chat.Say(b.ada, "poison")
		chat.Say(b.ada, "harmless")
		next := news(chat)
		flap := func(times int, every time.Duration) {
			for range times {
				pass(every)
				m.worker.hangUp()
				m.worker.saids()
				m.worker.connect()
			}
		}
		flap(3*maxTries, time.Second)
		b.is(next(), "[]")
		flap(1, giveUpAfter)
		b.one(next(), "broke off each time")
		b.is(m.heard(), "[harmless]")
	})
}

func TestEdgesWhatWaitsIsBounded(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		m.worker.hangUp()
		for i := range maxInboxBytes/4000 + 2 {
			chat.Say(b.ada, strings.Repeat("wait", 1000)+strconv.Itoa(i))
		}
		next := news(chat)
		testbed.Has(b, fmt.Sprint(chat.FromBot()), "too many messages waiting")
		pass(keep + 2*sweepEvery)
		testbed.Has(b, last(next()).Text, "has not answered in a day")
		testbed.HasNot(b, b.stored(), "waitwait")
		m.worker.connect()
		b.is(m.heard(), "[]")
	})
}

func TestTyping(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		chat.Say(b.ada, "quick")
		pass(typingAfter / 2)
		m.heard()
		settle()
		b.is(chat.Actions(), "[]")
		chat.Say(b.ada, "slow")
		pass(2 * typingLasts)
		m.heard()
		pass(time.Minute)
		b.is(len(chat.Actions()), 3)
		m.warden.send(link.Up{Busy: true})
		pass(time.Second)
		b.is(len(chat.Actions()), 4)
	})
}

func TestWhatCouldBeAPIN(t *testing.T) {
	for text, want := range map[string]bool{"907 153": true, "9071.": true, "/pin 9071": true, "PIN: 907153": true,
		"port 8080": false, "10.0.0.1": false, "ping 1234": false, "/pin": false} {
		if couldBePIN(text) != want {
			t.Errorf("%q gives %v", text, !want)
		}
	}
}

func TestAModelsBlankAnswerIsNoSilence(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		next := news(chat)
		for _, blank := range []string{"🛡", "```\n```"} {
			chat.Say(b.ada, "well?")
			m.worker.send(link.Up{Answer: &link.Answer{Number: m.worker.saids()[0].Number, Content: link.Content{Text: blank, Markdown: true}}})
			b.one(next(), "Ask again")
		}
	})
}
