package relay

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/go-telegram/bot/models"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
)

const maxMenu = 100

var (
	commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)
	ownCommands = []link.Command{{Name: "servers", Summary: "List this chat's servers, and whether they are connected"}}
)

// cleanMenu leaves out what Telegram would refuse the whole menu for.
func cleanMenu(given []link.Command) []link.Command {
	menu := make([]link.Command, 0, min(len(given), maxMenu))
	for _, command := range given[:cap(menu)] {
		command.Summary = oneLine(command.Summary, 100)
		if isBlank(command.Summary) {
			command.Summary = command.Name
		}
		if commandName.MatchString(command.Name) {
			menu = append(menu, command)
		}
	}
	return menu
}

// menu is the union of the servers' own. No Worker can reword the Warden's commands, or crowd them out.
func (c *chat) menu() (menu []models.BotCommand) {
	if len(c.servers) == 0 {
		return nil
	}
	fixed, taken := slices.Concat(link.Orders, ownCommands), map[string]bool{}
	for _, command := range fixed {
		taken[command.Name] = true
	}
	var commands []link.Command
	for _, s := range c.servers {
		for _, command := range s.Menu {
			if !taken[command.Name] && len(taken) < maxMenu {
				taken[command.Name] = true
				commands = append(commands, command)
			}
		}
	}
	for _, command := range append(commands, fixed...) {
		menu = append(menu, models.BotCommand{Command: command.Name, Description: command.Summary})
	}
	return menu
}

func (r *Relay) renewMenu(c *chat) {
	if c != nil && !slices.ContainsFunc(c.rows, func(w *row) bool { return w.Act == setMenu && w != c.sending }) {
		r.enqueue(c, row{Act: setMenu, Rank: leisure})
	}
}

func (r *Relay) prepareMenu(c *chat) call {
	id, menu := c.ID, c.menu()
	wanted := hashOf(fmt.Sprint(menu))
	if wanted == c.Menu {
		return call{}
	}
	return call{
		run: func(client *telegram.Client) (int, error) { return 0, client.SetMyCommands(r.life, id, menu) },
		done: func(int) {
			c.Menu = wanted
			r.store.save(c)
		},
	}
}
