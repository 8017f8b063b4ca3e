package worker

import (
	"context"
	"errors"
	"strings"
	"time"

	"aromba/internal/link"
	"aromba/internal/wire"
)

// audioWithin is longer than the relay tries to fetch a note.
const audioWithin = 3 * time.Minute

// A hearer returns the words of the note that fetch gives it.
type hearer func(ctx context.Context, fetch func() ([]byte, error)) (wire.Transcript, error)

// hear keeps a key that was read aloud out of the quote.
func (w *worker) hear(ctx context.Context, fetch func() ([]byte, error)) (wire.Transcript, error) {
	heard, err := w.ear.Hear(ctx, fetch)
	heard.Text = w.secrets.cleanText(heard.Text)
	return heard, err
}

// A wanted note is the one whose audio the link waits for.
type wanted struct {
	number  int64
	arrived chan link.Audio
}

// listen quotes a voice note back, and returns it as if it had been typed, with its caption after it.
func (l *relayLink) listen(ctx context.Context, said link.Said) (link.Said, error) {
	heard, err := l.hear(ctx, func() ([]byte, error) {
		audio, err := l.fetch(ctx, said)
		if err == nil {
			l.change(func() { l.draft = &link.Draft{Number: said.Number, Working: "listening"} })
		}
		return audio, err
	})
	if err == nil {
		l.change(func() {
			l.quotes = append(l.quotes, link.Quote{Number: said.Number, Text: heard.Quoted()})
			l.draft = &link.Draft{Number: said.Number, Working: "thinking"}
		})
	}
	said.Text, said.Media = strings.TrimSpace(heard.Text+"\n"+said.Text), ""
	return said, err
}

// unheard says why a note has no words, and offers the keyboard unless the ladder has stopped that too.
func unheard(why error) string {
	if why.Error() == wire.Freeze.Holds() || why.Error() == wire.Cut.Holds() {
		return wire.Sentence(why.Error())
	}
	return wire.Sentence(why.Error()) + "\n\nYou can also type it."
}

func (l *relayLink) fetch(ctx context.Context, said link.Said) ([]byte, error) {
	if !said.HasAudio {
		return nil, errors.New(link.AudioLost)
	}
	want := &wanted{said.Number, make(chan link.Audio, 1)}
	l.change(func() { l.wanted = want })
	defer l.change(func() { l.wanted = nil })
	ctx, stop := context.WithTimeout(ctx, audioWithin)
	defer stop()
	select {
	case audio := <-want.arrived:
		if audio.Trouble != "" {
			return nil, errors.New(audio.Trouble)
		}
		return audio.Content, nil
	case <-ctx.Done():
		return nil, errors.New(link.AudioLost)
	}
}

func (w *wanted) take(audio link.Audio) {
	if w != nil && w.number == audio.Number && len(w.arrived) == 0 {
		w.arrived <- audio
	}
}
