package cli

import (
	"context"
	"fmt"
	"net/url"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func totpCommand() *cli.Command {
	return &cli.Command{
		Name:        "totp",
		Usage:       "show or set up the authenticator code, which works wherever the PIN does",
		Description: example("aromba totp --new"),
		Flags: []cli.Flag{yesToCardFlag(),
			&cli.BoolFlag{Name: "new", Usage: "set up a new code; asks for the PIN or old code first, if there is one"},
			&cli.BoolFlag{Name: "off", Usage: "turn the code off"}},
		Action: withInstance(totp),
	}
}

func totp(ctx context.Context, command *cli.Command, instance *instance) error {
	switch {
	case command.Bool("new") && command.Bool("off"):
		return misusef(command, "give --new or --off, not both")
	case command.Bool("new"):
		return settle(ctx, command, instance, wire.Security, wire.None{}, "yes")
	case command.Bool("off"):
		if _, err := wire.RemoveCode.Send(ctx, instance.warden, wire.None{}); err != nil {
			return err
		}
		return say("The authenticator code is off.")
	}
	status, err := wire.Status.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	} else if status.Code {
		return say(`An authenticator code is set. "aromba totp --off" turns it off.`)
	}
	return say(`No authenticator code is set. "aromba totp --new" sets one up.`)
}

// showCode prints an otpauth line three ways: as a QR code, as its key, and as it is.
func showCode(screen *screen, address string) error {
	parsed, err := url.Parse(address)
	if err == nil {
		err = showQR(screen, address)
	}
	if err == nil {
		_, err = fmt.Fprintf(screen, "\nKey: %s\n%s\n\n", parsed.Query().Get("secret"), address)
	}
	return err
}
