package chat

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"aromba/internal/wire"
)

func (e exchange) noteCommands() []command {
	return []command{
		{wire.Command{Name: "remember", Usage: "TEXT", Summary: "Keep a note for the assistant", Topics: []string{"memorize", "memorise"}}, e.remember},
		{wire.Command{Name: "notes", Summary: "What the assistant remembers", Topics: []string{"note"}}, e.listNotes},
		{wire.Command{Name: "forget", Usage: "NUMBER", Summary: "Delete a note"}, e.forgetNote},
	}
}

func (e exchange) remember(words []string) (string, error) {
	if len(words) == 0 {
		return "Send /remember and the note, like this:\n/remember backups run at 2 and make the site slow", nil
	}
	note, err := e.Notes.Keep(e.rest)
	return fmt.Sprintf("Kept as note %s\n/forget %d removes it.", note, note.Number), err
}

func (e exchange) listNotes([]string) (string, error) {
	notes := e.Notes.List()
	if len(notes) == 0 {
		return "There are no notes. /remember keeps one, which the assistant then reads before every answer.", nil
	}
	return wire.ListNotes(notes) + "\n\n/forget and its number removes one.", nil
}

func (e exchange) forgetNote([]string) (string, error) {
	number, err := strconv.Atoi(strings.Trim(e.rest, "#."))
	if err != nil {
		return "", errors.New("send /forget with one note's number, which /notes shows; /new begins a new conversation")
	}
	note, err := e.Notes.Forget(number)
	return "Forgot note " + note.String(), err
}
