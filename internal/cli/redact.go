package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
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
			input := bufio.NewReader(os.Stdin)
			input.Peek(1)
			// In UTF-16 no secret would be recognized, so Aromba gives a model none of it.
			if first, _ := input.Peek(min(input.Buffered(), 8)); bytes.IndexByte(bytes.Trim(first, "\x00"), 0) >= 0 {
				return errors.New("the input is not UTF-8 text, so its secrets cannot be found; convert it with iconv first")
			}
			_, err := redact.New().Reader(input).WriteTo(os.Stdout)
			return err
		},
	}
}
