package faketelegram

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	generalTopic = 1
	tapLife      = 15 * time.Second // not published; bots report about this
)

// carryOut runs a method, with the mutex held.
func (s *Server) carryOut(method string, r *request) (any, *refusal) {
	if r.ParseMode != "" {
		return nil, fault("parse_mode lets text be taken for markup; send entities")
	}
	switch method {
	case "getMe":
		me := s.Bot.wire()
		me["can_join_groups"], me["can_read_all_group_messages"] = true, !s.privacy
		return me, nil
	case "getUpdates":
		return s.getUpdates(r)
	case "getWebhookInfo":
		return object{"url": s.webhook, "has_custom_certificate": false, "pending_update_count": len(s.updates)}, nil
	case "setWebhook", "deleteWebhook":
		s.setWebhook(r.URL)
		if r.DropPending {
			s.updates = nil
		}
		return true, nil
	case "answerCallbackQuery":
		return true, s.answer(r)
	case "setMyCommands":
		return true, s.setCommands(r)
	case "getFile":
		if content, found := s.files[r.FileID]; found {
			return object{"file_id": r.FileID, "file_unique_id": r.FileID, "file_size": len(content), "file_path": "files/" + r.FileID}, nil
		}
		return nil, fault("invalid file_id")
	}
	do, known := inChat[method]
	if !known {
		return nil, fault("this fake does not carry out %s", method)
	}
	chat, refused := s.reach(r.ChatID)
	if refused != nil {
		return nil, refused
	}
	defer chat.changed.fire()
	return do(chat, r)
}

var inChat = map[string]func(*Chat, *request) (any, *refusal){
	"sendMessage": func(c *Chat, r *request) (any, *refusal) {
		return c.send(r, Message{Text: r.Text, Entities: r.Entities, PreviewOff: r.previewOff()}, checkText(r))
	},
	"sendMessageDraft": func(c *Chat, r *request) (any, *refusal) {
		if c.kind != private || r.Draft == 0 {
			return nil, fault("a draft needs a private chat and an id")
		} else if refused := cmp.Or(checkText(r), c.pace()); refused != nil {
			return nil, refused
		}
		c.drafts = append(c.drafts, Message{Text: r.Text, Entities: r.Entities})
		return true, nil
	},
	"sendPhoto": func(c *Chat, r *request) (any, *refusal) {
		photo := r.files["photo"]
		return c.send(r, Message{Text: r.Caption, Entities: r.CaptionEntities, Photo: photo}, cmp.Or(checkPhoto(photo), checkCaption(r)))
	},
	"sendDocument": func(c *Chat, r *request) (any, *refusal) {
		file := r.files["document"]
		return c.send(r, Message{Text: r.Caption, Entities: r.CaptionEntities, Document: file}, cmp.Or(checkFile(file), checkCaption(r)))
	},
	"editMessageText": func(c *Chat, r *request) (any, *refusal) {
		return c.edit(r, func(message *Message) *refusal {
			if message.Photo != nil || message.Document != nil {
				return fault("there is no text in the message to edit")
			}
			message.Text, message.Entities, message.PreviewOff = r.Text, r.Entities, r.previewOff()
			return checkText(r)
		})
	},
	"editMessageReplyMarkup": func(c *Chat, r *request) (any, *refusal) {
		return c.edit(r, func(*Message) *refusal { return nil })
	},
	"deleteMessage": func(c *Chat, r *request) (any, *refusal) {
		message, refused := c.find(r.MessageID, "message to delete not found")
		if refused != nil {
			return nil, refused
		} else if c.server.now().Sub(message.Date) > 48*time.Hour || !message.From.IsBot && c.kind != private {
			return nil, refuse(http.StatusBadRequest, "message can't be deleted")
		}
		c.messages[r.MessageID-1] = nil
		return true, nil
	},
	"sendChatAction": func(c *Chat, r *request) (any, *refusal) {
		if !slices.Contains(actions, r.Action) {
			return nil, fault("wrong parameter action in request")
		} else if refused := c.checkTopic(r.Thread); refused != nil {
			return nil, refused
		}
		c.actions = append(c.actions, Action{Name: r.Action, Topic: r.Thread})
		return true, nil
	},
	"leaveChat": func(c *Chat, r *request) (any, *refusal) {
		if c.kind == private {
			return nil, fault("chat member status can't be changed in private chats")
		}
		c.setStatus(c.server.Bot, "left")
		return true, nil
	},
}

func (r *request) previewOff() bool { return r.Preview.IsDisabled != nil && *r.Preview.IsDisabled }

// reach finds a chat that the bot may write in.
func (s *Server) reach(id any) (*Chat, *refusal) {
	number, _ := strconv.ParseInt(fmt.Sprint(id), 10, 64)
	chat := s.chats[number]
	switch {
	case chat == nil:
		return nil, fault("chat not found")
	case chat.upgradedTo != 0:
		refused := refuse(http.StatusBadRequest, "group chat was upgraded to a supergroup chat")
		refused.Parameters = object{"migrate_to_chat_id": chat.upgradedTo}
		return nil, refused
	case chat.status == "member":
		return chat, nil
	case chat.kind == private:
		return nil, refuse(http.StatusForbidden, "bot was blocked by the user")
	case chat.status == "kicked":
		return nil, refuse(http.StatusForbidden, "bot was kicked from the "+chat.kind+" chat")
	}
	return nil, refuse(http.StatusForbidden, "bot is not a member of the "+chat.kind+" chat")
}

func (c *Chat) checkTopic(id int) *refusal {
	topic := c.topics[id]
	switch {
	case id == 0:
	case topic == nil:
		return fault("message thread not found")
	case topic.deleted:
		return refuse(http.StatusBadRequest, "message thread not found")
	case topic.closed:
		return refuse(http.StatusBadRequest, "TOPIC_CLOSED")
	}
	return nil
}

// find calls it a fault to name a message that never was, but not one that has been deleted.
func (c *Chat) find(id int, missing string) (*Message, *refusal) {
	if id < 1 || id > len(c.messages) {
		return nil, fault("%s", missing)
	} else if c.messages[id-1] == nil {
		return nil, refuse(http.StatusBadRequest, missing)
	}
	return c.messages[id-1], nil
}

func (c *Chat) send(r *request, message Message, faulty *refusal) (any, *refusal) {
	buttons, refused := r.buttons()
	if refused = cmp.Or(faulty, refused, c.checkTopic(r.Thread)); refused != nil {
		return nil, refused
	}
	if r.Reply.MessageID != 0 {
		if _, refused := c.find(r.Reply.MessageID, "message to be replied not found"); refused == nil {
			message.ReplyTo = r.Reply.MessageID
		} else if !r.Reply.Optional {
			return nil, refused
		}
	}
	if refused := c.pace(); refused != nil {
		return nil, refused
	}
	message.From, message.Topic, message.Buttons, message.Silent, message.Protected = c.server.Bot, r.Thread, buttons, r.Silent, r.Protected
	return c.add(message).wire(), nil
}

// edit takes away the buttons unless they are given again, as Telegram does.
func (c *Chat) edit(r *request, change func(*Message) *refusal) (any, *refusal) {
	message, refused := c.find(r.MessageID, "message to edit not found")
	if refused != nil {
		return nil, refused
	} else if !message.From.IsBot {
		return nil, fault("message can't be edited")
	}
	edited := *message
	edited.Buttons, refused = r.buttons()
	if refused = cmp.Or(change(&edited), refused); refused != nil {
		return nil, refused
	} else if refused := c.pace(); refused != nil {
		return nil, refused
	}
	sameEntities := len(edited.Entities)+len(message.Entities) == 0 || reflect.DeepEqual(edited.Entities, message.Entities)
	if strings.TrimSpace(edited.Text) == strings.TrimSpace(message.Text) && sameEntities && reflect.DeepEqual(edited.Buttons, message.Buttons) {
		return nil, refuse(http.StatusBadRequest, "message is not modified: specified new message content and reply markup "+
			"are exactly the same as a current content and reply markup of the message")
	}
	edited.Edits, edited.edited = edited.Edits+1, c.server.now()
	*message = edited
	return message.wire(), nil
}

// answer finds no fault in a second answer, which a bot that was killed after the first will give.
func (s *Server) answer(r *request) *refusal {
	const invalid = "query is too old and response timeout expired or query ID is invalid"
	tap := s.taps[r.Tap]
	switch {
	case tap == nil:
		return fault(invalid)
	case units(r.Text) > 200:
		return fault("MESSAGE_TOO_LONG")
	case tap.answer != nil || s.now().Sub(tap.made) > tapLife:
		return refuse(http.StatusBadRequest, invalid)
	}
	tap.answer = &Answer{Text: r.Text, Alert: r.Alert}
	tap.message.chat.changed.fire()
	return nil
}

func (s *Server) setCommands(r *request) *refusal {
	if refused := checkCommands(r.Commands); refused != nil {
		return refused
	}
	scope := cmp.Or(r.Scope.Type, "default")
	if r.Scope.ChatID != nil {
		chat, refused := s.reach(r.Scope.ChatID)
		if refused != nil {
			return refused
		}
		scope = fmt.Sprint(scope, chat.ID)
		chat.changed.fire()
	}
	s.menus[scope] = r.Commands
	return nil
}
