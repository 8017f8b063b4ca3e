package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/wire"
)

func upCommand() *cli.Command {
	return &cli.Command{
		Name:        "up",
		Usage:       `run Aromba in the foreground, and print "ready" once it answers`,
		Description: example("aromba up --home /tmp/aromba"),
		Action: func(_ context.Context, command *cli.Command) error {
			instance, err := findInstance(command, true)
			if err != nil {
				return err
			}
			release, err := layout.ThisRelease()
			if err != nil {
				return err
			}
			return noWarden(syscall.Exec(release.Warden(), []string{release.Warden(), string(instance.home)}, os.Environ()))
		},
	}
}

func tryCommand() *cli.Command {
	return &cli.Command{
		Name:        "try",
		Usage:       "run Aromba on a private home, and chat with it; needs no account, key or root",
		Description: example("aromba try"),
		Action: func(ctx context.Context, command *cli.Command) error {
			instance, err := findInstance(command, false)
			if err != nil {
				return err
			}
			release, err := instance.hold(ctx)
			if err != nil {
				return err
			}
			defer release()
			status, err := wire.Status.Send(ctx, instance.warden, wire.None{})
			if err != nil {
				return instance.explain(err)
			}
			fmt.Printf("Aromba %s looks at this machine, and keeps its own files in %s.\n", status.Version, plain(string(instance.home)))
			if gaps := status.Gaps(); len(gaps) > 0 {
				fmt.Println(strings.Join(gaps, "\n"))
			}
			fmt.Println()
			return instance.explain(chat(ctx, command, instance))
		},
	}
}
