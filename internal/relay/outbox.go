package relay

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// A rank says what goes first, within a chat and between chats.
type rank int

const (
	foremost rank = iota // the Warden's and the relay's own
	urgent
	chatter
	leisure // menus, of which a fleet's update changes thousands at once
	ranks
)

// An act is what a row asks of Telegram. Which message that concerns is found out when its turn comes.
type act string

const (
	write    act = ""         // sends a part, or edits the one that its board has at Index
	remark   act = "remark"   // replies quietly to its board
	unbutton act = "unbutton" // of its board, or of Message
	detach   act = "detach"   // deletes its board's files
	trim     act = "trim"     // deletes its board's parts from Index on
	erase    act = "erase"    // deletes Message
	setMenu  act = "menu"
)

// A row is one call to Telegram that waits, so a failure or a crash repeats no more than that.
type row struct {
	numbered
	Chat                           int64
	Server, Board                  int64 `json:",omitempty"`
	Warden                         bool  `json:",omitempty"`
	Act                            act   `json:",omitempty"`
	Rank                           rank  `json:",omitempty"`
	Topic, ReplyTo, Index, Message int   `json:",omitempty"`
	part
	// More says that the next row continues this one. Place is its turn among its sender's.
	More   bool `json:",omitempty"`
	Place  int64
	Queued time.Time
	// Confirms is the key that its sender is told once Telegram has taken it.
	Confirms string `json:",omitempty"`

	board   *board
	side    *side // nil for the relay's own
	backlog *backlog
	size    int
	// A secret row is never saved.
	secret, plain, gone bool
}

// A queue is a chat's rows. One at a time is with Telegram, so that they arrive in order.
type queue struct {
	rows    []*row
	own     backlog
	sending *row
	sent    chan struct{} // made when a tap waits for that row
	// era changes when the ids of the chat's messages lose their meaning.
	era      int
	failures int
	paused   time.Time
	listed   [ranks]bool
	waking   alarm
	pace
}

// The outbox has a line of chats for each rank. An idle chat is in none, and costs nothing.
type outbox struct {
	ready    [ranks][]*chat
	overall  *rate.Limiter
	resuming alarm
	sending  int
	asides   int
	bytes    int
	served   int64
}

func (r *Relay) enqueue(c *chat, w row) *row {
	w.numbered, w.Chat, w.Queued = r.next(), c.Number, time.Now()
	w.Place = cmp.Or(w.Place, w.Number)
	if w.board != nil {
		w.Board = w.board.Number
	}
	r.line(&w, c)
	r.saveRow(&w)
	r.wake(c)
	return &w
}

func (r *Relay) saveRow(w *row) {
	if !w.secret {
		r.store.save(w)
	}
}

func (r *Relay) line(w *row, c *chat) {
	w.backlog, w.size = &c.own, w.bytes()
	if s := r.servers[w.Server]; s != nil {
		w.side = s.side(w.Warden)
		w.backlog = &w.side.backlog
	}
	w.backlog.rows++
	w.backlog.bytes += w.size
	r.bytes += w.size
	c.rows = append(c.rows, w)
}

// dropRows takes rows out of a chat's queue, and lets go of whatever waited for them.
func (r *Relay) dropRows(c *chat, unwanted func(*row) bool) {
	dropped := only(c.rows, unwanted)
	if len(dropped) == 0 {
		return
	}
	for _, w := range dropped {
		w.gone = true
		w.backlog.rows--
		w.backlog.bytes -= w.size
		r.bytes -= w.size
		r.store.forget(w)
	}
	c.rows = slices.DeleteFunc(c.rows, func(w *row) bool { return w.gone })
	for _, w := range dropped {
		if w.board != nil {
			r.release(w.board)
		}
		if w.side != nil {
			r.acknowledge(w.side)
			r.deliver(w.side)
		}
	}
	if len(c.rows) == 0 && len(c.servers) == 0 {
		delete(r.chats, c.ID)
		r.store.forget(c)
	}
	r.wake(c)
}

// first returns the row whose turn it is. Workers take turns, so that one cannot drown the others.
func (c *chat) first() *row {
	return slices.MinFunc(c.rows, func(a, b *row) int {
		if a.Rank == b.Rank && a.Rank != foremost && a.backlog.served != b.backlog.served {
			return cmp.Compare(a.backlog.served, b.backlog.served)
		}
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Place, b.Place), cmp.Compare(a.Number, b.Number))
	})
}

// due returns the row that a chat may send now, if any, and sets an alarm for one that must wait.
func (r *Relay) due(c *chat) *row {
	if c.sending != nil || len(c.rows) == 0 {
		return nil
	}
	w, wait := c.first(), time.Until(c.paused)
	if r.isPaced() {
		wait = max(wait, c.pace.wait(w.Rank))
	}
	if wait > 0 {
		r.set(&c.waking, wait, func() { r.wake(c) })
		return nil
	}
	return w
}

func (r *Relay) wake(c *chat) {
	if w := r.due(c); w != nil && !c.listed[w.Rank] {
		c.listed[w.Rank] = true
		r.ready[w.Rank] = append(r.ready[w.Rank], c)
	}
}

// resume ends a pause that failures have caused. One that Telegram asked for is not counted among them.
func (r *Relay) resume(c *chat) {
	if c.failures > 0 {
		c.failures, c.paused = 0, time.Time{}
	}
	r.wake(c)
}

// dispatch starts as many calls as the rates allow.
func (r *Relay) dispatch() {
	for r.bot != nil && !r.stopping && r.sending < maxSending {
		at := rank(slices.IndexFunc(r.ready[:], func(line []*chat) bool { return len(line) > 0 }))
		if at < 0 {
			return
		}
		if wait := waitFor(r.overall, 1); r.isPaced() && wait > 0 {
			if !r.resuming.isSet() {
				r.set(&r.resuming, wait, func() {})
			}
			return
		}
		c := r.ready[at][0]
		r.ready[at] = r.ready[at][1:]
		c.listed[at] = false
		if w := r.due(c); w != nil && w.Rank <= at {
			r.start(c, w)
		} else {
			r.wake(c)
		}
	}
}
