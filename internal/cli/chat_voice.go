package cli

import (
	"context"
	"fmt"

	"aromba/internal/link"
	"aromba/internal/wire"
)

// speak quotes a voice note back, and has it answered. Its words go straight to the Worker, so they
// can neither choose from a card nor be taken for a PIN.
func (s *session) speak(ctx context.Context, path string) error {
	audio, err := readPast(path, link.MaxAudio)
	if err != nil {
		return fmt.Errorf("%w; name an Ogg Opus file", err)
	}
	s.screen.working("listening")
	heard, err := wire.Hear.Send(ctx, s.worker, wire.VoiceNote{Audio: audio})
	s.screen.working("")
	if err != nil {
		return err
	}
	s.screen.answer(heard.Quoted())
	s.current = wire.Card{} // as after any other message, a later "yes" is not about it
	if err := turn(ctx, s, wire.Say, wire.Said(heard), wire.CommandIn(heard.Text) == ""); err != nil {
		return err
	}
	return s.fetchCards(ctx, wire.Fetch{})
}
