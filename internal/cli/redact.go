package cli

import (
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"aromba/internal/redact"
)

func redactCommand() *cli.Command {
	return &cli.Command{
		Name:        "redact",
		Usage:       "copy standard input without its secrets, as a model would get it",
		Description: example("aromba redact < /var/log/syslog"),
		Action: func(context.Context, *cli.Command) error {
			_, err := redact.New().Reader(os.Stdin).WriteTo(os.Stdout)
			return err
		},
	}
}
