package cli

import (
	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
)

func probationCommand() *cli.Command {
	tell := func(command *cli.Command, probation wire.Probation) error {
		text := probation.String()
		if probation.On {
			text += "\n\"aromba probation end\" ends it now."
		}
		return show(command, probation, text)
	}
	return &cli.Command{
		Name:        "probation",
		Usage:       "say for how many more days only green chores run",
		Description: example("aromba probation --json"),
		Flags:       []cli.Flag{yesToCardFlag(), jsonFlag()},
		Action: answerTo(wire.Status, func(command *cli.Command, status wire.WardenStatus) error {
			return tell(command, status.Probation)
		}),
		Commands: []*cli.Command{{
			Name:        "end",
			Usage:       "let yellow and red chores, and commands, run from now on",
			Description: example("aromba probation end"),
			Action:      answerTo(wire.EndProbation, tell),
		}},
	}
}
