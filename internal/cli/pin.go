package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func pinCommand() *cli.Command {
	return &cli.Command{
		Name:        "pin",
		Usage:       "set the PIN, which approves what cannot be undone; it is asked for, or read from standard input",
		Description: example("aromba pin"),
		Flags:       []cli.Flag{yesToCardFlag()},
		Action:      withInstance(setPIN),
	}
}

func setPIN(ctx context.Context, _ *cli.Command, instance *instance) error {
	pin, err := openScreen().readNewSecret("New PIN (4 to 6 digits): ", pinLike.MatchString)
	if err != nil {
		return err
	}
	if _, err := wire.SetPIN.Send(ctx, instance.warden, wire.NewPIN{PIN: pin}); err != nil {
		return err
	}
	return say("The PIN is set.")
}
