package cli

import (
	"cmp"
	"context"
	"strconv"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func notesCommand() *cli.Command {
	return &cli.Command{
		Name:        "notes",
		Usage:       "list what the assistant has been told to remember",
		Description: example("aromba notes"),
		Flags:       []cli.Flag{jsonFlag()},
		Action: withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
			notes, err := wire.Notes.Send(ctx, instance.worker, wire.None{})
			if err != nil {
				return err
			}
			return show(command, notes, cmp.Or(wire.ListNotes(notes), "There are no notes. /remember in the chat keeps one."))
		}),
		Commands: []*cli.Command{{
			Name:        "delete",
			Aliases:     []string{"forget", "remove"},
			Usage:       "delete a note",
			ArgsUsage:   "NUMBER",
			Description: example("aromba notes delete 2"),
			Action:      withInstance(deleteNote),
		}},
	}
}

func deleteNote(ctx context.Context, command *cli.Command, instance *instance) error {
	number, err := strconv.Atoi(command.Args().First())
	if err != nil || command.NArg() != 1 {
		return misusef(command, "it takes one note's number")
	}
	note, err := wire.ForgetNote.Send(ctx, instance.worker, wire.Note{Number: number})
	if err != nil {
		return err
	}
	return show(command, note, "Forgot note "+note.String())
}
