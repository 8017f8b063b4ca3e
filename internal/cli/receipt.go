package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func receiptCommand() *cli.Command {
	return &cli.Command{
		Name:        "receipt",
		Usage:       "show what the next morning receipt says so far, or set when it comes",
		Description: example("aromba receipt --at 7:30"),
		Flags: []cli.Flag{&cli.StringFlag{Name: "at", Usage: "send it each day at `TIME`, in your time zone"},
			&cli.BoolFlag{Name: "off", Usage: "send none, until --at is given"}},
		Action: withInstance(receipt),
	}
}

func receipt(ctx context.Context, command *cli.Command, instance *instance) error {
	switch at, off := command.IsSet("at"), command.Bool("off"); {
	case at && off:
		return misusef(command, "give --at or --off, not both")
	case !at && !off:
		err := settle(ctx, command, instance, wire.Receipt, wire.None{}, "")
		if err == nil {
			showToday(ctx, instance, os.Stdout)
		}
		return err
	}
	saved, err := wire.SetReceipt.Send(ctx, instance.warden, wire.ReceiptTime{At: command.String("at"), Off: command.Bool("off")})
	if err != nil {
		return err
	} else if saved.Off {
		return say(`No receipt is sent. "aromba receipt" still shows one, and a green chore's first run now comes as a card.`)
	}
	return say(fmt.Sprintf("The receipt comes each day at %s.", saved.At))
}
