package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"aromba/internal/link"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/worker/wording"
)

const maxSuggestions = 3

// headings part the list, each by the command that it stands above.
var headings = map[string]string{"status": "Look at the server", "alerts": "Alerts", "stop": "The assistant", "agenda": "Your day",
	"chores": "Change the server", "security": "Aromba itself"}

func (e exchange) help([]string) (string, error) {
	commands := e.commands()
	for _, order := range link.Orders {
		commands = append(commands, command{Command: wire.Command{Name: order.Name, Summary: order.Summary}})
	}
	var text strings.Builder
	for i, one := range commands {
		if heading, begins := headings[one.Name]; begins {
			text.WriteString("\n" + heading + "\n")
		}
		text.WriteString(describe(commands[i:i+1]) + "\n")
	}
	ending := "Or just ask, in your own words."
	if !e.hasModel() {
		ending = addModel
	}
	return strings.TrimSpace(text.String()) + "\n\n" + ending, nil
}

func (e exchange) suggest(message string) string {
	commands := e.fitting(message)
	nearest, isSlip := manifests.Nearest(fmt.Sprintf("%.40s", message), e.commands(), func(c command) string { return c.Name })
	if isSlip && len(commands) == 0 {
		commands = []command{nearest}
	}
	if len(commands) == 0 {
		return "Try /status, or /help for all the commands."
	}
	return "This may fit:\n" + describe(commands)
}

// fitting returns the commands that share most words with a message.
func (e exchange) fitting(message string) []command {
	words := wording.Words(message)
	fit := map[string]int{}
	commands := slices.DeleteFunc(e.commands(), func(c command) bool {
		topics := append([]string{c.Name}, c.Topics...)
		for _, word := range words {
			if slices.ContainsFunc(topics, func(topic string) bool { return strings.HasPrefix(word, topic) }) {
				fit[c.Name]++
			}
		}
		return fit[c.Name] == 0
	})
	slices.SortStableFunc(commands, func(a, b command) int { return fit[b.Name] - fit[a.Name] })
	return commands[:min(len(commands), maxSuggestions)]
}

func describe(commands []command) string {
	var lines []string
	for _, command := range commands {
		lines = append(lines, strings.TrimSpace("/"+command.Name+" "+command.Usage)+" – "+command.Summary)
	}
	return strings.Join(lines, "\n")
}

// Menu lists the commands, for a chat to offer.
func (c *Conversation) Menu(ctx context.Context) (menu []link.Command, err error) {
	skills, err := c.Toolbox.Skills(ctx)
	on := slices.DeleteFunc(slices.Clone(skills), func(skill wire.Skill) bool { return !skill.On })
	e := exchange{Conversation: c, ctx: ctx, skills: on}
	for _, command := range e.commands() {
		menu = append(menu, link.Command{Name: command.Name, Summary: command.Summary})
	}
	return menu, err
}
