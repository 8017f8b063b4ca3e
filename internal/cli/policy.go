package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/warden/policy"
)

func policyCommand() *cli.Command {
	return &cli.Command{
		Name:        "policy",
		Usage:       "print what is allowed, denied and secret",
		Description: example("aromba policy | less"),
		Action: func(context.Context, *cli.Command) error {
			_, err := fmt.Print(policy.Render())
			return err
		},
		Commands: []*cli.Command{{
			Name:        "check",
			Usage:       "read a command a line, and print allow, ask or deny with the reason; runs nothing",
			Description: example("echo 'df -hT' | aromba policy check"),
			Action:      checkPolicy,
		}},
	}
}

func checkPolicy(ctx context.Context, command *cli.Command) error {
	// The tables need no instance, but if one is running, its fences count too.
	var fences []string
	if instance, err := findInstance(command); err == nil {
		fences, _ = wire.Fences.Send(ctx, instance.warden, wire.None{})
	}
	rules, input := policy.New(fences).WithHomes(layout.UsersHomes()), bufio.NewReader(os.Stdin)
	for {
		line, err := readLine(input)
		if err == io.EOF {
			return nil
		}
		if err == nil && strings.TrimSpace(line) != "" {
			verdict := rules.Check(line)
			_, err = fmt.Printf("%s\t%s\n", verdict.Decision, oneLine(verdict.Reason))
		}
		if err != nil {
			return err
		}
	}
}
