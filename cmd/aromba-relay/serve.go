package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"golang.org/x/term"

	"aromba/internal/paste"
	"aromba/internal/relay"
	"aromba/internal/wire"
	"aromba/manifests"
)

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
		Database: filepath.Join(*data, "relay.db"), BotFile: filepath.Join(*data, "bot.toml"), KeyFile: filepath.Join(*data, "join-key.sha256"),
	}, os.MkdirAll(*data, 0o700)
}

func botFlags(name string, bot *wire.Bot) *flag.FlagSet {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.StringVar(&bot.URL, "telegram-url", "", "the Bot API's `ADDRESS`, if not Telegram's own")
	flags.BoolVar(&bot.TakeOver, "take-over", false, "remove a webhook that the bot has")
	return flags
}

func serve(arguments []string) error {
	var bot wire.Bot
	flags := botFlags("serve", &bot)
	address := flags.String("listen", "127.0.0.1:8470", "the `ADDRESS` to listen at")
	certificate := flags.String("cert", "", "a certificate `FILE`, to serve HTTPS with no proxy in front")
	key := flags.String("key", "", "the certificate's key `FILE`")
	open := flags.Bool("open", false, "let anyone enrol a server, with no join key")
	pace := flags.Bool("pace", false, "keep to Telegram's rates at another --telegram-url too")
	options, err := parse(flags, arguments)
	if err != nil {
		return err
	}
	listener, err := listen(*address, *certificate, *key)
	if err != nil {
		return err
	}
	if isMissing(options.BotFile) {
		err = askBot(options, bot)
	} else if bot.TakeOver {
		_, err = relay.SaveBot(context.Background(), options, bot)
	} else if bot.URL != "" {
		err = relay.CheckURL(options, bot.URL)
	}
	if options.Pace = *pace; *open {
		options.KeyFile = ""
	} else if err == nil && isMissing(options.KeyFile) {
		err = showNewKey(options)
	}
	if err != nil {
		return err
	}
	running, err := relay.Open(options)
	if err != nil {
		return err
	}
	// Nearly all of a large relay's memory is idle links, which leave little garbage.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	fmt.Printf("listening at %s\nready\n", listener.Addr())
	return running.Run(ctx, listener)
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist)
}

func isPrivate(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return !net.ParseIP(host).IsUnspecified() && manifests.NamesLocal(manifests.Endpoint(net.JoinHostPort(host, "80")))
}

func listen(address, certificate, key string) (net.Listener, error) {
	if certificate == "" && key == "" {
		if !isPrivate(address) {
			return nil, fmt.Errorf("plain HTTP at %q could show tokens and PINs to the network; listen at 127.0.0.1:PORT behind an HTTPS proxy, or give --cert and --key", address)
		}
		return net.Listen("tcp", address)
	}
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("reading --cert and --key: %w", err)
	}
	return tls.Listen("tcp", address, &tls.Config{Certificates: []tls.Certificate{pair}})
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
		fmt.Fprint(os.Stderr, "The bot's token, from @BotFather: ")
		typed, _ := term.ReadPassword(0)
		fmt.Fprintln(os.Stderr)
		bot.Token = string(typed) + "\n" + paste.Rest(0)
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
