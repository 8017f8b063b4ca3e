package faketelegram

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"
	"golang.org/x/time/rate"
)

const private, group, supergroup = "private", "group", "supergroup"

// A User is a person, or the bot.
type User struct {
	ID             int64
	Name, Username string
	IsBot          bool
}

// A Chat is one that the bot is or was in. Any user may speak in it.
type Chat struct {
	ID int64

	server      *Server
	kind, title string
	status      string // the bot's: member, left or kicked
	upgradedTo  int64
	topics      map[int]*topic // nil outside a forum
	messages    []*Message     // by ID, from 1; nil once deleted
	actions     []Action
	drafts      []Message
	changed     signal

	second, minute *rate.Limiter
}

type topic struct{ closed, deleted bool }

// An Action is a status that the bot showed, such as "typing".
type Action struct {
	Name  string
	Topic int
}

// User makes a person. Their username is their name in lower case.
func (s *Server) User(name string) User {
	return User{ID: locked(s, s.newID), Name: name, Username: strings.ToLower(name)}
}

// Private returns the chat between a person and the bot.
func (s *Server) Private(user User) *Chat {
	return locked(s, func() *Chat {
		if chat := s.chats[user.ID]; chat != nil {
			return chat
		}
		return s.newChat(user.ID, private, user.Name)
	})
}

// Group makes a basic group that the bot is in.
func (s *Server) Group(title string) *Chat {
	return locked(s, func() *Chat { return s.newChat(-s.newID(), group, title) })
}

// Forum makes a supergroup with topics that the bot is in.
func (s *Server) Forum(title string) *Chat {
	return locked(s, func() *Chat {
		forum := s.newSupergroup(title)
		forum.topics = map[int]*topic{}
		forum.messages = make([]*Message, generalTopic) // so that no other topic gets its id
		return forum
	})
}

func (s *Server) newSupergroup(title string) *Chat {
	return s.newChat(-1_000_000_000_000-s.newID(), supergroup, title)
}

func (s *Server) newChat(id int64, kind, title string) *Chat {
	s.chats[id] = &Chat{ID: id, server: s, kind: kind, title: title, status: "member"}
	return s.chats[id]
}

// Messages returns the chat as it now stands, oldest first.
func (c *Chat) Messages() []Message { return c.since(0, func(*Message) bool { return true }) }

// FromBot returns the bot's messages as they now stand, oldest first.
func (c *Chat) FromBot() []Message { return c.since(0, isBots) }

// FromBotAfter is FromBot for those with an ID above the given one.
func (c *Chat) FromBotAfter(id int) []Message { return c.since(id, isBots) }

// Message returns one message as it now stands, or false if it is deleted.
func (c *Chat) Message(id int) (Message, bool) {
	c.server.mutex.Lock()
	defer c.server.mutex.Unlock()
	if message, _ := c.find(id, ""); message != nil {
		return *message, true
	}
	return Message{}, false
}

func isBots(message *Message) bool { return message.From.IsBot }

func (c *Chat) since(id int, wanted func(*Message) bool) (messages []Message) {
	c.server.mutex.Lock()
	defer c.server.mutex.Unlock()
	for _, message := range c.messages[min(id, len(c.messages)):] {
		if message != nil && wanted(message) {
			messages = append(messages, *message)
		}
	}
	return messages
}

// Actions returns every status that the bot has shown.
func (c *Chat) Actions() []Action {
	return locked(c.server, func() []Action { return slices.Clone(c.actions) })
}

// Drafts returns every draft that the bot has shown.
func (c *Chat) Drafts() []Message {
	return locked(c.server, func() []Message { return slices.Clone(c.drafts) })
}

// Commands returns the menu that the chat shows.
func (c *Chat) Commands() []models.BotCommand {
	return locked(c.server, func() []models.BotCommand {
		if own := c.server.menus[fmt.Sprint("chat", c.ID)]; len(own) > 0 {
			return own
		}
		return c.server.menus["default"]
	})
}

// Await returns once done does, asking it again after each change in this chat. Its error shows
// how the chat ends.
func (c *Chat) Await(ctx context.Context, done func() bool) error {
	err := c.server.await(ctx, &c.changed, done)
	if err != nil {
		messages := c.Messages()
		for _, message := range messages[max(0, len(messages)-20):] {
			err = fmt.Errorf("%w\n%v", err, message)
		}
	}
	return err
}

// AwaitBot returns the bot's first message that has an ID above after and matches, if only once
// it is edited.
func (c *Chat) AwaitBot(ctx context.Context, after int, matches func(Message) bool) (found Message, err error) {
	err = c.Await(ctx, func() bool {
		messages := c.since(after, isBots)
		if i := slices.IndexFunc(messages, matches); i >= 0 {
			found = messages[i]
		}
		return found.ID != 0
	})
	return found, err
}

func (c *Chat) change(do func()) { c.server.change(func() { do(); c.changed.fire() }) }

func (c *Chat) add(message Message) *Message {
	message.ID, message.chat = len(c.messages)+1, c
	if message.Date.IsZero() {
		message.Date = c.server.now()
	}
	c.messages = append(c.messages, &message)
	return &message
}

func (c *Chat) wire() object {
	if c.kind == private {
		return object{"id": c.ID, "type": c.kind, "first_name": c.title}
	}
	chat := object{"id": c.ID, "type": c.kind, "title": c.title}
	if c.topics != nil {
		chat["is_forum"] = true
	}
	return chat
}

func (u User) wire() object {
	user := object{"id": u.ID, "is_bot": u.IsBot, "first_name": u.Name}
	if u.Username != "" {
		user["username"] = u.Username
	}
	return user
}
