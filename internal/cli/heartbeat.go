package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func heartbeatCommand() *cli.Command {
	return &cli.Command{
		Name:        "heartbeat",
		Usage:       "call a dead-man service once a minute, so that it notices a dead server; with - for ADDRESS, that is asked for",
		ArgsUsage:   "[ADDRESS]",
		Description: example("aromba heartbeat https://ping.example.com/your-check"),
		Flags:       []cli.Flag{&cli.BoolFlag{Name: "off", Usage: "stop calling it, and forget the address"}},
		Action:      withInstance(heartbeat),
	}
}

func heartbeat(ctx context.Context, command *cli.Command, instance *instance) (err error) {
	if command.NArg() > 1 || command.Bool("off") && command.Args().Present() {
		return misusef(command, "give one address, or --off")
	}
	address := strings.TrimSpace(command.Args().First())
	if address == "-" {
		address, err = openScreen().readSecret("Address (it is not shown): ")
	}
	if err == nil && address == "" && command.Args().Present() {
		err = errors.New("no address was given, so nothing was changed; paste the one that the service gives you")
	}
	if err == nil && (address != "" || command.Bool("off")) {
		_, err = wire.SetHeartbeat.Send(ctx, instance.warden, wire.Heartbeat{URL: address})
	}
	if err != nil {
		return err
	}
	status, err := wire.Status.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	}
	return say(describeHeartbeat(status))
}

func describeHeartbeat(status wire.WardenStatus) string {
	switch {
	case status.Heartbeat == "":
		return `No heartbeat is sent. "aromba heartbeat ADDRESS" lets a dead-man service notice a dead server.`
	case status.HeartbeatFault != "":
		return fmt.Sprintf("The heartbeat to %s is failing: %s.", status.Heartbeat, status.HeartbeatFault)
	}
	return fmt.Sprintf("A heartbeat goes to %s once a minute.", status.Heartbeat)
}
