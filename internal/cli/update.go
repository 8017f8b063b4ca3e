package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/versions"
	"aromba/internal/wire"
)

// restartPatience covers three starts that hang, and then the rollback.
const restartPatience = 10 * time.Minute

func updateCommand() *cli.Command {
	return &cli.Command{
		Name:        "update",
		Usage:       "install the newest version of Aromba now",
		Description: example("aromba update --check"),
		Flags: []cli.Flag{yesToCardFlag(),
			&cli.BoolFlag{Name: "check", Usage: "only say whether there is one"},
			&cli.BoolFlag{Name: "rollback", Usage: "go back to the version before, and never install this one again"}},
		Action: withInstance(update),
	}
}

func update(ctx context.Context, command *cli.Command, instance *instance) error {
	back := command.Bool("rollback")
	if back && command.Bool("check") {
		return misusef(command, "give --check or --rollback, not both")
	}
	before, err := wire.Updates.Send(ctx, instance.warden, wire.None{})
	switch {
	case back && errors.Is(err, wire.ErrDown) && instance.home == layout.Installed && !errors.Is(err, os.ErrPermission):
		err = goBackUnaided(ctx)
	case err != nil:
	case back:
		err = settle(ctx, command, instance, wire.GoBack, wire.None{}, "")
	default:
		err = settle(ctx, command, instance, wire.Update, wire.UpdateWish{Check: command.Bool("check")}, "")
	}
	wanted := versions.Current(instance.home)
	if err != nil || wanted == "" || wanted == before.Running || before.Off != "" && !back {
		return err
	}
	for began := time.Now(); time.Since(began) < restartPatience; time.Sleep(50 * time.Millisecond) {
		now, err := wire.Updates.Send(ctx, instance.warden, wire.None{})
		if err != nil || !now.Ready || now.Since.Equal(before.Since) {
			continue
		} else if now.Running != wanted {
			return fmt.Errorf(`%s failed three times, so %s is back; "journalctl -u aromba-warden" says how it failed`, wanted, now.Running)
		}
		return say(fmt.Sprintf("Aromba %s is running.", wanted))
	}
	return fmt.Errorf(`%s has not started; "journalctl -u aromba-warden" says why, and "aromba update --rollback" goes back`, wanted)
}

// goBackUnaided is for a Warden that does not run, which may be the very reason.
func goBackUnaided(ctx context.Context) error {
	if err := versions.RollBack(layout.Installed, versions.Unwanted); err != nil {
		return err
	}
	if said, err := exec.CommandContext(ctx, "systemctl", "restart", layout.WardenUnit).CombinedOutput(); err != nil {
		return fmt.Errorf("%s is in place again, but did not start (%v): %s", versions.Current(layout.Installed), err, said)
	}
	return nil
}
