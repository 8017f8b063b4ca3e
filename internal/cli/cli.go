// Package cli is the aromba command, with a file for each of its subcommands. They are listed in this one.
//
// A command finds its Warden and Worker in instance.go, asks its questions in ask.go, has a card
// answered in cards.go, and prints by output.go, which keeps foreign text from steering the terminal.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
	"aromba/manifests"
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

// commands returns the whole tree. The library lists the groups in the order of their names.
func commands() *cli.Command {
	return &cli.Command{
		Name:    "aromba",
		Usage:   "lets an AI look after this server, safely",
		Version: wire.Version,
		Flags: []cli.Flag{&cli.StringFlag{Name: "home", Sources: cli.EnvVars("AROMBA_HOME"),
			Usage: "use the private instance under `DIR`"}},
		Description: example("aromba try"),
		Commands: slices.Concat(
			group("Begin", tryCommand(), installCommand(), pinCommand(), pairCommand(), keyCommand(), chatCommand(), statusCommand()),
			group("Change the server", appCommand(), choreCommand(), runCommand(), undoCommand(), trustCommand()),
			group("Extend it", skillCommand(), dashboardCommand(), userCommand(),
				calendarCommand(), agendaCommand(), webCommand(), intakeCommand(), mcpCommand()),
			group("Follow what happens", alertsCommand(), receiptCommand(), logCommand(),
				costCommand(), notesCommand(), heartbeatCommand(), timezoneCommand()),
			group("Keep it safe", fenceCommand(), scanCommand(), probationCommand(), prodCommand(), totpCommand(),
				panicCommand(), resumeCommand(), integrityCommand(), networkCommand(), policyCommand(), redactCommand()),
			group("Maintain it", doctorCommand(), updateCommand(), reportsCommand(),
				backupCommand(), restoreCommand(), upCommand(), uninstallCommand(), manualCommand())),
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	}
}

func group(name string, commands ...*cli.Command) []*cli.Command {
	for _, command := range commands {
		command.Category = name
	}
	return commands
}

// Main runs the command, and returns its exit status.
func Main(arguments []string) int {
	root := commands()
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
			return unknownCommand(command, command.Args().First())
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

func unknownCommand(parent *cli.Command, typed string) error {
	advice := ""
	nearest, isSlip := manifests.Nearest(typed, parent.VisibleCommands(), func(command *cli.Command) string { return command.Name })
	switch {
	case isSlip && !strings.HasPrefix(typed, "/"):
		advice = fmt.Sprintf("; the nearest is %q", nearest.Name)
	case parent != parent.Root():
	case typed == "version":
		advice = `; "aromba --version" prints that`
	default:
		advice = `; ask about the server in the chat, as in "aromba chat /disk"`
	}
	return misusef(parent, "there is no command %.40q%s", typed, advice)
}

// needArguments checks that a command has from least to most arguments.
func needArguments(command *cli.Command, least, most int) error {
	if count := command.NArg(); count < least || count > most {
		return misusef(command, "it takes %s", command.ArgsUsage)
	}
	return nil
}

func example(lines ...string) string {
	const label = "Example: "
	return label + strings.Join(lines, "\n"+strings.Repeat(" ", len(label)))
}
