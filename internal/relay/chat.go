package relay

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"aromba/internal/relay/telegram"
)

// maxOwn caps the relay's own messages that wait for a chat.
const maxOwn = 200

// A chat is one that has servers, or has yet to hear that its last one left.
type chat struct {
	numbered
	ID int64 // Telegram's, which changes when a group becomes a supergroup
	// Title is empty for a private chat.
	Title   string
	Blocked bool
	Menu    hash // of the one that it shows

	servers []*server
	boards  []*board
	typing  alarm
	queue
	drafting
}

func (c *chat) isGroup() bool { return c.Title != "" }

// room names a place in a group to the Worker, and outlasts a change of the group's id.
func (c *chat) room(topic int) string {
	if !c.isGroup() {
		return ""
	}
	return fmt.Sprintf("%d/%d", c.Number, topic)
}

// topicOf returns the topic of one of the chat's rooms.
func (c *chat) topicOf(room string) (topic int, found bool) {
	_, number, _ := strings.Cut(room, "/")
	topic, err := strconv.Atoi(number)
	return topic, err == nil && topic >= 0 && topic <= math.MaxInt32 && room == c.room(topic)
}

func (c *chat) named(name string) *server {
	if i := slices.IndexFunc(c.servers, func(s *server) bool { return s.Name == name }); i >= 0 {
		return c.servers[i]
	}
	return nil
}

// only returns those of the items that are wanted, in a new slice.
func only[T any](items []T, wanted func(T) bool) (kept []T) {
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// tell says something in the relay's own voice, which bears no mark. It returns the last row, if any.
func (r *Relay) tell(c *chat, topic int, format string, values ...any) (last *row) {
	for _, text := range telegram.Split(telegram.Plain(fmt.Sprintf(format, values...)), 0) {
		if c.own.rows < maxOwn {
			last = r.enqueue(c, row{Topic: topic, part: part{Text: text}})
		}
	}
	return last
}

func (r *Relay) setBlocked(c *chat, blocked bool) {
	if c.Blocked == blocked {
		return
	}
	c.Blocked = blocked
	r.changeChat(c)
	if !blocked {
		r.resume(c)
	}
}

func (r *Relay) changeChat(c *chat) {
	r.store.save(c)
	for _, s := range c.servers {
		r.describe(s)
	}
}

// migrate follows a group that has become a supergroup, and reports whether it could.
func (r *Relay) migrate(c *chat, to int64) bool {
	if other := r.chats[to]; other != nil {
		return other == c
	}
	delete(r.chats, c.ID)
	c.ID = to
	r.chats[to] = c
	r.loseMessages(c)
	r.resume(c)
	return true
}

// loseMessages forgets the ids of a chat's messages, which mean nothing in a new supergroup or to another bot.
func (r *Relay) loseMessages(c *chat) {
	c.era++
	r.dropRows(c, func(w *row) bool { return w.Message != 0 })
	for _, w := range c.rows {
		w.ReplyTo = 0
		r.saveRow(w)
	}
	hadCards := false
	for _, b := range c.boards {
		hadCards = hadCards || b.Live && b.Warden && len(b.Parts) > 0
		b.Parts, b.Files = nil, nil
		r.store.save(b)
	}
	for _, s := range c.servers {
		s.Joined = 0
		r.store.save(s)
		for _, l := range only(s.worker.inbox, func(l *letter) bool { return l.DraftMessage != 0 }) {
			l.DraftMessage = 0
			r.store.save(l)
		}
	}
	if hadCards {
		r.tell(c, 0, "The chat has moved, and earlier buttons no longer work. /cards shows the cards that wait.")
	}
	if r.chats[c.ID] == c {
		c.Menu = ""
		r.store.save(c)
		r.renewMenu(c)
	}
}

// loseTopic moves on from a topic that is closed or deleted, and returns where a server's messages now go.
func (r *Relay) loseTopic(c *chat, topic int, sender *server) int {
	for _, s := range c.servers {
		if s.Home == topic {
			s.Home = 0
		}
		if s.Topic == topic {
			s.Topic = s.Home
		}
		r.store.save(s)
	}
	if sender == nil {
		return 0
	}
	return sender.Topic
}
