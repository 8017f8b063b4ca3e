package cli

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
	"aromba/manifests"
)

func choreCommand() *cli.Command {
	return &cli.Command{
		Name:        "chore",
		Usage:       "add, list and run chores: scripts that change the server from inside a cage",
		Description: example("aromba chore run rotated-logs --dry-run"),
		Commands: []*cli.Command{{
			Name:        "list",
			Usage:       "list the chores, with their colours",
			Description: example("aromba chore list --json"),
			Flags:       []cli.Flag{jsonFlag()},
			Action:      answerTo(wire.Chores, listChores),
		}, {
			Name:        "add",
			Usage:       "keep a copy of your script as a chore, in place of any of yours with its name",
			ArgsUsage:   "FILE",
			Description: example("aromba chore add old-reports.sh"),
			Flags:       []cli.Flag{yesToCardFlag()},
			Action:      withInstance(addChore),
		}, {
			Name:        "remove",
			Usage:       "remove a chore that you or the assistant added",
			ArgsUsage:   "NAME",
			Description: example("aromba chore remove old-reports"),
			Action:      withInstance(removeChore),
		}, {
			Name:        "run",
			Usage:       "rehearse a chore, ask, and run it",
			ArgsUsage:   "NAME [name=value...]",
			Description: example("aromba chore run rotated-logs days=60"),
			Flags:       runFlags(),
			Action:      withInstance(runChore),
		}, {
			Name:        "on",
			Usage:       "let a green or yellow chore run without asking, and save its values",
			ArgsUsage:   "NAME [name=value...]",
			Description: example("aromba chore on old-reports days=90 --colour yellow"),
			Flags: []cli.Flag{yesToCardFlag(),
				&cli.StringFlag{Name: "colour", Aliases: []string{"color"}, Usage: "make it green, yellow or red; a lower `COLOUR` needs the PIN"}},
			Action: withInstance(switchChore),
		}, {
			Name:        "off",
			Usage:       "make a chore ask before every run",
			ArgsUsage:   "NAME",
			Description: example("aromba chore off rotated-logs"),
			Flags:       []cli.Flag{yesToCardFlag()},
			Action:      withInstance(switchChore),
		}},
	}
}

func runFlags() []cli.Flag {
	return []cli.Flag{yesToCardFlag(), jsonFlag(),
		&cli.BoolFlag{Name: "dry-run", Usage: "only rehearse it"},
		&cli.BoolFlag{Name: "free", Usage: "with --yes: on a crowded disk, free the space at once, with no Undo; it may ask for the PIN"}}
}

// runAnswer is the answer that a run's flags give to its card.
func runAnswer(command *cli.Command) string {
	if command.Bool("yes") && command.Bool("free") {
		return "free"
	}
	return ""
}

func listChores(command *cli.Command, chores []wire.Chore) error {
	var text strings.Builder
	for _, chore := range chores {
		fmt.Fprintln(&text, chore)
	}
	if len(chores) == 0 {
		text.WriteString(`There are no chores. "aromba chore add FILE" adds one.`)
	}
	return show(command, chores, text.String())
}

func addChore(ctx context.Context, command *cli.Command, instance *instance) error {
	if err := needArguments(command, 1, 1); err != nil {
		return err
	}
	script, err := readPast(command.Args().First(), manifests.MaxSize)
	if err != nil {
		return err
	}
	added, err := wire.AddChore.Send(ctx, instance.warden, wire.Script{Script: script})
	if err != nil {
		return err
	}
	return say(fmt.Sprintf("Added %s\nRehearse it with \"aromba chore run %s --dry-run\".", added, added.Name))
}

func removeChore(ctx context.Context, command *cli.Command, instance *instance) error {
	if err := needArguments(command, 1, 1); err != nil {
		return err
	}
	if _, err := wire.RemoveChore.Send(ctx, instance.warden, wire.ChoreName{Name: command.Args().First()}); err != nil {
		return err
	}
	return say(fmt.Sprintf("Removed %s.", command.Args().First()))
}

func nameAndValues(command *cli.Command) (name string, values map[string]string, err error) {
	if err := needArguments(command, 1, math.MaxInt); err != nil {
		return "", nil, err
	}
	if values, err = wire.Values(command.Args().Tail()); err != nil {
		err = misusef(command, "%v", err)
	}
	return command.Args().First(), values, err
}

func runChore(ctx context.Context, command *cli.Command, instance *instance) error {
	name, values, err := nameAndValues(command)
	if err != nil {
		return err
	}
	run := wire.ChoreRun{Name: name, Values: values, DryRun: command.Bool("dry-run")}
	return settle(ctx, command, instance, wire.ProposeChore, run, runAnswer(command))
}

func switchChore(ctx context.Context, command *cli.Command, instance *instance) error {
	name, values, err := nameAndValues(command)
	if err != nil {
		return err
	}
	change := wire.ChoreSwitch{Name: name, On: command.Name == "on", Values: values, Colour: command.String("colour")}
	return settle(ctx, command, instance, wire.ProposeSwitch, change, "")
}
