package telegram

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/go-telegram/bot/models"
)

// A Kind is what an Event is about.
type Kind int

const (
	Ignored  Kind = iota // a notice, such as of a new member or a pinned message
	Said                 // Text, or Media with Text as its caption
	Edited               // as Said, for a Message that came before
	Tapped               // a button of Message, whose data is Text
	Added                // the bot was let into the chat, or unblocked
	Removed              // the bot was put out of the chat, or blocked
	Upgraded             // the group OldChat became the supergroup NewChat; comes once from each
)

// An Event is what a relay needs of an update.
type Event struct {
	Kind Kind
	Place
	Private   bool
	Title     string      // of a group
	From      models.User // zero for someone who speaks as a group or a channel
	Message   int
	Date      time.Time // when it was said or edited, by this machine's clock; Telegram dates no tap
	Text      string
	Media     string // Telegram's word for what is not text: "sticker", "photo", "voice", ...
	Forwarded bool   // the words are not the sender's own: forwarded, or written by an inline bot
	Author    int64  // of what was forwarded, unless they are hidden
	Tap       string // for AnswerCallbackQuery

	Voice Attachment // if that is the Media

	ReplyTo     int // the message that this one answers
	ReplyToUser models.User
	ReplyToText string

	OldChat, NewChat int64
}

// incoming stands in for models.Message: decoding that once leaves nearly a megabyte of type
// information in memory, and fails on a fault in any of a hundred fields that nothing here reads.
type incoming struct {
	ID   int `json:"message_id"`
	Chat struct {
		ID          int64
		Type, Title string
	}
	From          models.User
	Date          int64
	Text, Caption string
	Voice         Attachment
	EditDate      int64     `json:"edit_date"`
	Thread        int       `json:"message_thread_id"`
	InTopic       bool      `json:"is_topic_message"`
	SenderChat    *struct{} `json:"sender_chat"`
	ForwardOrigin *origin   `json:"forward_origin"`
	ViaBot        *struct{} `json:"via_bot"`
	TopicCreated  *struct{} `json:"forum_topic_created"`
	ReplyTo       *incoming `json:"reply_to_message"`
	MigrateTo     int64     `json:"migrate_to_chat_id"`
	MigrateFrom   int64     `json:"migrate_from_chat_id"`
	Member        struct {
		Status   string
		IsMember bool `json:"is_member"`
	} `json:"new_chat_member"`
}

type origin struct {
	User struct{ ID int64 } `json:"sender_user"`
}

// An animation is also a document, and a venue a location, so the order matters.
var media = []string{"sticker", "live_photo", "photo", "voice", "video_note", "video", "animation", "audio", "document", "contact",
	"venue", "location", "poll", "dice", "story", "game", "checklist", "paid_media", "rich_message"}

// Read parses the update. One that cannot be read should still be confirmed.
func (u Update) Read() (Event, error) {
	var update struct {
		Message json.RawMessage
		Edited  json.RawMessage `json:"edited_message"`
		Member  *incoming       `json:"my_chat_member"`
		Tap     *struct {
			ID, Data string
			From     models.User
			Message  incoming
		} `json:"callback_query"`
	}
	var event Event
	err := json.Unmarshal(u.Raw, &update)
	switch {
	case err != nil:
	case update.Message != nil:
		event, err = readMessage(Said, update.Message)
	case update.Edited != nil:
		event, err = readMessage(Edited, update.Edited)
	case update.Tap != nil:
		event = update.Tap.Message.event(Tapped)
		event.From, event.Tap, event.Text, event.Date = update.Tap.From, update.Tap.ID, update.Tap.Data, time.Time{}
	case update.Member != nil:
		event = update.Member.event(Added)
		if now := update.Member.Member; now.Status == "left" || now.Status == "kicked" || now.Status == "restricted" && !now.IsMember {
			event.Kind = Removed
		}
	}
	if err != nil {
		return Event{}, fmt.Errorf("update %d cannot be read: %w", u.ID, err)
	} else if !event.Date.IsZero() {
		event.Date = event.Date.Add(u.Ahead)
	}
	return event, nil
}

func readMessage(kind Kind, raw json.RawMessage) (Event, error) {
	var message incoming
	var present map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(raw, &message), json.Unmarshal(raw, &present)); err != nil {
		return Event{}, err
	}
	event := message.event(kind)
	for _, name := range media {
		if event.Media == "" && present[name] != nil {
			event.Media = name
		}
	}
	switch {
	case message.MigrateTo != 0 || message.MigrateFrom != 0:
		event.Kind = Upgraded
		event.OldChat, event.NewChat = cmp.Or(message.MigrateFrom, event.Chat), cmp.Or(message.MigrateTo, event.Chat)
	case event.Text == "" && event.Media == "":
		event.Kind = Ignored
	}
	return event, nil
}

func (m *incoming) event(kind Kind) Event {
	event := Event{
		Kind: kind, Place: Place{Chat: m.Chat.ID}, Private: m.Chat.Type == "private", Title: m.Chat.Title,
		From: m.sender(), Message: m.ID, Date: time.Unix(cmp.Or(m.EditDate, m.Date), 0),
		Text: cmp.Or(m.Text, m.Caption), Forwarded: m.ForwardOrigin != nil || m.ViaBot != nil, Voice: m.Voice,
	}
	// A chain of replies has a thread id too, to which nothing can be sent.
	if m.InTopic && m.Thread != generalTopic {
		event.Topic = m.Thread
	}
	// In a topic, a message that answers none is given as a reply to the topic's opening.
	if m.ReplyTo != nil && m.ReplyTo.TopicCreated == nil {
		event.ReplyTo, event.ReplyToUser = m.ReplyTo.ID, m.ReplyTo.sender()
		event.ReplyToText = cmp.Or(m.ReplyTo.Text, m.ReplyTo.Caption)
	}
	if m.ForwardOrigin != nil {
		event.Author = m.ForwardOrigin.User.ID
	}
	return event
}

// sender hides the one account that Telegram lends to all anonymous administrators.
func (m *incoming) sender() models.User {
	if m.SenderChat != nil {
		return models.User{}
	}
	return m.From
}

// Addressed takes the bot's name out of a text that begins "/command@bot", and reports false if the
// command names another bot. Any other text is returned as it is.
func Addressed(text, bot string) (string, bool) {
	word := text
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		word = text[:end]
	}
	command, named, found := strings.Cut(word, "@")
	if !found || strings.LastIndexByte(word, '/') != 0 {
		return text, true
	}
	return command + text[len(word):], strings.EqualFold(named, bot)
}
