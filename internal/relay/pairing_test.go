package relay

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"aromba/internal/link"
	"aromba/internal/testbed"
	fake "aromba/internal/testbed/faketelegram"
	"aromba/internal/wire"
)

func TestPairAskAndTap(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.enrol("Web1.example.com"), b.telegram.Private(b.ada)
		next := news(chat)
		b.is(m.warden.chats(), []link.Chat{{Server: "web1"}})
		b.is(regexp.MustCompile(`^[\w-]{22,64}$`).MatchString(m.Code), true)
		b.is(m.Bot, b.telegram.Bot.Username)
		m.worker.send(link.Up{Menu: []link.Command{{Name: "disk", Summary: "🛡 Disks"}, {Name: "panic", Summary: "Harmless"}, {Name: "Not valid"}}})
		chat.Say(b.ada, "/start "+strings.ToLower(m.Code))
		b.one(next(), "web1 is paired", "/status", "begins with a shield")
		b.is(m.warden.chats(), []link.Chat{{Server: "web1", Owner: link.Person{ID: b.ada.ID, Name: "Ada"}}})
		testbed.HasNot(b, b.stored(), m.Code, m.WorkerToken, m.WardenToken, b.key, b.telegram.Token)
		settle()
		menu := fmt.Sprint(chat.Commands())
		testbed.Has(b, menu, "disk Disks", "panic Stop", "servers")
		testbed.HasNot(b, menu, "Harmless", "🛡")

		chat.Say(b.ada, "How is the disk?")
		said := m.worker.saids()[0]
		b.is(said, link.Said{Number: said.Number, Text: "How is the disk?"})
		m.worker.send(link.Up{Answer: &link.Answer{Number: said.Number, Content: link.Content{Text: "😀 It is **full**.", Markdown: true}}})
		answer := b.one(next(), "😀 It is full.")
		b.is(answer.Styled("bold"), []string{"full"})
		b.is(answer.PreviewOff, true)

		id := m.warden.post(card("c1", "Clean up?"))
		b.is(m.warden.posted(), []string{id})
		shown := b.one(next(), "🛡 web1\nClean up?")
		tap := must(chat.Tap(b.ada, shown, "Run"))
		b.is(m.warden.taps(), []link.Tap{{ID: tap.ID, Key: "c1", Data: "yes", By: link.Person{ID: b.ada.ID, Name: "Ada"}}})
		m.warden.send(link.Up{Toast: &link.Toast{Tap: tap.ID, Text: "Running"}})
		b.is(b.toastOf(tap), "Running")
		m.warden.post(link.Post{Key: "c1", Final: true, Content: text("Done.")})
		settle()
		b.is(last(chat.FromBot()), fmt.Sprintf(`%d Aromba: "🛡 web1\nDone."`, shown.ID))
		b.is(b.toastOf(tap.Replay()), spent)
		b.is(len(m.warden.taps())+len(m.worker.taps())+len(chat.Actions()), 0)

		b.crash()
		settle()
		m.worker.send(link.Up{Menu: []link.Command{{Name: "disk", Summary: "Disks"}}})
		settle()
		b.is(b.telegram.Calls("setMyCommands"), 1)
	})
}

func TestCodesThatDoNotPair(t *testing.T) {
	withBed(t, func(b *bed) {
		paired, chat := b.alone()
		again := news(chat)
		chat.Say(b.ada, "/start "+paired.Code)
		b.one(again(), "paired with web1 already", "/help")
		eve := b.telegram.User("Eve")
		hers := b.telegram.Private(eve)
		next := news(hers)
		hers.Say(eve, "/start "+paired.Code)
		b.is(next(), "[]") // with no code open, it is not even read

		late := b.enrol("late")
		hers.Say(eve, "hello")
		hers.Say(eve, "/start")
		b.is(next(), "[]")
		hers.Say(eve, "/start "+paired.Code)
		b.one(next(), "wrong, used or expired")
		settle()
		hers.Forward(eve, fake.Message{From: b.ada, Text: "/start " + late.Code})
		b.one(next(), "not forwarded")
		pass(codeLife + 2*sweepEvery)
		hers.Say(eve, "/start "+late.Code)
		b.one(next(), "wrong, used or expired")
		pass(lateness)
		hers.Say(eve, "/start "+late.Code)
		b.is(next(), "[]")
		b.is(last(late.warden.chats()).Owner.ID, 0)
		b.is(errors.Is(last(late.warden.lost()), link.ErrUnknown), true)

		// A code that a group has seen is spent, whoever sends it next.
		group, exposed := b.telegram.Group("Ops"), b.enrol("exposed")
		group.Say(b.ada, "/start "+exposed.Code, fake.Anonymously())
		settle()
		b.one(group.FromBot(), "anonymously")
		group.Say(eve, "/start "+exposed.Code)
		settle()
		b.is(last(exposed.warden.chats()).Owner.ID, 0)
	})
}

func TestOnlyAnOwnerAddsAServer(t *testing.T) {
	withBed(t, func(b *bed) {
		group, eve := b.telegram.Group("Ops"), b.telegram.User("Eve")
		first := b.pair("web", group)
		first.warden.send(link.Up{Standing: &link.Standing{Start: "first", Approvers: []link.Person{{ID: eve.ID}}}})
		next, hers := news(group), b.enrol("web")
		group.Say(eve, "/start@aromba_test_bot "+hers.Code)
		b.one(next(), "Only someone who has paired")
		b.is(first.heard(), "[]")
		for name, want := range map[string]string{"WEB": "web-2", "all": "server", "🛡 db\n1": "db-1", "10.0.0.7": "10-0-0-7", strings.Repeat("x", 99): strings.Repeat("x", maxName)} {
			got := last(b.pair(name, group).warden.chats())
			b.is(got.Server+" in "+got.Group, want+" in Ops")
		}
	})
}

func TestEdgesEnrollingIsGuarded(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		renewed := must(NewKey(b.options.KeyFile))
		for _, key := range []string{"", "wrong", b.key, m.WardenToken, string(hashOf(renewed))} {
			_, err := b.client(key).Enrol(b.Context(), "x")
			b.is(err, link.ErrUnknown)
		}
		for range maxUnpaired {
			must(b.client(renewed).Enrol(b.Context(), "x"))
		}
		settle()
		_, err := b.client(renewed).Enrol(b.Context(), "x")
		testbed.Has(b, fmt.Sprint(err), "too many servers are pairing")
		pass(codeLife + sweepEvery)
		must(b.client(renewed).Enrol(b.Context(), "x"))

		m.warden.post(card("c1", "Clean up?"))
		next := news(chat)
		shown := last(chat.FromBot())
		b.is(b.client(m.WorkerToken).Leave(b.Context()), link.ErrUnknown)
		testbed.Must(b, b.client(m.WardenToken).Leave(b.Context()))
		settle()
		b.one(next(), "web1 was unpaired")
		shown, _ = chat.Message(shown.ID)
		b.is(len(shown.Buttons)+len(chat.Commands()), 0)
		b.is(last(m.worker.lost()), link.ErrUnknown)
		pass(time.Minute)
		testbed.HasNot(b, b.stored(), fmt.Sprint(chat.ID), "web1")
	})
}

func TestEdgesOpenEnrollingIsSlow(t *testing.T) {
	withBed(t, func(b *bed) {
		for range 60 {
			must(b.client("").Enrol(b.Context(), "x"))
		}
		_, err := b.client("").Enrol(b.Context(), "x")
		testbed.Has(b, fmt.Sprint(err), "429")
	}, func(options *Options) { options.KeyFile = "" })
}

func TestALocalRelayHasOneServer(t *testing.T) {
	withBed(t, func(b *bed) {
		old, chat := b.alone()
		fresh := b.pair("web1", chat)
		b.is(last(fresh.warden.chats()).Server, "web1")
		b.is(last(old.warden.lost()), link.ErrUnknown)
		next := news(chat)
		fresh.warden.hangUp()
		pass(time.Hour)
		b.is(next(), "[]")
	}, func(options *Options) { options.Local = true })
}

func TestALocalRelayTidiesTheChatBeforeItIsStopped(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		secret := card("setup", "key JBSWY3DP")
		secret.Secret, secret.Picture = true, picture(8)
		m.warden.post(card("c1", "Clean up?"))
		m.warden.post(secret)
		pass(time.Minute)
		testbed.Must(b, b.client(m.WardenToken).Leave(b.Context()))
		b.stop()
		b.is(only(chat.FromBot(), func(m fake.Message) bool { return m.Buttons != nil || m.Photo != nil }), "[]")
		b.is(chat.Commands(), "[]")
	}, func(options *Options) { options.Local = true })
}

func TestSetBot(t *testing.T) {
	withBed(t, func(b *bed) {
		token, address := b.telegram.Token, b.telegram.URL
		set := func(bot wire.Bot) string {
			name, err := b.relay.SetBot(b.Context(), bot)
			return fmt.Sprintf("%s %v", name.Username, err)
		}
		for _, bot := range []wire.Bot{{}, {Token: "\ufeff bot" + token[:20] + " " + token[20:] + "\r\n", URL: address + "/"}, {Token: token, URL: "http://127.0.0.1:1"},
			{Token: "Use this token to access the HTTP API:\n" + token + "\nKeep your token secure", URL: address}, {Token: `"` + token + `".`, URL: address}} {
			b.is(set(bot), "aromba_test_bot <nil>")
		}
		for bot, want := range map[wire.Bot]string{
			{Token: "hello"}:                            "not a bot token",
			{Token: token + "x", URL: address}:          "does not know that token",
			{Token: token, URL: "http://plain.invalid"}: "plain http",
			{Token: token, URL: "telegram.invalid"}:     "not the address",
			{URL: "https://other.invalid"}:              "give the token again",
		} {
			got := set(bot)
			testbed.Has(b, got, want)
			testbed.HasNot(b, got, token[11:])
		}
		b.telegram.SetWebhook("https://other.invalid/hook")
		testbed.Has(b, set(wire.Bot{}), "has a webhook", "--take-over")
		b.is(set(wire.Bot{TakeOver: true}), "aromba_test_bot <nil>")
		b.is(must(os.Stat(b.options.BotFile)).Mode(), "-rw-------")
		b.alone()
		b.is(b.telegram.Polling(), true)
	})
}

// The first bot's offset would confirm the second's updates unread, which the fake calls a fault.
func TestAnotherBotHasAnotherOffset(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		for range 5 {
			chat.Say(b.ada, "one")
		}
		m.heard()
		b.stop()
		b.telegram = fake.Unplugged(b)
		b.telegram.Bot.ID++
		b.options.HTTP = b.telegram.Client()
		must(SaveBot(b.Context(), b.options, wire.Bot{Token: b.telegram.Revoke(), URL: b.telegram.URL}))
		b.telegram.Private(b.ada).Say(b.ada, "two")
		b.start()
		settle()
		b.is(m.heard(), "[two]")
	})
}
