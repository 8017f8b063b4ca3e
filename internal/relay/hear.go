package relay

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
)

// hear handles an update, unless it returns something to wait for first.
func (r *Relay) hear(update telegram.Update) (sent <-chan struct{}) {
	c := r.chats[update.Chat]
	strange := c == nil || len(c.servers) == 0
	expectsCode := len(r.codes) > 0 || time.Since(r.codeExpired) <= lateness
	if strange && !(expectsCode && bytes.Contains(update.Raw, []byte("/start"))) {
		return nil
	}
	event, err := update.Read()
	if err != nil {
		return nil
	}
	if code := r.codeIn(event); code != "" {
		r.pair(event, code)
		return nil
	} else if strange {
		return nil
	}
	if title := titleOf(event); title != c.Title && event.Title != "" {
		c.Title = title
		r.changeChat(c)
	}
	switch event.Kind {
	case telegram.Added, telegram.Removed:
		r.setBlocked(c, event.Kind == telegram.Removed)
	case telegram.Upgraded:
		if event.OldChat == c.ID {
			r.migrate(c, event.NewChat)
		}
	case telegram.Tapped:
		return r.hearTap(c, event)
	case telegram.Said, telegram.Edited:
		if event.Private {
			r.setBlocked(c, false)
		}
		r.hearMessage(c, event)
	}
	return nil
}

func (r *Relay) hearMessage(c *chat, event telegram.Event) {
	// A card that comes back is the Warden's words, and no question.
	if event.Forwarded && (event.Author == r.bot.id || strings.HasPrefix(event.Text, telegram.Mark)) {
		return
	}
	heeding := only(c.servers, func(s *server) bool { return s.heeds(event.From.ID) })
	said := r.understand(c, event)
	switch {
	case couldBePIN(said.text):
		if len(heeding) > 0 && c.own.rows < maxOwn {
			r.enqueue(c, row{Act: erase, Message: event.Message})
			r.tell(c, event.Topic, "That could be a PIN, so it went no further. "+
				"A PIN or code goes only on the keypad that a card shows. If you meant a number, add a word to it.")
		}
	case event.Kind == telegram.Edited:
		if event.Private && event.Media == "" {
			r.tell(c, 0, "An edit is not passed on. Send it as a new message.")
		}
	case !said.addressed:
		r.passTalk(c, event)
	case len(heeding) == 0:
	case said.command == "servers":
		r.listServers(c, event.Topic, heeding)
	default:
		r.route(c, event, said, heeding)
	}
}

// words are a message without what only says whom it is for.
type words struct {
	text      string
	addressed bool   // to the bot
	name      string // of a server, or everyone
	command   string // in lower case, without its slash
	arguments string
}

func (r *Relay) understand(c *chat, event telegram.Event) words {
	said := words{text: strings.TrimSpace(event.Text), addressed: event.Private || event.ReplyToUser.ID == r.bot.id}
	if event.Forwarded {
		return said
	}
	if rest, mentioned := cutMention(said.text, r.bot.Username); mentioned {
		said.text, said.addressed = rest, true
	}
	if name, rest, found := strings.Cut(said.text, ":"); found && strings.TrimSpace(rest) != "" && !strings.HasPrefix(rest, "//") {
		if name = strings.ToLower(strings.TrimSpace(name)); name == everyone || c.named(name) != nil {
			said.name, said.text = name, strings.TrimSpace(rest)
		}
	}
	text, ours := telegram.Addressed(said.text, r.bot.Username)
	if !ours {
		said.addressed = event.Private
		return said
	}
	if said.command, said.arguments = splitCommand(text); said.command != "" {
		said.text, said.addressed = text, true
	}
	// Telegram's own Start button sends this, and no code may ever reach a Worker.
	if said.command == "start" || said.addressed && said.text == "" && event.Media == "" {
		said.text, said.command, said.arguments = "/help", "help", ""
	}
	return said
}

func isOfWord(r rune) bool {
	return r == '_' || r < 0x80 && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// splitCommand takes neither a path nor a lone slash for a command.
func splitCommand(text string) (command, arguments string) {
	rest, slashed := strings.CutPrefix(text, "/")
	arguments = strings.TrimLeftFunc(rest, isOfWord)
	if !slashed || arguments == rest || arguments != "" && arguments == strings.TrimLeftFunc(arguments, unicode.IsSpace) {
		return "", ""
	}
	return strings.ToLower(rest[:len(rest)-len(arguments)]), strings.TrimSpace(arguments)
}

// cutMention takes out the first "@bot" that is a word of its own.
func cutMention(text, bot string) (rest string, found bool) {
	for at := range len(text) - len(bot) {
		end := at + 1 + len(bot)
		if text[at] == '@' && strings.EqualFold(text[at+1:end], bot) &&
			(at == 0 || !isOfWord(rune(text[at-1]))) && (end == len(text) || !isOfWord(rune(text[end]))) {
			return strings.TrimSpace(text[:at] + strings.TrimLeft(text[end:], ",: ")), true
		}
	}
	return text, false
}

// couldBePIN allows for the space that an authenticator shows in its code, for a keyboard's full stop,
// and for "/pin" or "PIN:" in front.
func couldBePIN(text string) bool {
	text = strings.ToLower(strings.Join(strings.Fields(telegram.Unmarked(text)), ""))
	digits := []rune(strings.Trim(strings.TrimPrefix(strings.TrimPrefix(text, "/"), "pin"), ":."))
	return len(digits) >= 4 && len(digits) <= 6 && !slices.ContainsFunc(digits, func(r rune) bool { return !unicode.IsDigit(r) })
}

func (r *Relay) passTalk(c *chat, event telegram.Event) {
	talk := &link.GroupTalk{Room: c.room(event.Topic), Name: cmp.Or(personOf(event.From).Name, "someone"), Text: event.Text}
	for _, s := range c.servers {
		if talk.Text != "" {
			r.send(&s.worker, link.Down{Talk: talk})
		}
	}
}
