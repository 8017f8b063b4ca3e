// Aromba-release is the publisher's tool: it builds, signs and serves releases. No server needs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v3"

	"aromba/internal/release"
	"aromba/internal/release/publish"
)

// A misuse is a command that was typed wrongly.
type misuse struct{ error }

func misusef(command *cli.Command, format string, values ...any) error {
	return misuse{fmt.Errorf("%s; see \"%s --help\"", fmt.Sprintf(format, values...), command.FullName())}
}

func commands() *cli.Command {
	return &cli.Command{
		Name:  "aromba-release",
		Usage: "builds, signs and serves releases of Aromba",
		Description: `Example: a first release, from the top of Aromba's source:

  export AROMBA_KEYS=~/aromba-keys AROMBA_SITE=/srv/releases
  aromba-release keygen --host https://example.com/aromba
  aromba-release build 1.0.0
  aromba-release publish 1.0.0
  aromba-release serve

Any web server can take the place of serve, but then no rollout halts by itself.
Run renew every few weeks: servers refuse a manifest that has expired.`,
		Commands: []*cli.Command{keygenCommand(), buildCommand(), publishCommand(), renewCommand(), withdrawCommand(),
			rolloutCommand(), freezeCommand(), rotateCommand(), serveCommand()},
		Action:         func(_ context.Context, command *cli.Command) error { return cli.ShowRootCommandHelp(command) },
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	}
}

func main() {
	root := commands()
	prepare(root)
	err := root.Run(context.Background(), os.Args)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "aromba-release:", err)
	if _, misused := errors.AsType[misuse](err); misused {
		os.Exit(2)
	}
	os.Exit(1)
}

// prepare lets a command take its one argument, if it has one, and no other.
func prepare(command *cli.Command) {
	command.OnUsageError = func(_ context.Context, command *cli.Command, err error, _ bool) error {
		return misusef(command, "%v", err)
	}
	action := command.Action
	command.Action = func(ctx context.Context, command *cli.Command) error {
		switch {
		case command.ArgsUsage == "" && command.Args().Present():
			// Not quoted back, since it could be a password.
			return misusef(command, "there is no such command or argument")
		case command.ArgsUsage != "" && command.NArg() != 1:
			return misusef(command, "it takes %s", command.ArgsUsage)
		case command.ArgsUsage == "VERSION" && !release.IsVersion(command.Args().First()):
			return misusef(command, "a version is three numbers, such as 1.4.2")
		}
		return action(ctx, command)
	}
	for _, subcommand := range command.Commands {
		prepare(subcommand)
	}
}

func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
}

func keysFlag(required bool) cli.Flag {
	return &cli.StringFlag{Name: "keys", Sources: cli.EnvVars("AROMBA_KEYS"), Required: required,
		Usage: "the publisher's own `FOLDER`, which keygen makes"}
}

func siteFlag() cli.Flag {
	return &cli.StringFlag{Name: "site", Sources: cli.EnvVars("AROMBA_SITE"), Value: "site",
		Usage: "the `FOLDER` of static files that the release host serves"}
}

func site(command *cli.Command) publish.Site { return publish.Site(command.String("site")) }
