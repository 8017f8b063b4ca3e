package abilities

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/worker/assistant"
	"aromba/worker/store"
)

// The notes are paid for in every turn.
const (
	maxNotes     = 20
	maxNoteBytes = 3000
)

const notesRecord store.Kind = "notes"

// Notes are what the owner has told the assistant to remember. They are safe for concurrent use.
type Notes struct {
	store    *store.Store
	redactor func() *redact.Redactor

	mutex sync.Mutex
	kept  struct {
		Last  int
		Notes []wire.Note
	}
}

// OpenNotes reads the notes that a store has.
func OpenNotes(ctx context.Context, store *store.Store, redactor func() *redact.Redactor) (*Notes, error) {
	n := &Notes{store: store, redactor: redactor}
	return n, store.Recall(ctx, notesRecord, "", &n.kept)
}

// List returns the notes, oldest first.
func (n *Notes) List() []wire.Note {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return append([]wire.Note{}, n.kept.Notes...)
}

// Keep adds a note, unless it is there already.
func (n *Notes) Keep(text string) (wire.Note, error) {
	text, err := n.tidy(text)
	if err != nil {
		return wire.Note{}, err
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	size := len(text)
	for _, note := range n.kept.Notes {
		size += len(note.Text)
		if note.Text == text {
			return note, nil
		}
	}
	if len(n.kept.Notes) >= maxNotes || size > maxNoteBytes {
		return wire.Note{}, wire.Errorf(wire.Limit, "there is room for %d notes or %d bytes, and that is taken; /notes lists them, and /forget makes room", maxNotes, maxNoteBytes)
	}
	n.kept.Last++
	note := wire.Note{Number: n.kept.Last, Text: text}
	n.save(append(n.kept.Notes, note))
	return note, nil
}

// Forget removes a note, and returns it.
func (n *Notes) Forget(number int) (wire.Note, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	at := slices.IndexFunc(n.kept.Notes, func(note wire.Note) bool { return note.Number == number })
	if at < 0 {
		return wire.Note{}, wire.Errorf(wire.Missing, "there is no note %d; /notes or \"aromba notes\" lists them", number)
	}
	note := n.kept.Notes[at]
	n.save(slices.Delete(n.kept.Notes, at, at+1))
	return note, nil
}

func (n *Notes) save(notes []wire.Note) {
	n.kept.Notes = notes
	n.store.Keep(notesRecord, "", n.kept)
	n.store.Save()
}

// tidy leaves out what a model can read and the owner cannot see.
func (n *Notes) tidy(text string) (string, error) {
	text, _ = n.redactor().String(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, text))
	text = strings.Join(strings.Fields(text), " ")
	if text == "" || len(text) > wire.MaxNote || !manifests.IsLine(text) {
		return "", wire.Errorf(wire.Invalid, "a note is plain text of 1 to %d bytes; write it like \"backups run at 2 and are slow\"", wire.MaxNote)
	}
	return text, nil
}

func (n *Notes) forModel() string {
	if notes := n.List(); len(notes) > 0 {
		return "The owner's notes, which /forget and a number removes:\n" + wire.ListNotes(notes)
	}
	return ""
}

func (a *abilities) remember(ctx context.Context, turn *assistant.Turn, input struct{ Text string }) (string, error) {
	text, err := a.notes.tidy(input.Text)
	if err != nil {
		return "", err
	}
	own, isOwn := ownWords(turn.Question, text)
	if !isOwn {
		return "Those are not the owner's exact words, so it is kept only if they agree on a card.",
			propose(noSequel(ctx), a, turn, wire.ProposeNote, wire.Note{Text: text})
	}
	before := a.notes.List()
	note, err := a.notes.Keep(own)
	if err != nil || slices.Contains(before, note) {
		return "That is kept already.", err
	}
	// The Warden tells the owner, since the model might not, and the turn might fail. A note that they cannot be told of is not kept.
	if _, err := wire.ProposeNote.Send(noSequel(context.WithoutCancel(ctx)), a.warden, note); err != nil {
		_, lost := a.notes.Forget(note.Number)
		return "", errors.Join(err, lost)
	}
	return fmt.Sprintf("It is kept as note %d, and the owner has been shown it.", note.Number), nil
}

var request = regexp.MustCompile(`(?i)^(please,? )?(remember|note|keep in mind|don['’]t forget)( that |[:,] ?| )`)

// ownWords returns a note as the owner wrote it, if it is their whole message but for a "remember
// that". No smaller part will do: "never restart db" holds "restart db", and a sentence can be a quotation.
func ownWords(asked assistant.Question, note string) (string, bool) {
	message := strings.Join(strings.Fields(asked.Text), " ")
	bare := func(text string) string { return strings.TrimRight(request.ReplaceAllString(text, ""), ".!") }
	isOwn := asked.OwnersWords && !strings.HasSuffix(message, "?") && strings.EqualFold(bare(message), bare(note))
	return request.ReplaceAllString(message, ""), isOwn
}
