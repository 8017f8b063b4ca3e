package relay

import (
	"fmt"
	"slices"
	"time"

	"aromba/internal/relay/telegram"
)

const (
	// maxBoards is for each link, and for a chat's questions. Past it the oldest is given up.
	maxBoards   = 200
	longestLife = 31 * 24 * time.Hour
)

// A board is a message that may yet be tapped, changed or deleted. It keeps ids, and none of the text.
type board struct {
	numbered
	Chat   int64
	Server int64 // zero for the relay's own
	Warden bool
	Key    string
	Topic  int
	// Parts are its texts, in order, and Files the rest. A part that is missing is zero.
	Parts, Files []int
	// Live is set while its buttons count.
	Live, Secret, Final bool
	Until               time.Time
	Question            *question `json:",omitempty"`
	// Alert is the number of the Worker's alert that it shows.
	Alert int64 `json:",omitempty"`

	chat   *chat
	expiry alarm
	gone   bool
}

func (c *chat) boardsOf(d *side) []*board {
	return only(c.boards, func(b *board) bool { return b.Server == d.server.Number && b.Warden == d.isWardens() })
}

// keyed looks only among a link's own boards, so the Worker cannot touch a card.
func (c *chat) keyed(d *side, key string) *board {
	for _, b := range slices.Backward(c.boardsOf(d)) {
		if key != "" && b.Key == key && !b.isOver() {
			return b
		}
	}
	return nil
}

func (b *board) isOver() bool { return b.Final && !b.Live && !b.Secret }

func (b *board) rows() []*row { return only(b.chat.rows, func(w *row) bool { return w.board == b }) }

func (b *board) lastPart() int {
	if len(b.Parts) == 0 {
		return 0
	}
	return b.Parts[len(b.Parts)-1]
}

// row returns a row that acts on the board, in its sender's name.
func (b *board) row(act act) row {
	w := row{Act: act, board: b, Server: b.Server, Warden: b.Warden, Topic: b.Topic}
	if b.Server != 0 && !b.Warden {
		w.Rank = chatter
	}
	return w
}

func (r *Relay) newBoard(c *chat, b board) *board {
	others := only(c.boards, func(other *board) bool {
		return other.Server == b.Server && other.Warden == b.Warden && !other.isOver()
	})
	if len(others) >= maxBoards {
		// One without buttons is the least loss.
		oldest := others[max(0, slices.IndexFunc(others, func(other *board) bool { return !other.Live }))]
		r.void(oldest, fmt.Sprintf("Over %d cards were open, so this one's buttons no longer work.", maxBoards))
		r.retire(oldest)
	}
	b.numbered, b.Chat, b.Until = r.next(), c.Number, time.Now().Add(keep)
	r.hang(&b, c)
	return &b
}

func (r *Relay) hang(b *board, c *chat) {
	b.chat = c
	c.boards = append(c.boards, b)
	r.setExpiry(b)
}

// keepBoard saves a board, to last until the given time, or else for a day.
func (r *Relay) keepBoard(b *board, live bool, until time.Time) {
	if until.IsZero() {
		until = time.Now().Add(keep)
	} else if time.Until(until) > longestLife {
		until = time.Now().Add(longestLife)
	}
	b.Live, b.Until = live, until
	r.store.save(b)
	r.setExpiry(b)
}

func (r *Relay) setExpiry(b *board) {
	r.set(&b.expiry, time.Until(b.Until), func() {
		switch {
		case b.Question != nil:
			r.void(b, "Nobody answered this, so the message is dropped.")
		case b.Live || b.Secret:
			r.void(b, "This has expired, and its buttons no longer work.")
		default:
			r.retire(b)
		}
	})
}

// void takes a board's buttons away and quietly says why. A secret goes altogether. The key stays
// known, since the Warden may have more to say.
func (r *Relay) void(b *board, why string) {
	note, wasLive := b.row(remark), b.Live
	note.Text = telegram.Plain(why)
	if b.Secret {
		note.board = nil
		r.takeDown(b)
	} else if wasLive {
		b.Final = b.Final || b.Question != nil
		b.Question = nil
		r.keepBoard(b, false, time.Time{})
		r.enqueue(b.chat, b.row(unbutton))
	}
	if wasLive && b.Alert == 0 {
		r.enqueue(b.chat, note)
	}
}

// takeDown deletes a board's messages from the chat.
func (r *Relay) takeDown(b *board) {
	unsent := b.rows()
	b.Final, b.Secret = true, false
	r.keepBoard(b, false, time.Time{})
	r.enqueue(b.chat, b.row(detach))
	r.enqueue(b.chat, b.row(trim))
	r.dropRows(b.chat, func(w *row) bool { return slices.Contains(unsent, w) })
}

// abandon leaves nothing to tap, and no secret, of a server that has left.
func (r *Relay) abandon(b *board) {
	unsent := b.rows()
	if b.Secret || slices.ContainsFunc(unsent, func(w *row) bool { return w.Act == trim && w.Index == 0 }) {
		for _, message := range slices.Concat(b.Parts, b.Files) {
			r.enqueue(b.chat, row{Act: erase, Message: message})
		}
	} else if b.Live || len(unsent) > 0 {
		for _, message := range b.Parts { // an edit that is half done may have them on any
			r.enqueue(b.chat, row{Act: unbutton, Message: message})
		}
	}
	b.Live, b.Secret = false, false
	r.dropRows(b.chat, func(w *row) bool { return w.board == b })
	r.retire(b)
}

func (r *Relay) retire(b *board) {
	if !b.gone {
		b.Final = true
		r.store.save(b)
		r.release(b)
	}
}

// release forgets a board that is over, once nothing waits to be done to it.
func (r *Relay) release(b *board) {
	if b.isOver() && len(b.rows()) == 0 {
		b.gone = true
		b.expiry.stop()
		b.chat.boards = slices.DeleteFunc(b.chat.boards, func(other *board) bool { return other == b })
		r.store.forget(b)
	}
}
