package relay

import (
	"errors"
	"slices"
	"time"

	"aromba/internal/link"
)

// A link with this much waiting for Telegram is not acknowledged until some has gone, which holds
// an honest sender back. One that sends on is dropped, at three times the rows or eight times the bytes.
const (
	backedUpRows  = 50
	backedUpBytes = 1 << 20
	// Once all links together have crowdedBytes waiting, a Worker may have only a little.
	crowdedBytes = 64 << 20
	littleBytes  = 16 << 10
)

var errFull = errors.New("too much of it waits for Telegram")

// A backlog is what one sender has waiting.
type backlog struct {
	rows, bytes int
	served      int64 // when its last message went, in the outbox's count
}

func (b *backlog) isBackedUp() bool { return b.rows >= backedUpRows || b.bytes >= backedUpBytes }

func (r *Relay) isOverfull(d *side, parts []part) bool {
	bytes := d.bytes
	for _, p := range parts {
		bytes += p.bytes()
	}
	isCrowdedOut := r.bytes > crowdedBytes && !d.isWardens() && bytes > littleBytes
	return d.rows >= 3*backedUpRows || bytes > 8*backedUpBytes || isCrowdedOut
}

func (r *Relay) post(d *side, post link.Post, parts []part) error {
	s := d.server
	if s.chat == nil && !d.isWardens() {
		d.tooEarly = true
		return nil
	}
	if s.chat != nil && post.ID != d.LastPost && post.ID != d.secretPost {
		if r.isOverfull(d, parts) {
			return errFull
		}
		// A restart loses a secret that has not gone yet, so its repeat must then count as new.
		d.secretPost = ""
		if post.Secret {
			d.secretPost = post.ID
		} else {
			d.LastPost = post.ID
			r.store.save(s)
		}
		if d.isWardens() {
			s.busyUntil = time.Time{}
		}
		r.show(d, post, parts)
	}
	d.unacknowledged = post.ID
	r.acknowledge(d)
	return nil
}

// acknowledge lets a link post again, if there is room and its last post is safe.
func (r *Relay) acknowledge(d *side) {
	if d.unacknowledged == "" || d.isBackedUp() {
		return
	}
	if d.unacknowledged == d.secretPost && slices.ContainsFunc(d.server.chat.rows, func(w *row) bool {
		return w.secret && w.Server == d.server.Number && w.Index >= len(w.board.Parts)
	}) {
		return
	}
	r.send(d, link.Down{Posted: d.unacknowledged})
	d.unacknowledged = ""
}

func (r *Relay) show(d *side, post link.Post, parts []part) {
	s, c := d.server, d.server.chat
	like := row{Server: s.Number, Warden: d.isWardens(), Rank: chatter, Topic: s.Topic}
	if like.Warden {
		like.Rank = foremost
	} else if post.Urgent {
		like.Rank = urgent
	}
	if topic, found := c.topicOf(post.Room); found {
		like.Topic = topic
	}
	live := len(parts) > 0 && parts[len(parts)-1].Buttons != nil
	b := c.keyed(d, post.Key)
	isEdit := b != nil
	switch {
	case !isEdit && (post.Delete || post.Final && post.Key != "" || len(parts) == 0):
		return
	case post.Delete:
		r.takeDown(b)
		return
	case !isEdit && (post.Key != "" || post.Secret || live):
		b = r.newBoard(c, board{Server: s.Number, Warden: like.Warden, Key: post.Key, Topic: like.Topic})
	}
	var superseded []*row
	if b != nil {
		like.board, like.Topic = b, b.Topic
		if len(parts) == 0 && b.Live {
			r.enqueue(c, b.row(unbutton))
		} else if len(parts) > 0 {
			b.Secret = post.Secret
			superseded = b.rows()
		}
		b.Final = post.Final
		if post.Alert != nil {
			b.Alert = post.Alert.Number
			post.Until = time.Now().Add(longestLife)
		}
		r.keepBoard(b, live, post.Until)
	}
	// An edit takes the place in line of what it supersedes, so that a run of them cannot starve it.
	if waiting := only(superseded, func(w *row) bool { return w != c.sending }); len(waiting) > 0 {
		like.Place = waiting[0].Place
	}
	add := func(act act, index int, p part, more bool) {
		w := like
		w.Act, w.Index, w.part, w.More = act, index, p, more
		w.secret = post.Secret && act == write
		if post.Confirm && act == write && !more {
			w.Confirms = post.Key
		}
		r.enqueue(c, w)
	}
	// A new picture would be a new message, so an alert keeps its first.
	if isEdit && len(parts) > 0 && (b.Alert == 0 || len(post.Picture) > 0) {
		add(detach, 0, part{}, true)
	}
	texts := 0
	for i, p := range parts {
		add(write, texts, p, i < len(parts)-1)
		if p.File == nil {
			texts++
		}
	}
	if isEdit && len(parts) > 0 {
		add(trim, texts, part{}, false)
	}
	if len(superseded) > 0 {
		r.dropRows(c, func(w *row) bool { return slices.Contains(superseded, w) })
	} else if b != nil {
		r.release(b)
	}
}
