package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"aromba/internal/wire"
)

// troubles puts what the Warden and the relay say of a chat, which may quote anything, into fixed words.
var troubles = []struct{ sign, text string }{
	{"the relay cannot be reached", "The relay cannot be reached. If it has gone for good, pair again."},
	{"does not know this server", "The relay no longer knows this server."},
	{"no longer accepts", "Telegram no longer accepts the bot's token. Get it from @BotFather."},
	{"another program reads", "Another program reads the bot's messages, such as the server that a backup came from. Stop it, or pair by another bot."},
	{"webhook", "Another service has set a webhook for the bot."},
	{"blocked", "The bot is blocked, removed or muted in its chat. Let it write there, or pair with another chat."},
	{"", `Messages do not reach the chat. "aromba status" says why. If that lasts, pair again.`},
}

func (p *Patient) chat(ctx context.Context) findings {
	status, err := p.status()
	if err != nil {
		return skipped(noWarden)
	}
	pairing, pair := status.Pairing, "aromba pair --telegram"
	if pairing.Relay != "" {
		pair = "aromba pair --relay ADDRESS"
	} else if pairing.Bot != "" {
		// It has no such request, but a refusal is an answer too.
		if _, err := ask(ctx, p, p.Home.RelayForRoot(), wire.Status, wire.None{}); errors.Is(err, wire.ErrDown) {
			if relay := p.find().relay; relay != 0 && !errors.Is(err, os.ErrNotExist) {
				return wrong("The relay is running, but does not answer. The Warden replaces one that is killed.", fmt.Sprint("kill -KILL ", relay))
			}
			return wrong(`The relay is down. Unless a finding above is why, "aromba log" says.`, p.restart()...)
		}
	}
	for _, trouble := range troubles {
		if pairing.Trouble != "" && strings.Contains(pairing.Trouble, trouble.sign) {
			return wrong(trouble.text, pair)
		}
	}
	if pairing.Owner == "" {
		return note(`No Telegram chat is paired, so alerts show only in "aromba chat".`, pair)
	}
	return sound("It is paired, and linked to its relay.")
}

func (p *Patient) model(ctx context.Context) findings {
	status, err := p.status()
	if err != nil {
		return skipped(noWarden)
	}
	models, err := ask(ctx, p, p.Home.WorkerForRoot(), wire.GetModels, wire.None{})
	if err != nil {
		return skipped("The Worker does not answer.")
	} else if models[0].URL == "" {
		return note("None is set, so only commands such as /disk are answered.", "aromba key")
	}
	trials := make([]chan findings, len(models))
	for i, model := range models {
		trials[i] = make(chan findings, 1)
		go func() { trials[i] <- p.try(ctx, model, i == 1, status.Ladder.Step) }()
	}
	return append(<-trials[0], <-trials[1]...)
}

func (p *Patient) try(ctx context.Context, model wire.Model, second bool, step wire.Rung) findings {
	name, fix := "The model", "aromba key"
	if second {
		name, fix = "The second model", "aromba key --second"
	}
	switch {
	case model.URL == "":
		return nil
	case model.KeyGone:
		return wrong(name+"'s key was removed at a Cut.", "aromba resume")
	case step > wire.Calm:
		return skipped(name + " is not called during a safety step.")
	}
	const flags = ` Set it again, with the provider, address and name that "aromba status" shows; that also says why.`
	switch trial, err := ask(ctx, p, p.Home.WorkerForRoot(), wire.TestSetModel, wire.WhichModel{Second: second}); {
	case errors.Is(err, wire.ErrDown):
		return wrong(fmt.Sprintf("%s did not answer a test call within %v.", name, p.Wait), "aromba doctor --wait 1m")
	case err != nil:
		return wrong(name+" refused a test call, for its key, its name or its address."+flags, fix)
	case trial.Trouble != "":
		return wrong(name+" cannot be reached, or is busy."+flags, fix)
	}
	return sound("%s answered a test call.", name)
}
