package warden

import (
	"crypto/sha256"
	"fmt"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
)

// proposeNote hands a note back to the Worker on the owner's tap. No line of the journal holds its words.
func (c *call) proposeNote(note wire.Note) (wire.Step, error) {
	if note.Text == "" || len(note.Text) > wire.MaxNote || !manifests.IsLine(note.Text) {
		return wire.Step{}, wire.Errorf(wire.Invalid, "a note is one plain line of up to %d bytes; shorten it", wire.MaxNote)
	}
	if note.Number != 0 {
		return c.present(keptNote(note), nil)
	} else if err := c.checkShowable(note.Text); err != nil {
		return wire.Step{}, err
	}
	var text chore.Text
	text.Quote("Keep this note? These are the assistant's words, not yours:", note.Text)
	text.Say("It would read the note before every answer. A log or a page that it has read may have put it up to this, so keep only what you know is right.")
	about := fmt.Sprintf("note %.2x", sha256.Sum256([]byte(note.Text)))
	return c.present(c.ask(about, text.String(), choice{Label: "Keep", Act: func(c *call) (wire.Card, error) {
		kept, err := askWorker(c.ctx, c.Warden, wire.KeepNote, note)
		if err != nil {
			var text chore.Text
			text.Quote("The note was not kept:", fmt.Sprintf("%.300s", err))
			return refusal("%s", &text), nil
		}
		return keptNote(wire.Note{Number: kept.Number, Text: note.Text}), nil
	}}), nil)
}

func keptNote(note wire.Note) wire.Card {
	var text chore.Text
	text.Quote("The assistant has kept this note:", note.Text)
	text.Say("/forget %d removes it.", note.Number)
	return notice("%s", &text)
}
