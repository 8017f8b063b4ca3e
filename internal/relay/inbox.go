package relay

import (
	"slices"
	"time"

	"aromba/internal/link"
)

const (
	// window is how many letters a link has in hand at once.
	window        = 8
	maxInbox      = 2000
	maxInboxBytes = 1 << 20
	staleAfter    = 5 * time.Minute
	absentAfter   = 5 * time.Second
	// A letter is given up only after both this many lost links and this long.
	maxTries    = 10
	giveUpAfter = 10 * time.Minute
)

// A letter is a message on its way to a server: an order for the Warden, or else words for the Worker.
type letter struct {
	numbered
	Server               int64
	Text, Media, Order   string      `json:",omitempty"`
	Forwarded, IsCommand bool        `json:",omitempty"`
	By, About            link.Person `json:",omitzero"`
	Topic, Message       int
	Queued               time.Time
	// Fresh is when it was said, confirmed, or last in a server's hands.
	Fresh time.Time
	// Tries counts the links that were lost while it was first in line, since FirstTry.
	Tries    int       `json:",omitempty"`
	FirstTry time.Time `json:",omitzero"`
	// DraftMessage is the message that stands in for its answer, if there is one.
	DraftMessage int `json:",omitempty"`
	// Quoted is set once what was heard in it has been shown.
	Quoted bool `json:",omitempty"`

	delivered bool // on the present link
	note      note
	draft     draft
}

func (s *server) sideFor(l *letter) *side { return s.side(l.Order != "") }

func (l *letter) isStop() bool {
	command, _ := splitCommand(l.Text)
	return l.IsCommand && command == link.Stop
}

// receive puts /panic and /stop first, so that no full window holds them back.
func (d *side) receive(l *letter) {
	at := len(d.inbox)
	if l.Order == panicOrder {
		at = 0
	} else if l.isStop() {
		at = len(only(d.inbox, (*letter).isStop))
	}
	d.inbox = slices.Insert(d.inbox, at, l)
}

// address queues a copy of a letter for a server.
func (r *Relay) address(s *server, l letter) {
	d, bytes := s.sideFor(&l), 0
	for _, waiting := range d.inbox {
		bytes += len(waiting.Text)
	}
	isFirstPanic := l.Order == panicOrder && (len(d.inbox) == 0 || d.inbox[0].Order != panicOrder)
	if !isFirstPanic && (len(d.inbox) >= maxInbox || bytes >= maxInboxBytes) {
		r.tell(s.chat, l.Topic, "%s has too many messages waiting, so that one is dropped. Send it again when it has answered.", s.Name)
		return
	}
	l.numbered, l.Server, l.Queued = r.next(), s.Number, time.Now()
	d.receive(&l)
	r.store.save(&l)
	if s.Topic != l.Topic {
		s.Topic = l.Topic
		r.store.save(s)
	}
	r.deliver(d)
}

// deliver fills a link's window. A Worker whose answers cannot leave gets nothing more to answer.
func (r *Relay) deliver(d *side) {
	if !d.isOpen {
		r.noteAbsence(d)
		return
	}
	for i := 0; i < min(window, len(d.inbox)) && (d.isWardens() || !d.isBackedUp()); i++ {
		l := d.inbox[i]
		if l.delivered {
			continue
		} else if l.IsCommand && l.Order != panicOrder && time.Since(l.Fresh) > staleAfter {
			r.discard(d, l.Number)
			r.askIfStill(d.server, *l)
			i--
			continue
		}
		l.delivered, l.Fresh = true, time.Now()
		if d.isWardens() {
			r.send(d, link.Down{Order: &link.Order{Number: l.Number, Name: l.Order, By: l.By, About: l.About}})
			continue
		}
		r.send(d, link.Down{Said: &link.Said{
			Number: l.Number, Text: l.Text, Media: l.Media, HasAudio: l.note.ID != "",
			Forwarded: l.Forwarded, Room: d.server.chat.room(l.Topic),
		}})
		r.startTyping(d.server.chat)
	}
}

// discard takes a letter out of the inbox, and returns it if it was there.
func (r *Relay) discard(d *side, number int64) *letter {
	i := slices.IndexFunc(d.inbox, func(l *letter) bool { return l.Number == number })
	if i < 0 {
		return nil
	}
	l := d.inbox[i]
	d.inbox = slices.Delete(d.inbox, i, i+1)
	r.store.forget(l)
	r.endDraft(d.server.chat, l)
	return l
}

// answer swaps a letter for its reply. One that is answered again is only acknowledged.
func (r *Relay) answer(d *side, number int64, parts []part) error {
	if r.isOverfull(d, parts) {
		return errFull
	}
	r.send(d, link.Down{Taken: number})
	l := r.discard(d, number)
	if l == nil {
		return nil
	}
	c := d.server.chat
	if c.isGroup() {
		r.reply(c, l, parts, l.Message)
	} else {
		r.reply(c, l, parts, 0)
	}
	c.typing.stop()
	if len(c.busyTopics()) > 0 {
		r.startTyping(c)
	}
	r.deliver(d)
	return nil
}

// reply queues what a server says to a letter. Its first part is a reply to the given message, if any.
func (r *Relay) reply(c *chat, l *letter, parts []part, to int) {
	for i, p := range parts {
		r.enqueue(c, row{Server: l.Server, Rank: chatter, Topic: l.Topic, ReplyTo: to, part: p, More: i < len(parts)-1})
		to = 0
	}
}

// takeBack readies what a lost link had in hand for the next, but for a letter that seems to kill its reader.
func (r *Relay) takeBack(d *side) {
	for i, l := range only(d.inbox, func(l *letter) bool { return l.delivered }) {
		l.delivered, l.Fresh = false, time.Now()
		r.store.save(l)
		if i > 0 || d.isWardens() {
			continue
		}
		l.Tries++
		if l.Tries == 1 {
			l.FirstTry = l.Fresh
		} else if l.Tries >= maxTries && time.Since(l.FirstTry) >= giveUpAfter {
			r.giveUp(d, l, "broke off each time that it was given this message, so it is dropped.")
		}
	}
	r.noteAbsence(d)
}

// noteAbsence says once that messages wait for a link, unless it is back in a moment.
func (r *Relay) noteAbsence(d *side) {
	if len(d.inbox) == 0 || d.toldAbsent && !slices.ContainsFunc(d.inbox, (*letter).isUnheard) || d.absent.isSet() {
		return
	}
	r.set(&d.absent, absentAfter, func() {
		r.returnNotes(d)
		if d.toldAbsent {
			return
		}
		other := d.server.side(!d.isWardens())
		if d.toldAbsent = len(d.inbox) > 0; d.toldAbsent && !other.toldAbsent {
			r.tell(d.server.chat, d.server.Topic, "%s is not connected. Your message waits for it, for up to a day.", d.server.Name)
		}
	})
}

func (r *Relay) expireLetters(d *side) {
	old := only(d.inbox, func(l *letter) bool { return r.hasExpired(l.Queued) })
	for _, l := range old {
		r.discard(d, l.Number)
	}
	if len(old) > 0 {
		r.tell(d.server.chat, old[0].Topic, "%s has not answered in a day, so what waited that long is dropped.", d.server.Name)
		r.deliver(d)
	}
}

// giveUp drops a letter, and says why in a reply to it. The reason follows the server's name.
func (r *Relay) giveUp(d *side, l *letter, why string) {
	r.discard(d, l.Number)
	if told := r.tell(d.server.chat, l.Topic, "%s %s", d.server.Name, why); told != nil {
		told.ReplyTo = l.Message
	}
}

func (d *side) delivered(number int64) *letter {
	if at := slices.IndexFunc(d.inbox, func(l *letter) bool { return l.Number == number && l.delivered }); at >= 0 {
		return d.inbox[at]
	}
	return nil
}
