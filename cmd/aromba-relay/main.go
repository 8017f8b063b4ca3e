// Aromba-relay holds a Telegram bot's token, and carries messages between its chats and servers.
// The Warden starts one for its own machine. "aromba-relay serve" runs one for many servers.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"syscall"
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
	switch err := run(append(os.Args[1:], "")[0]); {
	case err == nil || errors.Is(err, flag.ErrHelp):
	case errors.Is(err, errMisuse):
		os.Exit(2)
	default:
		log.Fatal(err)
	}
}

func run(name string) error {
	if command := commands[name]; command != nil {
		return command(os.Args[2:])
	} else if name == "help" || name == "--help" || name == "-h" {
		fmt.Println(usage)
		return nil
	}
	log.Print(usage)
	return errMisuse
}
