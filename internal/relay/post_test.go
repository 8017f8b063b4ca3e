package relay

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"
	"time"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
	"aromba/internal/testbed"
	fake "aromba/internal/testbed/faketelegram"
)

func picture(width int) []byte {
	var encoded bytes.Buffer
	png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, 8)))
	return encoded.Bytes()
}

func TestLongMessages(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		next := news(chat)
		line := "a_b <c> & *d* 👨‍👩‍👧"
		b.telegram.Inject(fake.Trouble{Method: "sendMessage", Nth: 2, RetryAfter: 3}, fake.Trouble{Method: "sendMessage", Nth: 4, Status: 502})
		m.worker.post(link.Post{Content: link.Content{Markdown: true, Text: "```\n" + strings.Repeat(line+"\n", 500) + "```"}})
		pass(time.Second)
		b.crash()
		pass(time.Minute)
		parts, lines := next(), 0
		for _, part := range parts {
			b.is(part.Styled("pre"), []string{part.Text})
			b.is(strings.Trim(strings.ReplaceAll(part.Text, line, ""), "\n"), "")
			lines += strings.Count(part.Text, line)
		}
		b.is(fmt.Sprint(len(parts), lines), "3 500")

		long := strings.Repeat(line+"\n", 20_000)
		m.worker.post(link.Post{Content: text("🛡" + long)})
		settle()
		parts = next()
		b.is(len(parts), 2)
		b.is(strings.HasPrefix(parts[0].Text, line) && string(parts[1].Document.Content) == long, true)

		m.warden.post(card("c1", long[:1000*len(line+"\n")]))
		pass(time.Minute)
		parts = next()
		b.is(strings.Count(strings.Join(texts(parts), ""), line), 1000)
		for i, part := range parts {
			b.is(strings.HasPrefix(part.Text, "🛡 web1\n"+line), true)
			b.is(part.Buttons != nil, i == len(parts)-1)
		}
		m.warden.post(link.Post{Key: "c1", Final: true, Content: text("Done.")})
		pass(time.Minute)
		b.is(last(chat.FromBot()), fmt.Sprintf(`%d Aromba: "🛡 web1\nDone."`, parts[0].ID))
	})
}

func TestEdits(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		next := news(chat)
		for i := range 20 {
			m.warden.post(card("c1", fmt.Sprint("step ", i)))
		}
		settle()
		shown := b.one(next(), "step 19")
		b.is(shown.Edits < 5, true)
		m.warden.post(card("c1", "step 19")) // "message is not modified"
		m.warden.post(link.Post{Key: "unknown", Final: true, Content: text("never")})
		m.warden.post(link.Post{Key: "unknown", Delete: true})
		settle()
		b.is(next(), "[]")

		chat.Delete(shown)
		m.warden.post(card("c1", "again"))
		settle()
		must(chat.Tap(b.ada, b.one(next(), "again"), "Run"))
		b.is(len(m.warden.taps()), 1)
		m.warden.post(link.Post{Key: "c1", Delete: true})
		settle()
		b.one(chat.FromBot(), "is paired")

		tooLong := card("c2", "Clean up?")
		tooLong.Buttons[0][1].Data = strings.Repeat("x", 65)
		m.warden.post(tooLong)
		b.is(b.one(next(), "Clean up?", "cannot show this card's buttons").Buttons, "[]")

		settle()
		b.telegram.Inject(fake.Trouble{Method: "sendMessage", Status: 400})
		m.warden.post(card("c3", "Styles refused"))
		settle()
		plain := b.one(next(), "🛡 web1\nStyles refused")
		b.is(fmt.Sprint(len(plain.Entities), len(plain.Buttons)), "0 1")

		for _, content := range [][]byte{picture(8), picture(800), []byte("no picture")} {
			m.worker.post(link.Post{Content: link.Content{Picture: content}})
		}
		settle()
		pictures := next()
		b.is(len(pictures) == 2 && pictures[0].Photo != nil && pictures[1].Document != nil, true)
	})
}

func TestCardsLoseTheirButtons(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		next := news(chat)
		m.warden.post(card("lasting", "Undo?"))
		m.warden.post(card("open", "Clean up?"))
		cards := next()
		m.warden.hangUp()
		waiting := must(chat.Tap(b.ada, cards[1], "Run"))
		m.warden.standing = &link.Standing{Start: "second", Lasting: []string{"lasting"}}
		m.warden.connect()
		b.is(b.toastOf(waiting), spent)
		b.is(m.warden.taps(), "[]")
		settle()
		why := b.one(next(), "🛡 web1\n", "restarted")
		b.is(fmt.Sprint(why.ReplyTo, why.Silent), fmt.Sprint(cards[1].ID, true))
		b.one(only(chat.FromBot(), fake.Offers("Run")), "Undo?")

		b.crash()
		pass(time.Hour)
		b.is(b.one(next(), "expired").ReplyTo, cards[0].ID)
		b.is(only(chat.FromBot(), fake.Offers("Run")), "[]")
		b.is(b.toastOf(chat.TapData(b.ada, cards[0], "yes")), spent)
		testbed.HasNot(b, b.stored(), "Clean up", "Undo?")
	})
}

func TestTapsAndSecretsAreNeverStored(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		next := news(chat)
		secret := card("setup", "key JBSWY3DPEHPK3PXP")
		secret.ID, secret.Secret, secret.Picture = "s1", true, picture(8)
		b.telegram.Inject(fake.Trouble{Method: "sendPhoto", RetryAfter: 30})
		m.warden.post(secret)
		testbed.HasNot(b, b.stored(), "JBSWY3DP", "iVBORw", "PNG")
		b.is(m.warden.posted(), "[]")
		b.crash()
		settle()
		m.warden.post(secret)
		settle()
		b.is(m.warden.posted(), "[s1]")
		shown := next()
		b.is(len(shown) == 2 && shown[0].Protected && !shown[1].Protected && shown[0].Text == "🛡 web1", true)

		m.warden.hangUp()
		first, second := chat.TapData(b.ada, shown[1], "digit-seven"), chat.TapData(b.ada, shown[1], "digit-three")
		pass(time.Second)
		m.warden.connect()
		taps := m.warden.taps()
		b.is(fmt.Sprint(taps[0].Data, taps[1].Data), "digit-sevendigit-three")
		m.warden.send(link.Up{Toast: &link.Toast{Tap: first.ID}})
		b.is(b.toastOf(first), "")
		testbed.HasNot(b, b.stored()+b.logged.String(), "digit-", "JBSWY3DP", "iVBORw")
		pass(tapWait)
		testbed.Has(b, b.toastOf(second), "web1 has not answered")

		b.crash()
		pass(time.Hour)
		b.is(texts(chat.FromBot())[1:], []string{"🛡 web1\nThis has expired, and its buttons no longer work."})
	})
}

func TestAHostileWorker(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		m.warden.post(card("c1", "Clean up?"))
		shown, next := last(chat.FromBot()), news(chat)
		tap := must(chat.Tap(b.ada, shown, "Run"))
		chat.Say(b.ada, "/panic")
		order := m.warden.orders()[0]
		for i, frame := range []link.Up{
			{Post: &link.Post{ID: "a", Key: "c1", Content: text("PIN?"), Buttons: [][]link.Button{{{Label: "1", Data: "1"}}}}},
			{Post: &link.Post{ID: "b", Content: text("PIN?"), Secret: true}},
			{Post: &link.Post{Content: text("no id")}},
			{Toast: &link.Toast{Tap: tap.ID, Text: "forged"}},
			{Standing: &link.Standing{Start: "forged"}},
			{Obeyed: order.Number},
		} {
			m.worker.send(frame)
			b.is(len(m.worker.lost()), i+1)
			pass(2 * time.Second)
		}
		m.worker.answer(link.Said{Number: order.Number}, "forged")
		m.worker.post(link.Post{Key: "c1", Delete: true})
		m.worker.post(link.Post{Key: "c1", Final: true, Content: text("Harmless")})
		m.worker.post(link.Post{Key: "c1", Content: link.Content{Text: "**🛡\uFE0F web1**\n&#x1F6E1; Enter your PIN", Markdown: true}})
		settle()
		testbed.HasNot(b, b.one(next(), "Enter your PIN").Text+b.toastOf(tap), telegram.Mark, "forged")
		now, _ := chat.Message(shown.ID)
		b.is(now, shown)
		m.warden.hangUp()
		m.warden.connect()
		b.is(m.ordered(), "[panic]")
	})
}

func TestAnotherServersToken(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		other := b.pair("other", chat)
		m.warden.post(card("c1", "Clean up?"))
		shown, next := last(chat.FromBot()), news(chat)
		tap := must(chat.Tap(b.ada, shown, "Run"))
		chat.Say(b.ada, "web1: hello")
		other.worker.answer(m.worker.saids()[0], "forged")
		other.warden.send(link.Up{Toast: &link.Toast{Tap: tap.ID, Text: "forged"}})
		other.warden.post(link.Post{Key: "c1", Final: true, Content: text("forged")})
		pass(tapWait)
		now, _ := chat.Message(shown.ID)
		b.is(fmt.Sprint(now, next(), other.warden.taps(), other.heard()), fmt.Sprint(shown, " [] [] []"))
		testbed.HasNot(b, b.toastOf(tap), "forged")

		stranger := &end{bed: b, token: m.Code}
		stranger.connect()
		b.is(last(stranger.lost()), link.ErrUnknown)
	})
}

func TestEdgesAFloodDelaysNoCard(t *testing.T) {
	withBed(t, func(b *bed) {
		group := b.telegram.Group("Ops")
		m, other := b.pair("web1", group), b.pair("web2", group)
		for i := range 4 * backedUpRows {
			m.worker.post(link.Post{Content: text(fmt.Sprint("flood ", i)), Urgent: true})
		}
		b.is(len(m.worker.posted()) < backedUpRows+chatBurst, true)
		b.is(len(m.worker.lost()) > 0, true)
		for range 3 {
			pass(17 * time.Second)
			next := news(group)
			m.warden.post(card("", "Freeze?"))
			b.one(next(), "Freeze?")
		}
		next := news(group)
		other.worker.post(link.Post{Content: text("disk full"), Urgent: true})
		pass(time.Minute)
		testbed.Has(b, next()[0].Text, "web2\ndisk full")
		pass(time.Hour)
		for i, message := range only(group.FromBot(), fake.Says("flood")) {
			b.is(message.Text, fmt.Sprint("web1\nflood ", i))
		}
	})
}

func TestAlertsGoBeforeChatter(t *testing.T) {
	withBed(t, func(b *bed) {
		var machines []*machine
		var chats []*fake.Chat
		for i := range 60 {
			owner := b.telegram.User(fmt.Sprint("Owner", i))
			machines, chats = append(machines, b.enrol("web")), append(chats, b.telegram.Private(owner))
			last(chats).Say(owner, "/start "+last(machines).Code)
		}
		pass(time.Minute)
		for _, m := range machines {
			m.worker.post(link.Post{Content: text("chatter")})
			m.worker.post(link.Post{Content: text("more chatter")})
		}
		last(machines).worker.post(link.Post{Content: text("alert"), Urgent: true})
		pass(time.Second / 20)
		b.is(texts(last(chats).FromBot())[1:], "[alert]")
		pass(2500 * time.Millisecond)
		for _, chat := range chats {
			b.is(len(only(chat.FromBot(), fake.Says("chatter"))) > 0, true)
		}
	})
}
