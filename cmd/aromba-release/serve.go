package main

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/net/netutil"

	"aromba/internal/release/serve"
)

func serveCommand() *cli.Command {
	return &cli.Command{Name: "serve", Usage: "serve the site, answer the freeze poll, take reports and move the rollout; needs no key",
		Description: "It speaks plain HTTP. Put a proxy for HTTPS in front, and let that keep no log.\n\n" +
			"Example: aromba-release serve --site /srv/releases",
		Flags: []cli.Flag{siteFlag(), &cli.StringFlag{Name: "listen", Value: "127.0.0.1:8471", Usage: "listen on `ADDRESS`"},
			&cli.StringFlag{Name: "totals", Value: "totals.json", Usage: "keep the nightly totals in `FILE`"}},
		Action: runHost}
}

func runHost(ctx context.Context, command *cli.Command) error {
	if _, _, err := site(command).Stages(); err != nil {
		return err
	}
	logger := log.New(os.Stdout, "", log.LstdFlags|log.LUTC)
	host, err := serve.New(site(command), command.String("totals"), time.Now, logger)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", command.String("listen"))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: host, MaxHeaderBytes: 4 << 10,
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Minute, IdleTimeout: time.Minute,
		ErrorLog: log.New(io.Discard, "", 0)} // its lines would name addresses
	ctx, stop := untilStopped(ctx)
	defer stop()
	context.AfterFunc(ctx, func() { server.Close() })
	go host.Run(ctx)
	logger.Printf("serving %s at http://%s", site(command), listener.Addr())
	if err := server.Serve(netutil.LimitListener(listener, serve.MaxPolls+5000)); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
