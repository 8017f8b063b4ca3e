package telegram

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/go-telegram/bot/models"
)

// Telegram's limits. Text is counted in UTF-16 units, as by Formatted.Length.
const (
	MaxText       = 4096
	MaxEntities   = 100
	MaxButtonData = 64 // bytes
	maxTapAnswer  = 200
)

// generalTopic has an id, but Telegram refuses a message that names it.
const generalTopic = 1

// A Place is a chat, and in a forum one of its topics.
type Place struct {
	Chat  int64
	Topic int
}

// A Button is tapped to send its Data to the bot.
type Button struct {
	Label string `json:"text"`
	Data  string `json:"callback_data"`
}

// A Message is text to send, or the caption of a file.
type Message struct {
	Formatted
	Buttons   [][]Button // by row
	ReplyTo   int        // a message of the same chat, which may be gone
	Silent    bool       // arrives without a sound
	Protected bool       // cannot be forwarded or saved
}

// A File is a picture or document to upload.
type File struct {
	Name    string
	Content []byte
}

// name is shown in the chat and travels in a header, so it keeps only plain characters.
func (f File) name() string {
	name := []rune(cmp.Or(f.Name, "file"))
	name = name[max(0, len(name)-60):]
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) && !isHidden(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, string(name))
}

// GetMe returns the bot's own account.
func (c *Client) GetMe(ctx context.Context) (me models.User, err error) {
	err = c.call(ctx, "getMe", fields{}, &me)
	return me, err
}

// GetWebhookInfo says where updates go instead of to GetUpdates; nowhere, if its URL is empty.
func (c *Client) GetWebhookInfo(ctx context.Context) (info models.WebhookInfo, err error) {
	err = c.call(ctx, "getWebhookInfo", fields{}, &info)
	return info, err
}

// DeleteWebhook keeps the updates that are waiting.
func (c *Client) DeleteWebhook(ctx context.Context) error {
	return c.call(ctx, "deleteWebhook", fields{}, nil)
}

// SendMessage returns the id of the new message.
func (c *Client) SendMessage(ctx context.Context, to Place, message Message) (int, error) {
	return c.send(ctx, "sendMessage", to.fields().text(message.Formatted), message)
}

// SendPhoto returns the id of the new message. The caption may be empty.
func (c *Client) SendPhoto(ctx context.Context, to Place, photo File, caption Message) (int, error) {
	return c.send(ctx, "sendPhoto", to.fields().file("photo", photo, caption.Formatted), caption)
}

// SendDocument returns the id of the new message. The caption may be empty.
func (c *Client) SendDocument(ctx context.Context, to Place, document File, caption Message) (int, error) {
	return c.send(ctx, "sendDocument", to.fields().file("document", document, caption.Formatted), caption)
}

func (c *Client) send(ctx context.Context, method string, request fields, message Message) (int, error) {
	if message.ReplyTo != 0 {
		request["reply_parameters"] = fields{"message_id": message.ReplyTo, "allow_sending_without_reply": true}
	}
	if message.Silent {
		request["disable_notification"] = true
	}
	if message.Protected {
		request["protect_content"] = true
	}
	var sent models.MessageID
	err := c.call(ctx, method, request.buttons(message.Buttons), &sent)
	return sent.ID, err
}

// EditMessageText replaces both text and buttons. To change nothing is no error.
func (c *Client) EditMessageText(ctx context.Context, chat int64, message int, text Formatted, buttons [][]Button) error {
	return c.edit(ctx, "editMessageText", fields{"chat_id": chat, "message_id": message}.text(text).buttons(buttons))
}

// EditMessageReplyMarkup replaces the buttons, or with nil removes them. To change nothing is no error.
func (c *Client) EditMessageReplyMarkup(ctx context.Context, chat int64, message int, buttons [][]Button) error {
	return c.edit(ctx, "editMessageReplyMarkup", fields{"chat_id": chat, "message_id": message}.buttons(buttons))
}

func (c *Client) edit(ctx context.Context, method string, request fields) error {
	err := c.call(ctx, method, request, nil)
	if failed, ok := errors.AsType[*Error](err); ok && strings.Contains(failed.Description, "message is not modified") {
		return nil
	}
	return err
}

// DeleteMessage works for 48 hours after a message was sent.
func (c *Client) DeleteMessage(ctx context.Context, chat int64, message int) error {
	return c.call(ctx, "deleteMessage", fields{"chat_id": chat, "message_id": message}, nil)
}

// AnswerCallbackQuery stops a tapped button from spinning. As much of the text as fits is shown to
// whoever tapped: briefly, or as an alert until dismissed.
func (c *Client) AnswerCallbackQuery(ctx context.Context, tap, text string, alert bool) error {
	request := fields{"callback_query_id": tap}
	if parts := Split(Plain(text), MaxText-maxTapAnswer); len(parts) > 0 {
		request["text"], request["show_alert"] = parts[0].Text, alert
	}
	return c.call(ctx, "answerCallbackQuery", request, nil)
}

// SendChatAction shows a status such as typing, for five seconds or until the next message.
func (c *Client) SendChatAction(ctx context.Context, to Place, action models.ChatAction) error {
	request := to.fields()
	request["action"] = action
	return c.call(ctx, "sendChatAction", request, nil)
}

// SetMyCommands sets the command menu of one chat.
func (c *Client) SetMyCommands(ctx context.Context, chat int64, commands []models.BotCommand) error {
	commands = append([]models.BotCommand{}, commands...) // none is [], not null
	return c.call(ctx, "setMyCommands", fields{"commands": commands, "scope": fields{"type": "chat", "chat_id": chat}}, nil)
}

func (p Place) fields() fields {
	if p.Topic > generalTopic {
		return fields{"chat_id": p.Chat, "message_thread_id": p.Topic}
	}
	return fields{"chat_id": p.Chat}
}

// text turns link previews off, since a preview would fetch an address that a model wrote.
func (f fields) text(text Formatted) fields {
	f["text"], f["link_preview_options"] = text.Text, fields{"is_disabled": true}
	if len(text.Entities) > 0 {
		f["entities"] = text.Entities
	}
	return f
}

func (f fields) file(name string, file File, caption Formatted) fields {
	f[name] = file
	if caption.Text != "" {
		f["caption"] = caption.Text
	}
	if len(caption.Entities) > 0 {
		f["caption_entities"] = caption.Entities
	}
	return f
}

func (f fields) buttons(rows [][]Button) fields {
	if len(rows) > 0 {
		f["reply_markup"] = fields{"inline_keyboard": rows}
	}
	return f
}
