package cli

import (
	"context"
	"os"

	"github.com/urfave/cli/v3"
	"golang.org/x/sys/unix"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

func panicCommand() *cli.Command {
	return &cli.Command{
		Name:        "panic",
		Usage:       "stop Aromba, remove the model's key, and keep it from starting again; its data is kept",
		Description: example("aromba panic"),
		Action: withInstance(func(ctx context.Context, _ *cli.Command, instance *instance) error {
			step, err := wire.Disarming.Send(ctx, instance.warden, wire.None{})
			if err != nil {
				return err
			}
			// The lock is the last thing that the Warden lets go of.
			if lock, err := os.Open(instance.home.WardenLock()); err == nil {
				defer lock.Close()
				unix.Flock(int(lock.Fd()), unix.LOCK_SH)
			}
			return say(step.Card.Text)
		}),
	}
}

func resumeCommand() *cli.Command {
	return &cli.Command{
		Name:        "resume",
		Usage:       "end a safety step, such as /panic; asks for the model's key if that was removed",
		Description: example("aromba resume"),
		Action:      resume,
	}
}

func resume(ctx context.Context, command *cli.Command) error {
	instance, err := findInstance(command)
	if err != nil {
		return err
	}
	message := "Resumed. The server is watched, and commands and chores work as usual."
	// A private home has no install to repeat, so this is also its way back from Disarm.
	if _, unused := os.Stat(instance.home.WardenData()); unused == nil && instance.home != layout.Installed && !instance.running() {
		release, err := instance.hold(ctx, "rearm")
		if err != nil {
			return err
		}
		defer release()
		message = `Resumed. Start it again with "aromba try" or "aromba up".`
	}
	if _, err := wire.Resume.Send(ctx, instance.warden, wire.None{}); err != nil {
		return instance.explain(err)
	}
	if err := say(message); err != nil {
		return err
	}
	return instance.explain(askKeysAgain(ctx, instance))
}
