// Aromba-relay holds a Telegram bot's token, and carries messages between its chats and servers.
// The Warden starts one for its own machine. "aromba-relay serve" runs one for many servers.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"aromba/internal/relay"
)

const usage = `Usage:
  aromba-relay serve --data DIR --listen ADDRESS   run a relay for many servers
  aromba-relay bot --data DIR                      set the bot; its token is asked for, or read from standard input
  aromba-relay key --data DIR                      make a new join key, in place of the old

Example: aromba-relay serve --data /var/lib/aromba-relay

Add --help to a command for its options. For one server, run "aromba pair --telegram" instead.`

var examples = map[string]string{
	"serve": "aromba-relay serve --data /var/lib/aromba-relay --listen 127.0.0.1:8470",
	"bot":   "aromba-relay bot --data /var/lib/aromba-relay < token.txt",
	"key":   "aromba-relay key --data /var/lib/aromba-relay",
}

// errMisuse is returned once the right use has been shown.
var errMisuse = errors.New("misused")

var commands = map[string]func(arguments []string) error{"local": local, "serve": serve, "bot": setBot, "key": renewKey}

func main() {
	log.SetFlags(0)
	syscall.Umask(0o077)
	switch err := run(os.Args[1:]); {
	case err == nil || errors.Is(err, flag.ErrHelp):
	case errors.Is(err, errMisuse):
		os.Exit(2)
	default:
		log.Fatal(err)
	}
}

func run(arguments []string) error {
	switch {
	case len(arguments) == 0:
	case commands[arguments[0]] != nil:
		return commands[arguments[0]](arguments[1:])
	case slices.Contains([]string{"help", "--help", "-h"}, arguments[0]):
		fmt.Println(usage)
		return nil
	}
	log.Print(usage)
	return errMisuse
}

// parse adds --data to a command's flags, and returns the files under it.
func parse(flags *flag.FlagSet, arguments []string) (relay.Options, error) {
	data := flags.String("data", "", "the `DIR` that the relay keeps its files in")
	flags.Usage = func() {
		fmt.Fprintf(flags.Output(), "Example: %s\n\nOptions:\n", examples[flags.Name()])
		flags.PrintDefaults()
	}
	if err := flags.Parse(arguments); errors.Is(err, flag.ErrHelp) {
		return relay.Options{}, err
	} else if err != nil {
		return relay.Options{}, errMisuse
	}
	// An argument is not repeated, as it may be a token.
	if *data == "" || flags.NArg() > 0 {
		log.Printf("aromba-relay %s needs --data DIR, and takes nothing but options; a token is asked for, or read from standard input", flags.Name())
		return relay.Options{}, errMisuse
	}
	return relay.Options{
		Database: filepath.Join(*data, "relay.db"),
		BotFile:  filepath.Join(*data, "bot.toml"),
		KeyFile:  filepath.Join(*data, "join-key.sha256"),
	}, os.MkdirAll(*data, 0o700)
}
