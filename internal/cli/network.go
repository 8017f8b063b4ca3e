package cli

import (
	"cmp"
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
		Action: answerTo(wire.Hosts, func(command *cli.Command, hosts []string) error {
			return show(command, hosts, cmp.Or(strings.Join(hosts, "\n"), "The Worker may reach no host."))
		}),
	}
}
