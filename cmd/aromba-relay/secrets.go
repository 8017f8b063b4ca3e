package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"aromba/internal/prompt"
	"aromba/internal/relay"
	"aromba/internal/wire"
)

func botFlags(name string, bot *wire.Bot) *flag.FlagSet {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.StringVar(&bot.URL, "telegram-url", "", "the Bot API's `ADDRESS`, if not Telegram's own")
	flags.BoolVar(&bot.TakeOver, "take-over", false, "remove a webhook that the bot has")
	return flags
}

// readyBot asks for a bot if there is none, and else holds the saved one to what the flags say.
func readyBot(options relay.Options, bot wire.Bot) error {
	switch {
	case isMissing(options.BotFile):
		return askBot(options, bot)
	case bot.TakeOver:
		_, err := relay.SaveBot(context.Background(), options, bot)
		return err
	case bot.URL != "":
		return relay.CheckURL(options, bot.URL)
	}
	return nil
}

func setBot(arguments []string) error {
	var bot wire.Bot
	options, err := parse(botFlags("bot", &bot), arguments)
	if err == nil {
		err = askBot(options, bot)
	}
	if err == nil {
		fmt.Println("If the relay is running, restart it.")
	}
	return err
}

func askBot(options relay.Options, bot wire.Bot) (err error) {
	if term.IsTerminal(0) {
		typed, _ := prompt.Hidden("The bot's token, from @BotFather: ")
		bot.Token = typed + "\n" + prompt.RestOfPaste(0)
	} else {
		bot.Token, _ = bufio.NewReader(io.LimitReader(os.Stdin, 1024)).ReadString('\n')
	}
	name, err := relay.SaveBot(context.Background(), options, bot)
	if err == nil {
		fmt.Printf("The relay's bot is @%s.\n", name.Username)
	}
	return err
}

func renewKey(arguments []string) error {
	options, err := parse(flag.NewFlagSet("key", flag.ContinueOnError), arguments)
	if err != nil {
		return err
	}
	return showNewKey(options)
}

func showNewKey(options relay.Options) error {
	key, err := relay.NewKey(options.KeyFile)
	if err == nil {
		fmt.Printf("A server needs this key to join. It is shown only now.\njoin key: %s\n", key)
	}
	return err
}
