package wire

import (
	"fmt"
	"strings"
)

// The Worker keeps the owner's notes.
const (
	Notes      Request[None, []Note] = "notes"
	KeepNote   Request[Note, Note]   = "note.keep"
	ForgetNote Request[Note, Note]   = "note.forget"
)

// ProposeNote has the Warden ask the owner to keep a note or, if it has its number already, tell them of it.
const ProposeNote Request[Note, Step] = "note.propose"

// MaxNote is the most bytes of a note.
const MaxNote = 400

// A Note is one line that the model is shown in every turn. Its number is never used again.
type Note struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

func (n Note) String() string { return fmt.Sprintf("%d. %s", n.Number, n.Text) }

// ListNotes gives each note a line.
func ListNotes(notes []Note) string {
	var lines []string
	for _, note := range notes {
		lines = append(lines, note.String())
	}
	return strings.Join(lines, "\n")
}
