package cli

import (
	"context"
	"errors"
	"os"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func pinCommand() *cli.Command {
	return &cli.Command{
		Name:        "pin",
		Usage:       "set the PIN, which approves what cannot be undone; it is asked for, or read from standard input",
		Description: example("aromba pin"),
		Flags:       []cli.Flag{yesFlag()},
		Action:      withInstance(setPIN),
	}
}

func setPIN(ctx context.Context, command *cli.Command, instance *instance) error {
	screen := openScreen()
	pin, err := screen.readSecret("New PIN (4 to 6 digits): ")
	if err != nil {
		return err
	}
	if isTerminal(os.Stdin) {
		if again, err := screen.readSecret("Again: "); err != nil || again != pin {
			return errors.Join(err, errors.New("the two differ, so nothing was changed; try again"))
		}
	}
	if _, err := wire.SetPIN.Send(ctx, instance.warden, wire.NewPIN{PIN: pin}); err != nil {
		return err
	}
	return show(command, nil, "The PIN is set.")
}
