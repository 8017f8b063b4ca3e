// Package cli is the aromba command, with a file for each of its subcommands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

// Exit statuses.
const (
	done    = 0
	failed  = 1 // or refused
	misused = 2
)

// A misuse is a fault in how a command was typed.
type misuse struct {
	command *cli.Command
	cause   string
}

func (m misuse) Error() string {
	return fmt.Sprintf("%s; see \"%s --help\"", m.cause, m.command.FullName())
}

func misusef(command *cli.Command, format string, values ...any) error {
	return misuse{command, fmt.Sprintf(format, values...)}
}

// Main runs the command, and returns its exit status.
func Main(arguments []string) int {
	root := &cli.Command{
		Name:    "aromba",
		Usage:   "lets an AI look after this server, safely",
		Version: wire.Version,
		Flags: []cli.Flag{&cli.StringFlag{Name: "home", Sources: cli.EnvVars("AROMBA_HOME"),
			Usage: "use the private instance under `DIR`"}},
		Description: example("aromba try"),
		Commands: []*cli.Command{tryCommand(), installCommand(), uninstallCommand(), upCommand(), chatCommand(), statusCommand(), alertsCommand(), keyCommand(), notesCommand(), calendarCommand(), agendaCommand(), webCommand(), intakeCommand(),
			skillCommand(), appCommand(), choreCommand(), trustCommand(), runCommand(), undoCommand(), pinCommand(), totpCommand(),
			pairCommand(), heartbeatCommand(), receiptCommand(), timezoneCommand(), costCommand(), panicCommand(), resumeCommand(), integrityCommand(), doctorCommand(), backupCommand(), restoreCommand(), updateCommand(), reportsCommand(), networkCommand(), dashboardCommand(), userCommand(), scanCommand(), fenceCommand(), prodCommand(), probationCommand(), logCommand(), policyCommand(), redactCommand(), manualCommand(), mcpCommand()},
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	}
	prepare(root)
	err := root.Run(context.Background(), arguments)
	if err == nil {
		return done
	}
	if err != errShown {
		fmt.Fprintln(os.Stderr, "aromba:", plain(err.Error()))
	}
	if _, ok := errors.AsType[misuse](err); ok {
		return misused
	}
	if _, ok := errors.AsType[cli.ExitCoder](err); ok {
		return misused // help was asked for a command that there is not
	}
	return failed
}

// prepare makes every command treat a wrong flag, and a word too many, as a misuse.
func prepare(command *cli.Command) {
	command.OnUsageError = func(_ context.Context, command *cli.Command, err error, _ bool) error {
		return misusef(command, "%v", err)
	}
	action := command.Action
	command.Action = func(ctx context.Context, command *cli.Command) error {
		switch {
		case command.ArgsUsage == "" && command.Args().Present() && len(command.VisibleCommands()) > 0:
			return misusef(command, "there is no command %q; the nearest is %q", command.Args().First(), cli.SuggestCommand(command.VisibleCommands(), command.Args().First()))
		case command.ArgsUsage == "" && command.Args().Present():
			// Not quoted back, since it could be a key.
			return misusef(command, "it takes no arguments")
		case action == nil:
			return cli.ShowSubcommandHelp(command)
		}
		return action(ctx, command)
	}
	for _, subcommand := range command.Commands {
		prepare(subcommand)
	}
}

// needArguments checks that a command has from least to most arguments.
func needArguments(command *cli.Command, least, most int) error {
	if count := command.NArg(); count < least || count > most {
		return misusef(command, "it takes %s", command.ArgsUsage)
	}
	return nil
}

func example(lines string) string { return "Example: " + lines }
