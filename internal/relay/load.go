package relay

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// load builds the relay's state. Each kind of record refers only to kinds before it, so it stops at the first fault.
func (r *Relay) load() error {
	r.progress = &progress{}
	chats, boards := map[int64]*chat{}, map[int64]*board{}
	l := &loader{Relay: r}
	each(l, func(p *progress, _ numbered) { r.progress = p })
	each(l, func(c *chat, n numbered) {
		c.numbered = n
		chats[n.Number], r.chats[c.ID] = c, c
	})
	each(l, func(s *server, n numbered) {
		s.numbered = n
		r.admit(s, chats[s.Chat])
	})
	each(l, func(b *board, n numbered) {
		b.numbered = n
		boards[n.Number] = b
		r.hang(b, chats[b.Chat])
	})
	each(l, func(waiting *letter, n numbered) {
		waiting.numbered = n
		r.servers[waiting.Server].sideFor(waiting).receive(waiting)
	})
	each(l, func(w *row, n numbered) {
		w.numbered, w.board = n, boards[w.Board]
		r.line(w, chats[w.Chat])
	})
	return l.fault
}

type loader struct {
	*Relay
	fault error
}

// pointerTo lets each make a record of the kind that it is asked for.
type pointerTo[T any] interface {
	*T
	record
}

// each restores the records of one kind, in order.
func each[T any, Record pointerTo[T]](l *loader, restore func(Record, numbered)) {
	if l.fault != nil {
		return
	}
	rows, err := l.store.db.Query("SELECT number, fields FROM records WHERE kind = ? ORDER BY number", Record(nil).kind())
	if err != nil {
		l.fault = fmt.Errorf("reading %s: %w", l.options.Database, err)
		return
	}
	defer rows.Close()
	for rows.Next() {
		var n numbered
		var fields []byte
		loaded := Record(new(T))
		if err := cmp.Or(rows.Scan(&n.Number, &fields), json.Unmarshal(fields, loaded)); err != nil {
			l.fault = fmt.Errorf("record %d of %s is damaged (%w); remove the file and pair again", n.Number, l.options.Database, err)
			return
		}
		restore(loaded, n)
		l.progress.Last = max(l.progress.Last, n.Number)
	}
	l.fault = rows.Err()
}
