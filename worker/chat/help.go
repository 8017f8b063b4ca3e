package chat

import (
	"slices"
	"strings"
	"unicode"

	"aromba/internal/link"
	"aromba/internal/wire"
)

const maxSuggestions = 3

func (e exchange) help([]string) (string, error) {
	commands := e.commands()
	for _, order := range link.Orders {
		commands = append(commands, command{Command: wire.Command{Name: order.Name, Summary: order.Summary}})
	}
	if e.Model().First.URL == "" {
		return describe(commands) + "\n\n" + addModel, nil
	}
	return describe(commands) + "\n\nOr just ask, in your own words.", nil
}

func (e exchange) suggest(message string) string {
	commands := e.fitting(message)
	if len(commands) == 0 {
		return "Try /status, or /help for all the commands."
	}
	return "This may fit:\n" + describe(commands)
}

// fitting returns the commands that share most words with a message.
func (e exchange) fitting(message string) []command {
	words := strings.FieldsFunc(strings.ToLower(message), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	fit := map[string]int{}
	commands := slices.DeleteFunc(e.commands(), func(c command) bool {
		for _, word := range words {
			if slices.ContainsFunc(append([]string{c.Name}, c.Topics...), func(topic string) bool { return strings.HasPrefix(word, topic) }) {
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
