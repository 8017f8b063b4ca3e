package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"aromba/internal/relay"
	"aromba/internal/wire"
	"aromba/manifests"
)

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
	if err := readyBot(options, bot); err != nil {
		return err
	}
	options.Pace = *pace
	if *open {
		options.KeyFile = ""
	} else if isMissing(options.KeyFile) {
		if err := showNewKey(options); err != nil {
			return err
		}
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
			return nil, fmt.Errorf("plain HTTP at %q could show tokens and PINs to the network; "+
				"listen at 127.0.0.1:PORT behind an HTTPS proxy, or give --cert and --key", address)
		}
		return net.Listen("tcp", address)
	}
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("reading --cert and --key: %w", err)
	}
	return tls.Listen("tcp", address, &tls.Config{Certificates: []tls.Certificate{pair}})
}
