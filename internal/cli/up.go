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
			instance, err := findInstance(command)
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
			instance, err := privateInstance(command)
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
			fmt.Print(banner(instance, status))
			return instance.explain(chat(ctx, command, instance))
		},
	}
}

// banner says where a private instance lives, and which guards do not hold in it.
func banner(instance *instance, status wire.WardenStatus) string {
	where := fmt.Sprintf("Aromba %s looks at this machine, and keeps its own files in %s.", status.Version, plain(string(instance.home)))
	return strings.Join(append([]string{where}, status.Gaps()...), "\n") + "\n\n"
}
