package relay

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
)

const (
	codeLife = 15 * time.Minute
	// lateness is how long after a code has expired its sender is still told so.
	lateness    = time.Hour
	maxUnpaired = 1000
	// maxInChat leaves each server a button, of Telegram's hundred.
	maxInChat = 90
	maxName   = 24
	everyone  = "all"
)

func (r *Relay) enrol(name string) (link.Enrolled, *refusal) {
	if r.bot == nil {
		return link.Enrolled{}, &refusal{http.StatusServiceUnavailable, "it has no bot yet; give it a token first"}
	} else if len(r.codes) >= maxUnpaired || !r.enrolling.Allow() {
		return link.Enrolled{}, &refusal{http.StatusTooManyRequests, "too many servers are pairing at once; try again in a few minutes"}
	}
	enrolled := link.Enrolled{
		WorkerToken: rand.Text(), WardenToken: rand.Text(),
		Code: rand.Text(), Expires: time.Now().Add(codeLife), Bot: r.bot.Username,
	}
	s := &server{
		numbered: r.next(), Name: cleanName(name), Code: hashOf(enrolled.Code), Expires: enrolled.Expires,
		Worker: credentials{Token: hashOf(enrolled.WorkerToken)}, Warden: credentials{Token: hashOf(enrolled.WardenToken)},
	}
	r.admit(s, nil)
	r.store.save(s)
	return enrolled, nil
}

var notOfName = regexp.MustCompile(`[^a-z0-9_]+`)

// cleanName makes a host's name one that is quick to type, and that Telegram shows as no link.
func cleanName(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if host, _, _ := strings.Cut(name, "."); strings.Trim(host, "0123456789") != "" {
		name = host
	}
	name = strings.Trim(notOfName.ReplaceAllString(name, "-"), "-")
	if name == "" || name == everyone {
		return "server"
	}
	return strings.TrimRight(name[:min(len(name), maxName)], "-")
}

// codeIn returns what follows /start, if the message is that.
func (r *Relay) codeIn(event telegram.Event) string {
	text, ours := telegram.Addressed(strings.TrimSpace(event.Text), r.bot.Username)
	if command, code := splitCommand(text); event.Kind == telegram.Said && ours && command == "start" {
		return strings.ToUpper(code)
	}
	return ""
}

// pair binds the server that a code belongs to.
func (r *Relay) pair(event telegram.Event, code string) {
	s, c := r.codes[hashOf(code)], r.chats[event.Chat]
	var others []*server
	if c != nil && !r.options.Local {
		others = c.servers
	}
	refused := ""
	switch {
	case s == nil || time.Now().After(s.Expires):
		s = nil
		refused = "That code is wrong, used or expired."
		if c != nil && len(c.servers) > 0 && c.servers[len(c.servers)-1].Owner.ID == event.From.ID {
			refused += fmt.Sprintf(" This chat is paired with %s already, so for that just send /help.", c.servers[len(c.servers)-1].Name)
		}
	case event.From.ID == 0 || event.From.IsBot || event.Forwarded:
		refused = "A code counts only from a person, in their own name: not forwarded, and not sent anonymously."
	case len(others) > 0 && !slices.ContainsFunc(others, func(other *server) bool { return other.Owner.ID == event.From.ID }):
		refused = "Only someone who has paired a server here can add another."
	case len(others) >= maxInChat:
		refused = fmt.Sprintf("A chat can have %d servers, so use another.", maxInChat)
	default:
		r.bind(s, event)
		return
	}
	// Whoever else is in the group has now seen the code, and could make the server theirs.
	if s != nil && !event.Private {
		r.remove(s, "")
	}
	if r.refusing.Allow() {
		message := telegram.Message{Formatted: telegram.Plain(refused + "\nFor a new code, pair again at the server's terminal.")}
		r.aside(func(client *telegram.Client) { client.SendMessage(r.life, event.Place, message) })
	}
}

func (r *Relay) bind(s *server, event telegram.Event) {
	if r.options.Local {
		for _, other := range r.servers {
			if other.chat != nil {
				r.remove(other, "has been paired anew, which ends its earlier pairing")
			}
		}
	}
	c := r.chats[event.Chat]
	if c == nil {
		c = &chat{numbered: r.next(), ID: event.Chat, Title: titleOf(event)}
		r.chats[c.ID] = c
		r.store.save(c)
	}
	for name, n := s.Name, 2; c.named(s.Name) != nil; n++ {
		s.Name = fmt.Sprint(name, "-", n)
	}
	delete(r.codes, s.Code)
	s.Code, s.Expires = "", time.Time{}
	s.Owner, s.Joined = personOf(event.From), event.Message
	s.Home, s.Topic = event.Topic, event.Topic
	s.chat, s.Chat = c, c.Number
	c.servers = append(c.servers, s)
	r.store.save(s)
	r.setBlocked(c, false)
	r.describe(s)
	r.watch(s, time.Now())

	welcome := fmt.Sprintf("%s is paired with this chat. Tap /status to see how it is, or /help for the rest.\n\n"+
		"Only a message that begins with a shield can ask for your yes or your PIN.", s.Name)
	if c.isGroup() {
		welcome += fmt.Sprintf("\n\nIt answers %s, and whoever they name with /approvers. Send it a command, or reply to it. "+
			"To reach it by @%s too, make that bot an administrator here.", s.Owner.Name, r.bot.Username)
	}
	if len(c.servers) > 1 {
		welcome += fmt.Sprintf("\n\nBegin with \"%s:\" or \"all:\" to say which server you mean. /servers lists them.", s.Name)
	}
	r.tell(c, s.Topic, "%s", welcome)
	if s.worker.tooEarly && s.worker.connection != nil {
		r.disconnect(&s.worker, time.Now()) // it repeats its post on the next link
	}
	r.renewMenu(c)
}
