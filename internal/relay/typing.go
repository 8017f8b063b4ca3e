package relay

import (
	"slices"
	"time"

	"aromba/internal/relay/telegram"
)

// Typing is shown only for an answer that takes a while, and not for ever.
const (
	typingAfter = 300 * time.Millisecond
	typingLasts = 5 * time.Second
	typingMost  = 5 * time.Minute
)

// busyTopics returns where someone waits for a server that is at work.
func (c *chat) busyTopics() (topics []int) {
	for _, s := range c.servers {
		if inbox := s.worker.inbox; len(inbox) > 0 && inbox[0].delivered && time.Since(inbox[0].Fresh) < typingMost {
			topics = append(topics, inbox[0].Topic)
		} else if time.Now().Before(s.busyUntil) {
			topics = append(topics, s.Topic)
		}
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

func (r *Relay) startTyping(c *chat) {
	if !c.typing.isSet() {
		r.set(&c.typing, typingAfter, func() { r.showTyping(c) })
	}
}

func (r *Relay) showTyping(c *chat) {
	topics := c.busyTopics()
	if len(topics) > 0 {
		r.set(&c.typing, typingLasts-time.Second/2, func() { r.showTyping(c) })
	}
	// It gives way to messages, wherever Telegram's rate binds.
	for _, topic := range topics {
		if !c.Blocked && time.Now().After(c.paused) && (!r.isPaced() || r.overall.Allow()) {
			place := telegram.Place{Chat: c.ID, Topic: topic}
			r.aside(func(client *telegram.Client) { client.SendChatAction(r.life, place, "typing") })
		}
	}
}
