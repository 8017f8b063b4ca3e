package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func networkCommand() *cli.Command {
	return &cli.Command{
		Name:        "network",
		Usage:       "list the hosts that the Worker may reach",
		Description: example("aromba network"),
		Flags:       []cli.Flag{jsonFlag()},
		Action: withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
			hosts, err := wire.Hosts.Send(ctx, instance.warden, wire.None{})
			if err != nil {
				return err
			}
			return show(command, hosts, cmp.Or(strings.Join(hosts, "\n"), "The Worker may reach no host."))
		}),
	}
}
