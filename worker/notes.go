package worker

import "aromba/internal/wire"

func (w *worker) keepNote(note wire.Note) (wire.Reply, error) {
	return replyOr(w.conversation.Notes.Keep(note.Text))
}

func (w *worker) forgetNote(note wire.Note) (wire.Reply, error) {
	return replyOr(w.conversation.Notes.Forget(note.Number))
}

func replyOr(data any, err error) (wire.Reply, error) {
	if err != nil {
		return wire.Reply{}, err
	}
	return replyWith(data)
}
