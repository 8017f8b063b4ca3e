package relay

import (
	"slices"
	"strings"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
)

const panicOrder = "panic"

// route finds which servers a message is for, among those that heed its sender, or else asks.
func (r *Relay) route(c *chat, event telegram.Event, said words, heeding []*server) {
	l := letter{
		Media: event.Media, Forwarded: event.Forwarded, IsCommand: said.command != "",
		Topic: event.Topic, Message: event.Message, By: personOf(event.From), Fresh: event.Date,
	}
	if said.command == "" {
		l.note.Attachment = event.Voice
	}
	if slices.ContainsFunc(link.Orders, func(order link.Command) bool { return order.Name == said.command }) {
		l.Order = said.command
		if !event.ReplyToUser.IsBot {
			l.About = personOf(event.ReplyToUser)
		}
	}
	meant := r.repliedTo(c, event)
	if meant == nil && event.Topic != 0 {
		meant = only(c.servers, func(s *server) bool { return s.Home == event.Topic })
	}
	// In "/logs web1" the name could be the command's own argument, so it counts only where nothing
	// else says which server is meant. An order has no arguments.
	if name, rest := c.nameIn(said.arguments); said.name == "" && name != "" && len(c.servers) > 1 && (l.Order != "" || len(meant) != 1) {
		said.name, said.text = name, strings.TrimSpace("/"+said.command+" "+rest)
	}
	if l.Order == "" {
		l.Text = said.text
	}
	toAll := said.name == everyone || said.name == "" && l.Order == panicOrder
	switch {
	case toAll || said.name == "" && meant == nil:
		meant = heeding
	case said.name != "":
		meant = []*server{c.named(said.name)}
	}
	meant = only(meant, func(s *server) bool { return s.heeds(l.By.ID) })
	if len(meant) > 1 && !toAll {
		r.askWhich(c, l, meant)
		return
	}
	for _, s := range meant {
		r.address(s, l)
	}
}

// nameIn returns the server that a command's first argument names, unless a later one names another.
func (c *chat) nameIn(arguments string) (name, rest string) {
	fields := strings.Fields(arguments)
	names := only(fields, func(field string) bool {
		return strings.EqualFold(field, everyone) || c.named(strings.ToLower(field)) != nil
	})
	if len(names) != 1 || names[0] != fields[0] {
		return "", ""
	}
	return strings.ToLower(names[0]), strings.TrimSpace(arguments[len(names[0]):])
}

// repliedTo reads the heading of the bot's message that was answered, so nothing is kept per message.
// A server that was alone wrote without one, and could have begun with the name of one that came later.
func (r *Relay) repliedTo(c *chat, event telegram.Event) []*server {
	if event.ReplyToUser.ID != r.bot.id {
		return nil
	}
	present := only(c.servers, func(s *server) bool { return s.Joined < event.ReplyTo })
	if len(present) == 1 {
		return present
	}
	heading, _, _ := strings.Cut(strings.TrimPrefix(event.ReplyToText, telegram.Mark+" "), "\n")
	name, _, _ := strings.Cut(heading, " ")
	return only(present, func(s *server) bool { return s.Name == name })
}
