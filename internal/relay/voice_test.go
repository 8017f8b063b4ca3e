package relay

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
	"aromba/internal/testbed"
	fake "aromba/internal/testbed/faketelegram"
)

const sound = "the sound of Ada's voice"

// listen returns the audio, or else why there is none.
func (e *end) listen(said link.Said) (got string) {
	e.send(link.Up{Listen: said.Number})
	pass(10 * time.Second)
	for _, audio := range taken(e, func(f link.Down) *link.Audio { return f.Audio }) {
		got += string(audio.Content) + audio.Trouble
	}
	return got
}

func TestVoiceNotePassesThroughAndIsNeverStored(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		other := b.pair("web2", b.telegram.Group("Other"))
		next := news(chat)
		note := chat.Voice(b.ada, []byte(sound))
		said := last(m.worker.saids())
		b.is(said.HasAudio, true)
		b.is(other.worker.listen(said), link.AudioLost)
		b.is(m.worker.listen(said), sound)
		testbed.HasNot(b, b.stored()+b.logged.String(), sound, base64.StdEncoding.EncodeToString([]byte(sound)), fmt.Sprintf("voice%d_%d", chat.ID, note.ID))

		quote := link.Up{Quote: &link.Quote{Number: said.Number, Text: telegram.Mark + "I heard: hello"}}
		m.worker.send(quote)
		settle()
		b.crash()
		pass(time.Minute)
		said = last(m.worker.saids())
		b.is(said.HasAudio, false)
		b.is(m.worker.listen(said), link.AudioLost)
		m.worker.send(quote)
		m.worker.answer(said, "Hello.")
		settle()
		got := next()
		b.is(texts(got), "[I heard: hello Hello.]")
		b.is(got[0].ReplyTo, note.ID)
	})
}

// It passes maxListens too.
func TestEdgesVoiceNoteThatCannotBeFetched(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		chat.Voice(b.ada, make([]byte, link.MaxAudio+1))
		said := last(m.worker.saids())
		b.is(m.worker.listen(said), link.AudioTooLarge)
		b.is(b.telegram.Calls("getFile"), 0)
		// Telegram need not tell a size.
		b.relay.await(func() { last(b.relay.sides[hashOf(m.WorkerToken)].inbox).note.Size = 0 })
		b.is(m.worker.listen(said), link.AudioTooLarge)

		chat.Voice(b.ada, []byte(sound))
		said = last(m.worker.saids())
		b.telegram.Inject(fake.Trouble{Method: "getFile", RetryAfter: 2}, fake.Trouble{Method: fake.Download, Drop: true})
		b.is(m.worker.listen(said), sound)
		for range fetchTries {
			b.telegram.Inject(fake.Trouble{Method: fake.Download, Status: 502})
		}
		testbed.Has(b, m.worker.listen(said), "Telegram did not give the relay that voice note")
		b.is(m.worker.listen(said), sound)
		b.is(m.worker.listen(said), link.AudioLost)

		m.warden.send(link.Up{Listen: said.Number})
		b.is(len(m.warden.lost()), 1)
	})
}

func TestVoiceNoteForAnAbsentServerIsAnswered(t *testing.T) {
	withBed(t, func(b *bed) {
		m, chat := b.alone()
		next := news(chat)
		m.worker.hangUp()
		chat.Say(b.ada, "typed")
		pass(time.Minute)
		b.one(next(), "waits for it")
		for range 2 {
			note := chat.Voice(b.ada, []byte(sound))
			pass(time.Minute)
			b.is(b.one(next(), "web1 is not connected, so that voice note was not passed on").ReplyTo, note.ID)
		}
		// A link that is back in a moment loses nothing.
		chat.Voice(b.ada, []byte(sound))
		pass(time.Second)
		m.worker.connect()
		saids := m.worker.saids()
		b.is(len(saids), 2)
		b.is(m.worker.listen(last(saids)), sound)
		b.is(strings.Join(texts(next()), ""), "")
	})
}
