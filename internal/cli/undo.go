package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func undoCommand() *cli.Command {
	return &cli.Command{
		Name:        "undo",
		Usage:       "take back a run, or else the last one",
		ArgsUsage:   "[RUN]",
		Description: example("aromba undo 12"),
		Flags: []cli.Flag{yesToCardFlag(), jsonFlag(),
			&cli.BoolFlag{Name: "list", Usage: "list the runs that can be undone"},
			&cli.BoolFlag{Name: "free", Usage: "instead, give up undoing it and free its saved files, with the PIN"}},
		Action: withInstance(undo),
	}
}

func undo(ctx context.Context, command *cli.Command, instance *instance) (err error) {
	if command.Bool("list") {
		return listRuns(ctx, command, instance)
	}
	ask := wire.RunNumber{Free: command.Bool("free")}
	if command.Args().Present() {
		if ask.Run, err = strconv.Atoi(command.Args().First()); err != nil || ask.Run < 1 || command.NArg() > 1 {
			return misusef(command, "a run is named by its number, which --list shows")
		}
	}
	// With nobody there to ask, the command itself is the yes: undoing overwrites nothing.
	answer := "yes"
	if isTerminal(os.Stdin) {
		answer = ""
	}
	return settle(ctx, command, instance, wire.ProposeUndo, ask, answer)
}

func listRuns(ctx context.Context, command *cli.Command, instance *instance) error {
	runs, err := wire.Runs.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, run := range runs {
		fmt.Fprintf(&text, "%d  %s  %s held  %s", run.Run, dayAndMinute(run.Started), humanize.Bytes(uint64(run.Held)), oneLine(run.Chore))
		if run.Undone {
			text.WriteString("  (undone, but for some files)")
		}
		text.WriteString("\n")
	}
	if len(runs) == 0 {
		text.WriteString("There is no run to undo.")
	}
	return show(command, runs, text.String())
}
